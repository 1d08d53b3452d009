"""Additions, distances and comparisons."""

from warpsmith_arch.isa.scalar_ops import AMOUNT, EQUAL, GREATER, LESS, SIGNED, SUBTRACT
from warpsmith_model.jit import jit
from warpsmith_model.scalar.step import WORD, as_number, sign_extend


@jit
def add(a: int, b: int, carry: int, variant: int) -> tuple[int, bool]:
    """The sum or difference, and whether it does not fit in 32 bits."""
    a, b = as_number(a, variant), as_number(b, variant)
    total = a - b - carry if variant & SUBTRACT else (a << (variant & AMOUNT)) + b + carry
    return total, total != (sign_extend(total, 32) if variant & SIGNED else total & WORD)


@jit
def distance(a: int, b: int) -> int:
    return abs(sign_extend(a - b, 32))


@jit
def compare(a: int, b: int, variant: int) -> bool:
    """64-bit values are compared for equality only."""
    a, b = as_number(a, variant), as_number(b, variant)
    return variant & (EQUAL if a == b else LESS if a < b else GREATER) != 0
