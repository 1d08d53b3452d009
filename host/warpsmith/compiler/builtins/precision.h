// Tools for keeping rounding errors small.
//
// Every polynomial in this library is a minimax fit over the range stated beside it, with its coefficients
// rounded to float one at a time, lowest first, and the others fitted again after each.

// c0 + c1 x + c2 x^2 + ...
#define POLYNOMIAL(x, ...) ({ \
    const float coefficients[] = {__VA_ARGS__}; \
    int degree = sizeof(coefficients) / sizeof(float) - 1; \
    float sum = coefficients[degree]; \
    _Pragma("unroll") \
    for (int power = degree - 1; power >= 0; power--) sum = fma(sum, x, coefficients[power]); \
    sum; \
})

// The special unit's results: within 1 ULP, with denormals taken as zero.
HELPER float reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }
HELPER float raw_sqrt(float x) { return __builtin_amdgcn_sqrtf(x); }
HELPER float raw_rsqrt(float x) { return __builtin_amdgcn_rsqf(x); }
HELPER float raw_exp2(float x) { return __builtin_amdgcn_exp2f(x); }
HELPER float raw_log2(float x) { return __builtin_amdgcn_logf(x); }

// x / y to about half an ULP, where y and the result are normal.
HELPER float quotient(float x, float y) {
    float inverse = reciprocal(y), estimate = x * inverse;
    return fma(fma(-y, estimate, x), inverse, estimate);
}

// The unevaluated sum hi + lo, of nearly twice a float's precision.
typedef float2 Pair;

HELPER Pair pair(float hi, float lo) { return (Pair)(lo, hi); }

// Needs |large| >= |small|, or large = 0.
HELPER Pair exact_sum(float large, float small) {
    float sum = large + small;
    return pair(sum, small - (sum - large));
}

HELPER Pair product(Pair x, Pair y) {
    float hi = x.hi * y.hi;
    return pair(hi, fma(x.lo, y.hi, fma(x.hi, y.lo, fma(x.hi, y.hi, -hi))));
}

HELPER Pair product(Pair x, float y) {
    float hi = x.hi * y;
    return pair(hi, fma(x.lo, y, fma(x.hi, y, -hi)));
}

HELPER Pair quotient(Pair x, Pair y) {
    float inverse = reciprocal(y.hi), hi = x.hi * inverse;
    return pair(hi, (fma(-hi, y.lo, fma(-hi, y.hi, x.hi)) + x.lo) * inverse);
}

HELPER Pair exact_int(int n) { return exact_sum(n & ~0xff, n & 0xff); }

// The product, rounded about once.
HELPER float scaled(float x, Pair factor) { return fma(x, factor.hi, x * factor.lo); }

#define HALF_PI pair(0x1.921fb6p+0f, -0x1.777a5cp-25f)
#define PI (2.0f * HALF_PI)
#define LN2 pair(0x1.62e430p-1f, -0x1.05c610p-29f)
#define LOG2E pair(0x1.715476p+0f, 0x1.4ae0c0p-26f)
