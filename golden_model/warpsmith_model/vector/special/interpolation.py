"""The value of a table's curve, by Horner's rule in fixed point."""

from warpsmith_arch.function_tables import (
    COEFFICIENT_POINTS,
    COEFFICIENTS,
    OFFSET_BITS,
    SEGMENT_BITS,
    SUM_POINT,
    VALUE_POINT,
)
from warpsmith_model.jit import jit

_OFFSET_POINT = OFFSET_BITS - 1


@jit
def interpolate(table: int, argument: int) -> int:
    row = table << SEGMENT_BITS | argument >> OFFSET_BITS
    offset = argument % (1 << OFFSET_BITS) - (1 << _OFFSET_POINT)
    total = 0
    for degree in range(len(COEFFICIENT_POINTS) - 1, -1, -1):
        coefficient = COEFFICIENTS[row, degree] << SUM_POINT - COEFFICIENT_POINTS[degree]
        total = coefficient + (total * offset >> _OFFSET_POINT)
    return total >> SUM_POINT - VALUE_POINT
