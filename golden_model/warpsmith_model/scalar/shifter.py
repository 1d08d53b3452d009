"""Shifts and bit fields."""

from warpsmith_arch.isa.scalar_ops import AMOUNT, EXTRACT_WIDTH_AT, EXTRACT_WIDTH_BITS, SIGNED
from warpsmith_arch.isa.scalar_ops import ScalarOperation as Op
from warpsmith_model.jit import jit
from warpsmith_model.primitives import low_bits
from warpsmith_model.scalar.step import sign_extend, width_of


@jit
def shift(operation: int, a: int, b: int, variant: int) -> int:
    last = width_of(variant) - 1
    if operation == Op.SHIFT_LEFT:
        return a << (b & last)
    if operation == Op.MAKE_MASK:
        return low_bits(a & last) << (b & last)
    if operation == Op.SET_BIT:
        return b & ~(1 << (a & last)) | (variant & 1) << (a & last)

    offset, width = b & last, last + 1
    if operation == Op.EXTRACT:
        width = b >> EXTRACT_WIDTH_AT & low_bits(EXTRACT_WIDTH_BITS)
    elif operation == Op.EXTEND:
        offset, width = 0, 8 * (variant & AMOUNT)
    elif operation == Op.TEST_BIT:
        width = 1
    width = min(width, last + 1 - offset)
    field = a >> offset & low_bits(width)
    return sign_extend(field, width) if variant & SIGNED and width > 0 else field
