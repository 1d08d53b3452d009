"""The moves between threads: which thread each one reads."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.utils import exact_log2

from warpsmith_arch.config import Config
from warpsmith_arch.isa.encodings import Dpp
from warpsmith_arch.isa.special_ops import BOUND_CONTROL, DPP8_GROUP, FETCH_INACTIVE, QUAD, ROW, Dpp16
from warpsmith_arch.isa.special_ops import SpecialOperation as Op
from warpsmith_hdl.pipeline import Pipeline

_ROW_BITS, _QUAD_BITS, _GROUP_BITS = exact_log2(ROW), exact_log2(QUAD), exact_log2(DPP8_GROUP)


def route_layout(config: Config) -> data.StructLayout:
    return data.StructLayout(
        {
            "origin": range(config.warp_size),
            # The origin would be past the end of the row.
            "outside": 1,
            "disabled": 1,
            # Whether an idle origin counts as missing, and whether a missing one gives zero or no write.
            "needs_active": 1,
            "bound_control": 1,
        }
    )


def route(p: Pipeline, thread: Value, config: Config) -> Any:
    m, halves = p.m, p.modifiers.halves
    # The literal is the instruction's second dword.
    dpp = Cat(Const(0, 32), p.literal)
    result = Signal(route_layout(config), name="route")
    position, row = thread[:_ROW_BITS], thread[_ROW_BITS:]
    m.d.comb += result.origin.eq(thread)
    with m.Switch(p.operation):
        with m.Case(Op.DPP16):
            in_row = dpp[Dpp.row_mask.span].bit_select(row, 1)
            in_bank = dpp[Dpp.bank_mask.span].bit_select(position[_QUAD_BITS:], 1)
            m.d.comb += [
                result.disabled.eq(~(in_row & in_bank)),
                result.needs_active.eq(~dpp[Dpp.fetch_inactive.span]),
                result.bound_control.eq(dpp[Dpp.bound_control.span]),
            ]
            _within_row(m, dpp[Dpp.control.span], position, result)
        with m.Case(Op.DPP8):
            selects = Cat(dpp[select.span] for select in Dpp.selects)
            m.d.comb += [
                result.origin[:_GROUP_BITS].eq(_element(selects, position[:_GROUP_BITS], _GROUP_BITS)),
                result.needs_active.eq(~p.variant[FETCH_INACTIVE]),
                result.bound_control.eq(1),
            ]
        with m.Case(Op.PERMUTE_ROW, Op.PERMUTE_OTHER_ROW):
            selects = Cat(p.scalars[1], p.scalars[2])
            other = p.operation == Op.PERMUTE_OTHER_ROW
            m.d.comb += [
                result.origin.eq(Cat(selects.word_select(position, _ROW_BITS), row ^ other)),
                result.needs_active.eq(~halves[FETCH_INACTIVE]),
                result.bound_control.eq(halves[BOUND_CONTROL]),
            ]
        with m.Case(Op.SWAP_HALVES):
            m.d.comb += [result.origin.eq(thread ^ 32), result.disabled.eq(config.warp_size != 64)]
    return result


def _element(array: Value, index: Value, width: int) -> Value:
    """`word_select` without its multiplication, which for an odd width is real logic."""
    return Cat(array[bit::width].bit_select(index, 1) for bit in range(width))


def _within_row(m: Module, control: Value, position: Value, result: Any) -> None:
    parameter, origin = control[:_ROW_BITS], result.origin[:_ROW_BITS]
    with m.Switch(control[_ROW_BITS:]):
        with m.Case(*range(Dpp16.SHIFT_LEFT)):
            m.d.comb += origin[:_QUAD_BITS].eq(control.word_select(position[:_QUAD_BITS], _QUAD_BITS))
        with m.Case(Dpp16.SHIFT_LEFT):
            m.d.comb += Cat(origin, result.outside).eq(position + parameter)
        with m.Case(Dpp16.SHIFT_RIGHT):
            m.d.comb += Cat(origin, result.outside).eq(position - parameter)
        with m.Case(Dpp16.ROTATE_RIGHT):
            m.d.comb += origin.eq(position - parameter)
        with m.Case(Dpp16.MIRROR):
            m.d.comb += origin.eq(position ^ Mux(parameter[0], ROW // 2 - 1, ROW - 1))
        with m.Case(Dpp16.SHARE):
            m.d.comb += origin.eq(parameter)
        with m.Case(Dpp16.XOR):
            m.d.comb += origin.eq(position ^ parameter)
