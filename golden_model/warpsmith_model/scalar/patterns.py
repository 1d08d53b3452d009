"""Operations that move bits about, count them or search for them."""

from warpsmith_arch.isa.scalar_ops import FROM_TOP, HIGH_A, HIGH_B, SIGNED, WHOLE_QUADS
from warpsmith_arch.isa.scalar_ops import ScalarOperation as Op
from warpsmith_model.floats import widen
from warpsmith_model.jit import jit
from warpsmith_model.popcount import count_ones
from warpsmith_model.scalar.step import width_of


@jit
def rearrange(operation: int, a: int, b: int, variant: int) -> int:
    """REVERSE, REPLICATE, QUADS and PACK."""
    if operation == Op.PACK:
        return (a >> 16 if variant & HIGH_A else a & 0xFFFF) | (b >> 16 if variant & HIGH_B else b) << 16
    width, result = width_of(variant), widen(0)
    for place in range(width):
        if operation == Op.REVERSE:
            source = a >> (width - 1 - place) & 1
        elif operation == Op.REPLICATE:
            source = a >> place // 2 & 1
        elif variant & WHOLE_QUADS:
            source = a >> place // 4 * 4 & 0xF
        else:
            source = a >> place * 4 & 0xF if place * 4 < width else 0
        result |= widen(source != 0) << place
    return result


@jit
def count_bits(a: int, variant: int) -> int:
    return count_ones(a) if variant & 1 else width_of(variant) - count_ones(a)


@jit
def find_bit(a: int, variant: int) -> int:
    """How many bits come before the first that differs from the background, or -1."""
    width = width_of(variant)
    background = a >> (width - 1) & 1 if variant & SIGNED else 0
    for passed in range(width):
        place = width - 1 - passed if variant & FROM_TOP else passed
        if a >> place & 1 != background:
            return widen(passed)
    return widen(-1)
