"""The 9-bit codes that name an instruction's sources. Destinations use the same codes."""

from enum import IntEnum


class Code(IntEnum):
    LAST_SCALAR = 105
    VCC_LO = 106
    VCC_HI = 107
    NULL = 124
    M0 = 125
    EXEC_LO = 126
    EXEC_HI = 127
    ZERO = 128
    MINUS_ONE = 193
    LITERAL = 255
    FIRST_VECTOR = 256


# The 32-bit value of each code that stands for a constant.
CONSTANTS: dict[int, int] = {
    Code.NULL: 0,
    **{Code.ZERO + n: n for n in range(65)},
    **{Code.MINUS_ONE + n: 0xFFFF_FFFF - n for n in range(16)},
    # 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1 / (2 pi).
    **{240 + n: 0x3F00_0000 + (n // 2 << 23) + (n % 2 << 31) for n in range(8)},
    248: 0x3E22_F983,
}
