// convert_<type>[<width>][_sat][_<rounding>], for the one destination type that the macro TO names.

#include "overloads.h"

#define JOIN(A, B, C) A##B##C
#define NAME(T, N, SUFFIX) JOIN(convert_##T, N, SUFFIX)

// A conversion of `x`, with its vector forms.
#define CONVERSION(T, SUFFIX, FROM, VALUE) \
    BUILTIN T NAME(T, , SUFFIX)(FROM x) { return VALUE; } \
    VECTOR(T, SUFFIX, FROM, 2, s0, , s1, ) VECTOR(T, SUFFIX, FROM, 3, s01, 2, s2, ) \
    VECTOR(T, SUFFIX, FROM, 4, lo, 2, hi, 2) VECTOR(T, SUFFIX, FROM, 8, lo, 4, hi, 4) \
    VECTOR(T, SUFFIX, FROM, 16, lo, 8, hi, 8)
#define VECTOR(T, SUFFIX, FROM, N, A, A_WIDTH, B, B_WIDTH) \
    BUILTIN T##N NAME(T, N, SUFFIX)(FROM##N x) { \
        return (T##N)(NAME(T, A_WIDTH, SUFFIX)(x.A), NAME(T, B_WIDTH, SUFFIX)(x.B)); \
    }

// A conversion that is the same in every rounding mode.
#define UNROUNDED(T, SAT, FROM, VALUE) \
    CONVERSION(T, SAT, FROM, VALUE) \
    CONVERSION(T, SAT##_rte, FROM, VALUE) CONVERSION(T, SAT##_rtz, FROM, VALUE) \
    CONVERSION(T, SAT##_rtp, FROM, VALUE) CONVERSION(T, SAT##_rtn, FROM, VALUE)

#ifdef TO_float

// x rounded up (`towards` = 1) or down (-1): the nearest float, or its neighbour if it is on the wrong side.
#define FROM_INTEGER(FROM, S, U) \
    HELPER float directed(FROM x, int towards) { \
        float nearest = x; \
        bool past_the_type = nearest >= 2.0f * (HIGHEST(FROM) / 2 + 1); \
        int side = past_the_type || (FROM)nearest > x ? 1 : (FROM)nearest < x ? -1 : 0; \
        return side == -towards ? as_float(as_int(nearest) + (x < 0 ? -towards : towards)) : nearest; \
    } \
    CONVERSION(float, , FROM, x) CONVERSION(float, _rte, FROM, x) \
    CONVERSION(float, _rtp, FROM, directed(x, 1)) CONVERSION(float, _rtn, FROM, directed(x, -1)) \
    CONVERSION(float, _rtz, FROM, directed(x, x < 0 ? 1 : -1))
INTEGER_TYPES(FROM_INTEGER)
UNROUNDED(float, , float, x)

#else

#define FROM_INTEGER(FROM, S, U) \
    HELPER TO saturated(FROM x) { \
        if (x < 0) return (long)x < (long)LOWEST(TO) ? LOWEST(TO) : (TO)x; \
        return (ulong)x > (ulong)HIGHEST(TO) ? HIGHEST(TO) : (TO)x; \
    } \
    UNROUNDED(TO, , FROM, x) UNROUNDED(TO, _sat, FROM, saturated(x))
INTEGER_TYPES(FROM_INTEGER)

HELPER TO saturated(float x) {
    return x != x ? 0 : x <= (float)LOWEST(TO) ? LOWEST(TO) : x >= (float)HIGHEST(TO) ? HIGHEST(TO) : (TO)x;
}

#define FROM_FLOAT(SUFFIX, ROUNDED) \
    CONVERSION(TO, SUFFIX, float, ROUNDED) CONVERSION(TO, _sat##SUFFIX, float, saturated(ROUNDED))
FROM_FLOAT(, x)
FROM_FLOAT(_rtz, x)
FROM_FLOAT(_rte, __builtin_rintf(x))
FROM_FLOAT(_rtp, __builtin_ceilf(x))
FROM_FLOAT(_rtn, __builtin_floorf(x))

#endif
