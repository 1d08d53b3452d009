"""Reading a lane's operands."""

from warpsmith_arch.ports.lanes import LaneInputs
from warpsmith_model.floats import modify, widen
from warpsmith_model.jit import jit

WORD = 0xFFFF_FFFF


@jit
def words(inputs: LaneInputs, lane: int) -> tuple[int, int, int]:
    operands = inputs.operands
    return widen(operands[0, lane]), widen(operands[1, lane]), widen(operands[2, lane])


@jit
def modified(inputs: LaneInputs, lane: int, absolute: int, negate: int) -> tuple[int, int, int]:
    a, b, c = words(inputs, lane)
    return (
        modify(a, absolute, negate),
        modify(b, absolute >> 1, negate >> 1),
        modify(c, absolute >> 2, negate >> 2),
    )


@jit
def extend(word: int, bits: int, signed: bool) -> int:
    """The value of a word's low bits."""
    sign = 1 << (bits - 1) if signed else 0
    return ((word & ((1 << bits) - 1)) ^ sign) - sign
