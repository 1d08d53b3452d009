"""The IEEE 754 single-precision format, and the NaN that an invalid operation gives."""

FRACTION_BITS = 23
EXPONENT_BITS = 8
BIAS = 127
# The exponent of infinities and NaNs.
MAX_EXPONENT = 255

SIGN = 0x8000_0000
MAGNITUDE = 0x7FFF_FFFF
INFINITY = 0x7F80_0000
ONE = 0x3F80_0000
SMALLEST_NORMAL = 0x0080_0000
QUIET = 0x0040_0000
INVALID = 0xFFC0_0000
