"""What each operation asks of a lane's datapath, decoded once for all lanes."""

from enum import IntEnum
from typing import TypeAlias

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import data

from warpsmith_arch import limits
from warpsmith_arch.isa.vector_ops import SCALE_EXPONENTS, Relation, Scale
from warpsmith_arch.isa.vector_ops import LaneOperation as Op
from warpsmith_arch.ports.common import KEEP_INPUT_DENORMALS, KEEP_OUTPUT_DENORMALS
from warpsmith_hdl.vector.lanes.window import ADDEND_LIMIT, PRODUCT_LIMIT, UNSHIFTED, WORD


class Logic(IntEnum):
    PASS = 0
    AND = 1
    OR = 2
    XOR = 3


# With every field zero but `offset`, a lane gives the low word of a * b + c.
CONTROL = data.StructLayout(
    {
        "valid": 1,
        "odd_beat": 1,
        "floating": 1,
        "negate": limits.SOURCES,
        "absolute": limits.SOURCES,
        # The first factor is `a` combined with `b`, or their sum; the second is then 1.
        "logic": 2,
        "add_b": 1,
        "times_one": 1,
        # The factors have 24 bits.
        "narrow": 1,
        "signed_factors": 1,
        "signed_addend": 1,
        "subtract": 1,
        "carry_from_condition": 1,
        "carry_from_low_pass": 1,
        "addend_high": 1,
        "shift_addend": 1,
        # A bit field: `c` is shifted left to drop the bits above it, and the sum is shifted right.
        "extract": 1,
        # Only one of `a` and `c` goes into the sum.
        "extreme": 1,
        "largest": 1,
        "select": 1,
        # The normaliser shifts the sum left by `offset` plus the exponent, or plus or minus an amount.
        "offset": signed(8),
        "product_offset": signed(8),
        "amount_from_b": 1,
        "amount_from_c": 1,
        "long_amount": 1,
        "shift_right": 1,
        # The result is the OR of the sum's two words.
        "merge": 1,
        "invert": 1,
        "clamp": 1,
        "flush_inputs": 1,
        "flush_result": 1,
        "scaled": 1,
        "zero_wins": 1,
        "undo_division_scale": 1,
        # Where the condition comes from.
        "carry_low": 1,
        "carry_high": 1,
        "compare": 1,
        "relations": len(Relation),
        "tie_from_low_pass": 1,
        "classify": 1,
    }
)
Control: TypeAlias = data.View


def _on(*names: str, **values: int) -> dict[str, int]:
    return dict.fromkeys(names, 1) | values


# `clamp` here says only that the operation can; the instruction says whether it does.
_FLOAT = _on("floating", "clamp", "flush_inputs", "flush_result")
_SIGNED = _on("signed_factors", "signed_addend")
_ADD = _on("carry_low", "clamp")
_HIGH = _on(offset=UNSHIFTED - WORD)
_LOGIC = _on("times_one")
_LEFT = _on("times_one", "amount_from_b")
_RIGHT = _LEFT | _on("shift_right")
_PAIR = _on("addend_high", "long_amount")
_COMPARE = _on("compare", "subtract")
_MAD_HIGH = _HIGH | _on("addend_high", "carry_from_low_pass", "carry_high")

_SETTINGS: dict[Op, dict[str, int]] = {
    Op.FMA: _FLOAT,
    Op.ADD_F32: _FLOAT,
    Op.SUB_F32: _FLOAT | _on(negate=0b100),
    Op.SUBREV_F32: _FLOAT | _on(negate=0b001),
    Op.MUL_F32: _FLOAT,
    Op.FMA_DX9: _FLOAT | _on("zero_wins"),
    Op.MUL_DX9: _FLOAT | _on("zero_wins"),
    Op.DIV_FMAS: _FLOAT | _on("undo_division_scale"),
    Op.MIN_F32: _FLOAT | _on("extreme"),
    Op.MAX_F32: _FLOAT | _on("extreme", "largest"),
    Op.MIN_I32: _SIGNED | _on("extreme"),
    Op.MAX_I32: _SIGNED | _on("extreme", "largest"),
    Op.MIN_U32: _on("extreme"),
    Op.MAX_U32: _on("extreme", "largest"),
    Op.MOVE: {},
    Op.SELECT: _on("select"),
    Op.ADD: _ADD,
    Op.SUB: _ADD | _on("subtract"),
    Op.SUBREV: _ADD | _on("subtract"),
    Op.ADD_CARRY: _ADD | _on("carry_from_condition"),
    Op.SUB_BORROW: _ADD | _on("carry_from_condition", "subtract"),
    Op.SUBREV_BORROW: _ADD | _on("carry_from_condition", "subtract"),
    Op.ADD_I32: _SIGNED | _on("clamp"),
    Op.SUB_I32: _SIGNED | _on("clamp", "subtract"),
    Op.MUL_LOW: {},
    Op.MUL_HIGH_U32: _HIGH,
    Op.MUL_HIGH_I32: _HIGH | _SIGNED,
    Op.MUL_U24: _on("narrow", "clamp"),
    Op.MUL_I24: _SIGNED | _on("narrow", "clamp"),
    Op.MAD_U24: _on("narrow", "clamp"),
    Op.MAD_I24: _SIGNED | _on("narrow", "clamp"),
    Op.MUL_HIGH_U24: _HIGH | _on("narrow"),
    Op.MUL_HIGH_I24: _HIGH | _SIGNED | _on("narrow"),
    Op.MAD_LOW: _on("carry_low"),
    Op.MAD_HIGH_U32: _MAD_HIGH,
    Op.MAD_HIGH_I32: _MAD_HIGH | _SIGNED,
    Op.AND: _LOGIC | _on(logic=Logic.AND),
    Op.OR: _LOGIC | _on(logic=Logic.OR),
    Op.XOR: _LOGIC | _on(logic=Logic.XOR),
    Op.XNOR: _LOGIC | _on("invert", logic=Logic.XOR),
    Op.NOT: _LOGIC | _on(logic=Logic.XOR),
    Op.AND_OR: _LOGIC | _on("addend_high", "merge", logic=Logic.AND),
    Op.OR3: _LOGIC | _on("addend_high", "merge", logic=Logic.OR),
    Op.XOR_ADD: _LOGIC | _on(logic=Logic.XOR),
    Op.ADD3: _LOGIC | _on("add_b"),
    # The amount also goes into the sum, as its high word, where a left shift cannot reach it.
    Op.ADD_SHIFT: _LOGIC | _on("add_b", "amount_from_c", "addend_high"),
    Op.SHIFT_LEFT: _LEFT,
    Op.SHIFT_RIGHT: _RIGHT,
    Op.SHIFT_SIGNED: _RIGHT | _SIGNED,
    Op.SHIFT_LEFT_LOW: _LEFT | _PAIR,
    Op.SHIFT_LEFT_HIGH: _LEFT | _PAIR | _HIGH,
    Op.SHIFT_RIGHT_LOW: _RIGHT | _PAIR,
    Op.SHIFT_RIGHT_HIGH: _RIGHT | _PAIR | _HIGH,
    Op.SHIFT_SIGNED_LOW: _RIGHT | _PAIR | _on("signed_addend"),
    Op.SHIFT_SIGNED_HIGH: _RIGHT | _PAIR | _HIGH | _on("signed_addend"),
    Op.ALIGN_BIT: _RIGHT | _on("addend_high"),
    Op.SHIFT_ADD: _on("times_one", "shift_addend"),
    Op.SHIFT_OR: _on("times_one", "shift_addend", "addend_high", "merge"),
    Op.EXTRACT: _RIGHT | _on("extract"),
    Op.COMPARE_F32: _COMPARE | _on("floating", "flush_inputs"),
    Op.COMPARE_I32: _COMPARE | _SIGNED,
    Op.COMPARE_U32: _COMPARE,
    Op.COMPARE_HIGH_I32: _COMPARE | _SIGNED | _on("tie_from_low_pass"),
    Op.COMPARE_HIGH_U32: _COMPARE | _on("tie_from_low_pass"),
    Op.CLASSIFY: _COMPARE | _on("floating", "classify"),
}


def _constant(operation: Op) -> data.Const:
    settings = {"offset": UNSHIFTED} | _SETTINGS[operation]
    # A lane negates an amount by inverting it, which leaves a one to add.
    settings["offset"] += settings.get("shift_right", 0)
    return CONTROL.const(settings)


def decode(m: Module, request: data.View) -> Control:
    """`request` is a `LaneControl`. There is no register here."""
    fixed, control = Signal(CONTROL), Signal(CONTROL)
    with m.Switch(request.operation):
        for operation in Op:
            with m.Case(operation):
                m.d.comb += fixed.eq(_constant(operation))

    modifiable = fixed.floating | fixed.select | (request.operation == Op.MOVE)
    flush_result = fixed.flush_result & ~(request.denormals & KEEP_OUTPUT_DENORMALS).any()
    scaled = flush_result & (request.scale != Scale.NONE)
    m.d.comb += [
        control.eq(fixed),
        control.valid.eq(request.valid),
        control.odd_beat.eq(request.odd_beat),
        control.negate.eq(Mux(modifiable, request.negate, 0) ^ fixed.negate),
        control.absolute.eq(Mux(modifiable, request.absolute, 0)),
        control.clamp.eq(fixed.clamp & request.clamp),
        control.flush_inputs.eq(
            scaled | (fixed.flush_inputs & ~(request.denormals & KEEP_INPUT_DENORMALS).any())
        ),
        control.flush_result.eq(flush_result),
        control.scaled.eq(scaled),
        control.relations.eq(request.variant),
    ]
    for scale, step in SCALE_EXPONENTS.items():
        with m.If(fixed.floating & (Mux(scaled, request.scale, Scale.NONE) == scale)):
            m.d.comb += [
                control.offset.eq(ADDEND_LIMIT + step),
                control.product_offset.eq(PRODUCT_LIMIT + step),
            ]
    return control
