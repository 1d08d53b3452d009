// Roots, exponentials, logarithms, powers and hyperbolic functions.

// LLVM expands these itself, round the special unit's instructions, with denormals scaled.
UNARY(sqrt) { return __builtin_elementwise_sqrt(x); }
UNARY(exp) { return __builtin_expf(x); }
UNARY(exp2) { return __builtin_exp2f(x); }
UNARY(exp10) { return __builtin_exp10f(x); }
UNARY(log) { return __builtin_logf(x); }
UNARY(log2) { return __builtin_log2f(x); }
UNARY(log10) { return __builtin_log10f(x); }

UNARY(rsqrt) {
    bool tiny = fabs(x) < FLT_MIN;
    return ldexp(raw_rsqrt(ldexp(x, tiny ? 24 : 0)), tiny ? 12 : 0);
}

UNARY(cbrt) {
    int third = exponent(x) / 3;
    float cube = ldexp(fabs(x), -3 * third);
    float root = raw_exp2(raw_log2(cube) * (1.0f / 3));
    root = fma(fma(-root * root, root, cube), reciprocal(3.0f * root * root), root);
    return x == 0.0f || !isfinite(x) ? x : copysign(ldexp(root, third), x);
}

BINARY(hypot) {
    int scale = exponent(fmax(fabs(x), fabs(y)));
    float a = ldexp(x, -scale), b = ldexp(y, -scale);
    return isinf(x) || isinf(y) ? INFINITY : ldexp(raw_sqrt(fma(a, a, b * b)), scale);
}

// ln x for finite x > 0, to about 30 bits. With s = (m - 1) / (m + 1), ln m = 2 s + s^3 P(s^2).
HELPER Pair wide_log(float x) {
    int power = exponent(x) - (mantissa(x) < M_SQRT1_2_F);
    float m = ldexp(x, -power);
    Pair s = quotient(pair(m - 1.0f, 0.0f), exact_sum(1.0f, m));
    float z = s.hi * s.hi;
    float tail = s.hi * z * POLYNOMIAL(z, 0.6666666f, 0.40000972f, 0.28498793f, 0.24278818f);  // z < 0.0295
    Pair fraction = exact_sum(2.0f * s.hi, fma(s.lo, fma(2.0f, z, 2.0f), tail));
    Pair whole = product(LN2, (float)power);
    Pair sum = exact_sum(whole.hi, fraction.hi);
    return pair(sum.hi, sum.lo + (whole.lo + fraction.lo));
}

// e^x 2^scale, rounded once even if it is denormal.
HELPER float wide_exp(Pair x, int scale) {
    const float out_of_range = 128.0f;
    if (!(fabs(x.hi) < out_of_range)) return isnan(x.hi) ? x.hi : x.hi < 0.0f ? 0.0f : INFINITY;
    Pair power = product(x, LOG2E);
    float whole = rint(power.hi);
    return ldexp(raw_exp2(power.hi - whole + power.lo), (int)whole + scale);
}

UNARY(expm1) {
    const float only_one = -20.0f, no_one = 80.0f;
    if (!(x < no_one)) return exp(x);
    float clamped = fmax(x, only_one), n = rint(clamped * LOG2E.hi);
    float r = fma(-n, LN2.lo, fma(-n, LN2.hi, clamped));  // |r| < 0.35
    float tail = POLYNOMIAL(r, 0.5f, 0.16666667f, 0.04166648f, 0.008333208f, 0.0013933562f, 0.00019944267f);
    float power = ldexp(1.0f, (int)n);
    return copysign(fma(power, fma(r * r, tail, r), power - 1.0f), x);
}

UNARY(log1p) {
    if (fabs(x) < 0x1p-12f) return fma(-0.5f * x, x, x);
    if (!(x > -1.0f && x < INFINITY)) return x == -1.0f ? -INFINITY : x > 0.0f ? x : NAN;
    Pair sum = exact_sum(fmax(x, 1.0f), fmin(x, 1.0f));
    Pair logarithm = wide_log(sum.hi);
    return logarithm.hi + fma(sum.lo, reciprocal(sum.hi), logarithm.lo);
}

// |x|^y. If |x| is 0 or infinite, only the sign of y matters.
HELPER float magnitude_to(float x, Pair y) {
    if (isunordered(x, y.hi)) return NAN;
    if (x == 0.0f || isinf(x)) return (x == 0.0f) == (y.hi < 0.0f) ? INFINITY : 0.0f;
    return wide_exp(product(wide_log(fabs(x)), y), 0);
}

HELPER bool is_whole(float x) { return trunc(x) == x; }

BINARY(pow) {
    if (__builtin_constant_p(y) && y == 2.0f) return x * x;
    if (y == 0.0f || x == 1.0f || (x == -1.0f && isinf(y))) return 1.0f;
    if (x < 0.0f && isfinite(x) && !is_whole(y)) return NAN;
    bool odd = fabs(y) >= 1.0f && is_whole(y) && !is_whole(0.5f * y);
    return copysign(magnitude_to(x, pair(y, 0.0f)), odd ? x : 1.0f);
}

BINARY(powr) {
    if (!(x >= 0.0f) || (y == 0.0f && (x == 0.0f || isinf(x)))) return NAN;
    return magnitude_to(x, pair(y, 0.0f));
}

FUNCTION2(float, pown, float, int) {
    return y == 0 ? 1.0f : copysign(magnitude_to(x, exact_int(y)), y % 2 ? x : 1.0f);
}

FUNCTION2(float, rootn, float, int) {
    if (y == 0 || (x < 0.0f && y % 2 == 0)) return NAN;
    return copysign(magnitude_to(x, quotient(pair(1.0f, 0.0f), exact_int(y))), y % 2 ? x : 1.0f);
}

// e^|x| / 2, which is finite a little beyond where e^|x| is.
HELPER float half_of_exp(float x) { return wide_exp(pair(fabs(x), 0.0f), -1); }

UNARY(cosh) {
    float grown = half_of_exp(x);
    return fma(0.25f, reciprocal(grown), grown);
}

UNARY(sinh) {
    float z = x * x;
    if (z < 1.0f)
        return fma(x * z, POLYNOMIAL(z, 0.16666667f, 0.008333311f, 0.00019842635f, 2.783925e-06f), x);
    float grown = half_of_exp(x);
    return copysign(fma(-0.25f, reciprocal(grown), grown), x);
}

UNARY(tanh) {
    const float saturated = 10.0f;
    float grown = expm1(2.0f * fabs(x));
    return copysign(fabs(x) > saturated ? 1.0f : fabs(x) < 0x1p-12f ? x : quotient(grown, grown + 2.0f), x);
}

// From here on, x^2 + 1 and x^2 - 1 round to x^2.
#define FAR_FROM_ONE 0x1p13f

UNARY(asinh) {
    float a = fabs(x);
    if (a > FAR_FROM_ONE) return copysign(log(a) + M_LN2_F, x);
    return copysign(log1p(fma(a, quotient(a, 1.0f + raw_sqrt(fma(a, a, 1.0f))), a)), x);
}

UNARY(acosh) {
    if (x > FAR_FROM_ONE) return log(x) + M_LN2_F;
    return x < 1.0f ? NAN : log1p(x - 1.0f + raw_sqrt(fma(x, x, -1.0f)));
}

UNARY(atanh) {
    float a = fabs(x);
    if (!(a < 1.0f)) return a == 1.0f ? copysign(INFINITY, x) : NAN;
    return copysign(0.5f * log1p(quotient(2.0f * a, 1.0f - a)), x);
}
