"""What the 9-bit code of a source says."""

from warpsmith_arch.isa.operands import Code
from warpsmith_model.jit import jit

EXEC_PAIR = Code.EXEC_LO // 2
VCC_PAIR = Code.VCC_LO // 2
BOTH_HALVES = 3
REGISTER_NUMBER = Code.FIRST_VECTOR - 1


@jit
def is_vector(code: int) -> bool:
    return code >= Code.FIRST_VECTOR


@jit
def is_scalar(code: int) -> bool:
    """A scalar register, VCC, M0 or EXEC."""
    return code <= Code.EXEC_HI and code != Code.NULL


@jit
def halves_of(code: int, wide: bool) -> int:
    """Which registers of its pair a scalar code names."""
    return BOTH_HALVES if wide else 1 << (code & 1)
