"""What the parts of the scalar unit have in common.

Values are signed 64-bit integers. A 32-bit operand is zero-extended, and the low half of its result counts.
"""

from warpsmith_arch.isa.scalar_ops import SIGNED, WIDE
from warpsmith_model.jit import jit

WORD = 0xFFFF_FFFF


@jit
def width_of(variant: int) -> int:
    return 64 if variant & WIDE else 32


@jit
def sign_extend(value: int, width: int) -> int:
    return value << (64 - width) >> (64 - width)


@jit
def as_number(value: int, variant: int) -> int:
    return sign_extend(value, width_of(variant)) if variant & SIGNED else value
