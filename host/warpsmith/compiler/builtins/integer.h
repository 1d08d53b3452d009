// Integer functions.

HELPER char high_product(char x, char y) { return x * y >> 8; }
HELPER uchar high_product(uchar x, uchar y) { return x * y >> 8; }
HELPER short high_product(short x, short y) { return x * y >> 16; }
HELPER ushort high_product(ushort x, ushort y) { return (uint)x * y >> 16; }
HELPER int high_product(int x, int y) { return (long)x * y >> 32; }
HELPER uint high_product(uint x, uint y) { return (ulong)x * y >> 32; }
HELPER long high_product(long x, long y) { return (__int128)x * y >> 64; }
HELPER ulong high_product(ulong x, ulong y) { return (unsigned __int128)x * y >> 64; }

// Sums are made in the unsigned type U, where wrapping is defined.
#define INTEGER_FUNCTIONS(T, S, U) \
    FUNCTION2(T, min, T, T) { return y < x ? y : x; } \
    FUNCTION2(T, max, T, T) { return x < y ? y : x; } \
    FUNCTION3(clamp, T) { return min(max(x, y), z); } \
    VECTOR_WIDTHS(SCALAR_SECOND, min, T, T) \
    VECTOR_WIDTHS(SCALAR_SECOND, max, T, T) \
    VECTOR_WIDTHS(SCALAR_BOUNDS, clamp, T) \
    FUNCTION1(U, abs, T) { return x < 0 ? -(U)x : (U)x; } \
    FUNCTION2(U, abs_diff, T, T) { return (U)max(x, y) - (U)min(x, y); } \
    FUNCTION2(T, hadd, T, T) { return (x & y) + ((x ^ y) >> 1); } \
    FUNCTION2(T, rhadd, T, T) { return (x | y) - ((x ^ y) >> 1); } \
    FUNCTION2(T, add_sat, T, T) { return __builtin_elementwise_add_sat(x, y); } \
    FUNCTION2(T, sub_sat, T, T) { return __builtin_elementwise_sub_sat(x, y); } \
    FUNCTION1(T, clz, T) { return __builtin_clzg((U)x, BITS(T)); } \
    FUNCTION1(T, popcount, T) { return __builtin_popcountg((U)x); } \
    FUNCTION2(T, rotate, T, T) { return (U)x << (y & BITS(T) - 1) | (U)x >> (-(U)y & BITS(T) - 1); } \
    FUNCTION2(T, mul_hi, T, T) { return high_product(x, y); } \
    FUNCTION3(mad_hi, T) { return (U)mul_hi(x, y) + (U)z; } \
    FUNCTION3(mad_sat, T) { \
        U low = (ulong)x * (ulong)y + (ulong)z; \
        T high = mul_hi(x, y) + (low < (U)z) - (z < 0); \
        return high == ((T)low < 0 ? -1 : 0) ? (T)low : high < 0 ? LOWEST(T) : HIGHEST(T); \
    }
INTEGER_TYPES(INTEGER_FUNCTIONS)

#define UPSAMPLE(WIDE, T, U) FUNCTION2(WIDE, upsample, T, U) { return (ulong)x << BITS(T) | y; }
UPSAMPLE(short, char, uchar) UPSAMPLE(int, short, ushort) UPSAMPLE(long, int, uint)
UPSAMPLE(ushort, uchar, uchar) UPSAMPLE(uint, ushort, ushort) UPSAMPLE(ulong, uint, uint)

#define PRODUCTS_OF_24_BITS(T) \
    FUNCTION2(T, mul24, T, T) { return (uint)(x << 8 >> 8) * (uint)(y << 8 >> 8); } \
    FUNCTION3(mad24, T) { return (uint)mul24(x, y) + (uint)z; }
PRODUCTS_OF_24_BITS(int)
PRODUCTS_OF_24_BITS(uint)
