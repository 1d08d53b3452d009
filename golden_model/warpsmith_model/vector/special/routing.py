"""The moves between threads: which thread each one reads."""

from warpsmith_arch.config import Config
from warpsmith_arch.isa.encodings import Dpp
from warpsmith_arch.isa.special_ops import BOUND_CONTROL, DPP8_GROUP, FETCH_INACTIVE, QUAD, ROW, Dpp16
from warpsmith_arch.isa.special_ops import SpecialOperation as Op
from warpsmith_arch.ports.export import Export
from warpsmith_model.floats import widen
from warpsmith_model.jit import jit

# In place of a thread: the value is zero.
NOWHERE = -1

# The literal is the instruction's second dword.
_CONTROL, _FETCH_INACTIVE, _BOUND_CONTROL, _BANK_MASK, _ROW_MASK, _SELECTS = (
    field.low - 32
    for field in (
        Dpp.control,
        Dpp.fetch_inactive,
        Dpp.bound_control,
        Dpp.bank_mask,
        Dpp.row_mask,
        Dpp.selects[0],
    )
)
_CONTROL_MASK = (1 << Dpp.control.width) - 1


@jit
def route(instruction: Export, thread: int, config: Config) -> tuple[bool, int]:
    """Whether `thread` is written, and whose value it gets."""
    operation, literal = instruction.operation, instruction.literal
    if operation == Op.SWAP_HALVES:
        return config.warp_size == 64, (thread ^ 32) % config.warp_size

    row, position = thread // ROW, thread % ROW
    enabled = 1
    fetch_inactive = instruction.modifiers.halves >> FETCH_INACTIVE & 1
    bound_control = instruction.modifiers.halves >> BOUND_CONTROL & 1
    if operation == Op.DPP16:
        enabled = literal >> _ROW_MASK + row & literal >> _BANK_MASK + position // QUAD & 1
        fetch_inactive, bound_control = literal >> _FETCH_INACTIVE & 1, literal >> _BOUND_CONTROL & 1
        position = _within_row(literal >> _CONTROL & _CONTROL_MASK, position)
    elif operation == Op.DPP8:
        fetch_inactive, bound_control = instruction.variant >> FETCH_INACTIVE & 1, 1
        position = position & DPP8_GROUP | literal >> _SELECTS + 3 * (position % DPP8_GROUP) & 7
    else:
        row ^= int(operation == Op.PERMUTE_OTHER_ROW)
        position = widen(instruction.scalars[1 + position // 8]) >> 4 * (position % 8) & ROW - 1

    origin = row * ROW + position
    if 0 <= position < ROW and (fetch_inactive or instruction.exec_mask >> origin & 1):
        return enabled != 0, origin
    return enabled & bound_control != 0, NOWHERE


@jit
def _within_row(control: int, position: int) -> int:
    kind, parameter = control // ROW, control % ROW
    if kind < Dpp16.SHIFT_LEFT:
        return position & -QUAD | control >> 2 * (position % QUAD) & QUAD - 1
    if kind == Dpp16.SHIFT_LEFT:
        return position + parameter
    if kind == Dpp16.SHIFT_RIGHT:
        return position - parameter
    if kind == Dpp16.ROTATE_RIGHT:
        return (position - parameter) % ROW
    if kind == Dpp16.MIRROR:
        return position ^ (ROW - 1) >> (parameter & 1)
    if kind == Dpp16.SHARE:
        return parameter
    return position ^ parameter if kind == Dpp16.XOR else position
