// Maths functions whose results are exact or correctly rounded, and the common functions.

UNARY(fabs) { return __builtin_fabsf(x); }
UNARY(floor) { return __builtin_floorf(x); }
UNARY(ceil) { return __builtin_ceilf(x); }
UNARY(trunc) { return __builtin_truncf(x); }
UNARY(rint) { return __builtin_rintf(x); }
UNARY(round) { return __builtin_roundf(x); }
BINARY(copysign) { return __builtin_copysignf(x, y); }
BINARY(fmin) { return __builtin_fminf(x, y); }
BINARY(fmax) { return __builtin_fmaxf(x, y); }
BINARY(minmag) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }
BINARY(maxmag) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
BINARY(fdim) { return x <= y ? 0.0f : x - y; }
FUNCTION3(fma, float) { return __builtin_fmaf(x, y, z); }
FUNCTION3(mad, float) { return fma(x, y, z); }
FUNCTION2(float, ldexp, float, int) { return __builtin_ldexpf(x, y); }
FUNCTION1(float, nan, uint) { return as_float(as_uint(NAN) | x & 0x3fffff); }
VECTOR_WIDTHS(SCALAR_SECOND, fmin, float, float)
VECTOR_WIDTHS(SCALAR_SECOND, fmax, float, float)
VECTOR_WIDTHS(SCALAR_SECOND, ldexp, float, int)

// x = mantissa(x) * 2^exponent(x), with the mantissa in [0.5, 1). Zero, infinity and NaN have exponent 0.
HELPER float mantissa(float x) { return __builtin_amdgcn_frexp_mantf(x); }
HELPER int exponent(float x) { return __builtin_amdgcn_frexp_expf(x); }

FUNCTION1(int, ilogb, float) { return x == 0.0f ? FP_ILOGB0 : isfinite(x) ? exponent(x) - 1 : INT_MAX; }
UNARY(logb) { return x == 0.0f ? -INFINITY : isfinite(x) ? exponent(x) - 1 : fabs(x); }

BINARY(nextafter) {
    if (isunordered(x, y)) return x + y;
    if (x == y) return y;
    if (x == 0.0f) return copysign(0x1p-149f, y);
    return as_float(as_int(x) + ((x < y) == (x > 0.0f) ? 1 : -1));
}

BUILTIN float frexp(float x, int *power) {
    *power = exponent(x);
    return mantissa(x);
}
TWO_RESULTS(frexp, int)

BUILTIN float modf(float x, float *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? 0.0f : x - *whole, x);
}
TWO_RESULTS(modf, float)

BUILTIN float fract(float x, float *whole) {
    *whole = floor(x);
    if (isnan(x) || x == 0.0f) return x;
    return isinf(x) ? copysign(0.0f, x) : fmin(x - *whole, 0x1.fffffep-1f);
}
TWO_RESULTS(fract, float)

// x mod y for x, y >= 0, by long division of the mantissas. Gives the low bits of the quotient too.
HELPER float divide_exactly(float x, float y, uint *quotient) {
    *quotient = 0;
    if (!isfinite(x) || !(y > 0.0f)) return NAN;
    if (x < y) return x;
    uint rest = ldexp(mantissa(x), FLT_MANT_DIG), divisor = ldexp(mantissa(y), FLT_MANT_DIG);
    int bits_left = exponent(x) - exponent(y);
    do {
        int bits = min(bits_left, BITS(uint) - FLT_MANT_DIG);
        rest <<= bits;
        *quotient = (*quotient << bits) + rest / divisor;
        rest %= divisor;
        bits_left -= bits;
    } while (bits_left > 0);
    return ldexp((float)rest, exponent(y) - FLT_MANT_DIG);
}

BINARY(fmod) {
    uint unused;
    return copysign(divide_exactly(fabs(x), fabs(y), &unused), x);
}

BUILTIN float remquo(float x, float y, int *low_bits) {
    uint quotient;
    float rest = divide_exactly(fabs(x), fabs(y), &quotient);
    if (2.0f * rest > fabs(y) || (2.0f * rest == fabs(y) && quotient % 2)) {
        rest -= fabs(y);
        quotient++;
    }
    *low_bits = signbit(x) == signbit(y) ? quotient % 128 : -(quotient % 128);
    return signbit(x) ? -rest : rest;
}

#define REMQUO_AT(N, A, B, ...) \
    BUILTIN float##N remquo(float##N x, float##N y, int##N *low_bits) { \
        __typeof__((*low_bits).A) a; \
        __typeof__((*low_bits).B) b; \
        float##N rest = (float##N)(remquo(x.A, y.A, &a), remquo(x.B, y.B, &b)); \
        *low_bits = (int##N)(a, b); \
        return rest; \
    }
#define REMQUO_IN(N, SPACE) \
    BUILTIN float##N remquo(float##N x, float##N y, SPACE int##N *low_bits) { \
        int##N kept; \
        float##N rest = remquo(x, y, &kept); \
        *low_bits = kept; \
        return rest; \
    }
SPLITS(REMQUO_AT) WIDTHS(REMQUO_IN, __global) WIDTHS(REMQUO_IN, __local)

BINARY(remainder) {
    int unused;
    return remquo(x, y, &unused);
}

BINARY(min) { return fmin(x, y); }
BINARY(max) { return fmax(x, y); }
FUNCTION3(clamp, float) { return fmin(fmax(x, y), z); }
FUNCTION3(mix, float) { return fma(y - x, z, x); }
UNARY(degrees) { return x * 57.2957795131f; }
UNARY(radians) { return x * 0.0174532925199f; }
UNARY(sign) { return isnan(x) ? 0.0f : x == 0.0f ? x : copysign(1.0f, x); }
BINARY(step) { return y < x ? 0.0f : 1.0f; }

FUNCTION3(smoothstep, float) {
    float t = clamp((z - x) / (y - x), 0.0f, 1.0f);
    return t * t * fma(-2.0f, t, 3.0f);
}

#define SCALAR_EDGES(N, ...) \
    BUILTIN float##N mix(float##N x, float##N y, float a) { return mix(x, y, (float##N)a); } \
    BUILTIN float##N step(float edge, float##N x) { return step((float##N)edge, x); } \
    BUILTIN float##N smoothstep(float low, float high, float##N x) { \
        return smoothstep((float##N)low, (float##N)high, x); \
    }
VECTOR_WIDTHS(SCALAR_EDGES)
VECTOR_WIDTHS(SCALAR_SECOND, min, float, float)
VECTOR_WIDTHS(SCALAR_SECOND, max, float, float)
VECTOR_WIDTHS(SCALAR_BOUNDS, clamp, float)
