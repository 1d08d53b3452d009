"""Either half of a 32-bit product."""

from warpsmith_arch.isa.scalar_ops import HIGH_PRODUCT
from warpsmith_model.jit import jit
from warpsmith_model.scalar.step import as_number


@jit
def multiply(a: int, b: int, variant: int) -> int:
    """`b` is taken 16 bits at a time, since a whole unsigned product would overflow."""
    a, b = as_number(a, variant), as_number(b, variant)
    low = a * (b & 0xFFFF)
    upper = a * (b >> 16) + (low >> 16)
    return upper >> 16 if variant & HIGH_PRODUCT else upper << 16 | low & 0xFFFF
