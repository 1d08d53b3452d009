// The error and gamma functions, and the native_ and half_ families.

// erfc x for x >= 0, as e^(-x^2) t P(t - 1/2) with t = 2 / (2 + x).
HELPER float upper_tail(float x) {
    const float underflows = 10.2f;
    if (x > underflows) return 0.0f;
    float t = quotient(2.0f, 2.0f + x), u = t - 0.5f;
    float fit = POLYNOMIAL(u, 0.51079136f, 0.68716085f, 0.55894274f, 0.14574707f, -0.17201565f, -0.10301369f,
                           0.09731512f, 0.046783023f, -0.06756453f, 0.011347411f);
    return t * fit * wide_exp(product(pair(x, 0.0f), -x), 0);
}

UNARY(erfc) {
    float tail = upper_tail(fabs(x));
    return x == 0.0f ? 1.0f : x < 0.0f ? 2.0f - tail : tail;
}

UNARY(erf) {
    float z = x * x;
    if (!(z < 1.0f)) return copysign(1.0f - upper_tail(fabs(x)), x);
    return x * POLYNOMIAL(z, 1.1283791f, -0.37612203f, 0.11278642f, -0.026642479f, 0.004780015f,
                          -0.00043750837f, -4.2792497e-05f);
}

// 1 / gamma(1 + f) - 1, for |f| <= 1/2.
HELPER float inverse_gamma_excess(float f) {
    return f * POLYNOMIAL(f, 0.5772157f, -0.65587807f, -0.042003382f, 0.16653863f, -0.04218436f,
                          -0.009626777f, 0.007141978f, -0.0011153634f, -8.022403e-05f);
}

// `start` times the factors between gamma(x) and gamma(1 + x - rint(x)), each of which is exact. They
// multiply the latter if rint(x) > 0, and otherwise divide it.
HELPER float gamma_factors(float x, float start) {
    int n = rint(x), count = n > 0 ? n - 1 : 1 - n;
    float factor = n > 0 ? x - count : x;
    for (int index = 0; index < count; index++, factor += 1.0f) start *= factor;
    return start;
}

UNARY(tgamma) {
    const float overflows = 36.0f, underflows = -45.0f;
    if (isnan(x) || (x < 0.0f && is_whole(x))) return NAN;
    if (x > overflows) return INFINITY;
    if (x < underflows) return copysign(0.0f, sinpi(x));
    float inverse = 1.0f + inverse_gamma_excess(x - rint(x));
    if (x > 0.5f) return gamma_factors(x, quotient(1.0f, inverse));
    int headroom = x < -1.0f ? -100 : 24;  // The divisor may overflow, or be denormal.
    return ldexp(1.0f / gamma_factors(x, ldexp(inverse, headroom)), headroom);
}

// Stirling's series, for x >= 8.
HELPER float large_lgamma(float x) {
    const float half_log_two_pi = 0.918938533f;
    float inverse = reciprocal(x), z = inverse * inverse;
    float rest = fma(inverse, POLYNOMIAL(z, 1.0f / 12, -1.0f / 360), half_log_two_pi - 0.5f);
    return fma(x - 0.5f, log(x) - 1.0f, rest);
}

BUILTIN float lgamma_r(float x, int *gamma_sign) {
    bool pole = x <= 0.0f && is_whole(x);
    *gamma_sign = pole || isnan(x) ? 0 : x < 0.0f && !is_whole(0.5f * floor(x)) ? -1 : 1;
    if (pole || !isfinite(x)) return isnan(x) ? x : INFINITY;
    if (fabs(x) >= 8.0f) {
        float positive = large_lgamma(fabs(x));
        return x > 0.0f ? positive : -log(fabs(x * sinpi(x)) * M_1_PI_F) - positive;
    }
    float steps = log(fabs(gamma_factors(x, 1.0f)));
    return (x > 0.5f ? steps : -steps) - log1p(inverse_gamma_excess(x - rint(x)));
}
TWO_RESULTS(lgamma_r, int)

UNARY(lgamma) {
    int unused;
    return lgamma_r(x, &unused);
}

// One instruction of the special unit each, and a product. Its sine and cosine take turns, not radians.
UNARY(native_sin) { return __builtin_amdgcn_sinf(x * (0.5f * M_1_PI_F)); }
UNARY(native_cos) { return __builtin_amdgcn_cosf(x * (0.5f * M_1_PI_F)); }
UNARY(native_recip) { return reciprocal(x); }
UNARY(native_sqrt) { return raw_sqrt(x); }
UNARY(native_rsqrt) { return raw_rsqrt(x); }
UNARY(native_exp2) { return raw_exp2(x); }
UNARY(native_exp) { return raw_exp2(x * M_LOG2E_F); }
UNARY(native_exp10) { return raw_exp2(x * (M_LN10_F * M_LOG2E_F)); }
UNARY(native_log2) { return raw_log2(x); }
UNARY(native_log) { return raw_log2(x) * M_LN2_F; }
UNARY(native_log10) { return raw_log2(x) * (M_LN2_F * M_LOG10E_F); }
BINARY(native_divide) { return x * reciprocal(y); }
BINARY(native_powr) { return raw_exp2(y * raw_log2(x)); }
UNARY(native_tan) { return native_divide(native_sin(x), native_cos(x)); }

// The half_ functions have error bounds over a wide range, so they are the full ones.
#define HALF(F) UNARY(half_##F) { return F(x); }
HALF(sin) HALF(cos) HALF(tan) HALF(sqrt) HALF(rsqrt)
HALF(exp) HALF(exp2) HALF(exp10) HALF(log) HALF(log2) HALF(log10)
UNARY(half_recip) { return 1.0f / x; }
BINARY(half_divide) { return x / y; }
BINARY(half_powr) { return powr(x, y); }
