// The float maths functions, each as `sinf`, `sin` and `std::sin`.

#define UNARY(F) \
    LIBRARY float F(float); \
    BUILTIN float F##f(float x) { return F(x); } \
    namespace std { using ::F, ::F##f; }
#define BINARY(F, T) \
    LIBRARY float F(float, T); \
    BUILTIN float F##f(float x, T y) { return F(x, y); } \
    namespace std { using ::F, ::F##f; }
UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint) UNARY(round) UNARY(logb)
UNARY(rsqrt) UNARY(cbrt)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(sinpi) UNARY(cospi) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(erf) UNARY(erfc) UNARY(tgamma) UNARY(lgamma)
BINARY(fmin, float) BINARY(fmax, float) BINARY(fdim, float) BINARY(copysign, float) BINARY(nextafter, float)
BINARY(fmod, float) BINARY(remainder, float) BINARY(hypot, float) BINARY(atan2, float) BINARY(pow, float)
BINARY(ldexp, int)
#undef BINARY
#undef UNARY

// Correctly rounded, as CUDA's is and OpenCL's need not be.
BUILTIN float sqrtf(float x) { return __builtin_sqrtf(x); }
BUILTIN float sqrt(float x) { return sqrtf(x); }

LIBRARY float fma(float, float, float);
LIBRARY int ilogb(float);
BUILTIN float fmaf(float x, float y, float z) { return fma(x, y, z); }
BUILTIN int ilogbf(float x) { return ilogb(x); }
BUILTIN float abs(float x) { return fabs(x); }
BUILTIN float min(float x, float y) { return fmin(x, y); }
BUILTIN float max(float x, float y) { return fmax(x, y); }
BUILTIN float nearbyintf(float x) { return rint(x); }
BUILTIN float scalbnf(float x, int power) { return ldexp(x, power); }
BUILTIN float fdividef(float x, float y) { return x / y; }
BUILTIN float rcbrtf(float x) { return 1.0f / cbrt(x); }
BUILTIN float rhypotf(float x, float y) { return 1.0f / hypot(x, y); }
BUILTIN float norm3df(float x, float y, float z) { return hypot(hypot(x, y), z); }
BUILTIN float norm4df(float x, float y, float z, float w) { return hypot(hypot(x, y), hypot(z, w)); }
BUILTIN float normcdff(float x) { return 0.5f * erfc(-M_SQRT1_2_F * x); }
BUILTIN float nanf(const char *) { return NAN; }
BUILTIN long lrintf(float x) { return __float2ll_rn(x); }
BUILTIN long long llrintf(float x) { return __float2ll_rn(x); }
BUILTIN long lroundf(float x) { return __float2ll_rz(round(x)); }
BUILTIN long long llroundf(float x) { return __float2ll_rz(round(x)); }

BUILTIN bool isnan(float x) { return __builtin_isnan(x); }
BUILTIN bool isinf(float x) { return __builtin_isinf(x); }
BUILTIN bool isfinite(float x) { return __builtin_isfinite(x); }
BUILTIN bool signbit(float x) { return __builtin_signbit(x); }

// The library takes its second result's place in private memory.
#define PRIVATE(T) __attribute__((address_space(5))) T *
#define TWO_RESULTS(F, T, SYMBOL) \
    LIBRARY float __##F##_private(float, PRIVATE(T)) __asm(SYMBOL); \
    BUILTIN float __##F(float x, T *second) { \
        T kept; \
        float first = __##F##_private(x, (PRIVATE(T))&kept); \
        *second = kept; \
        return first; \
    }
TWO_RESULTS(frexp, int, "_Z5frexpfPU3AS5i")
TWO_RESULTS(modf, float, "_Z4modffPU3AS5f")
TWO_RESULTS(sincos, float, "_Z6sincosfPU3AS5f")
LIBRARY float __remquo_private(float, float, PRIVATE(int)) __asm("_Z6remquoffPU3AS5i");

BUILTIN float frexpf(float x, int *power) { return __frexp(x, power); }
BUILTIN float modff(float x, float *whole) { return __modf(x, whole); }
BUILTIN void sincosf(float x, float *sine, float *cosine) { *sine = __sincos(x, cosine); }
BUILTIN void sincospif(float x, float *sine, float *cosine) { *sine = sinpi(x), *cosine = cospi(x); }
BUILTIN float frexp(float x, int *power) { return frexpf(x, power); }
BUILTIN float modf(float x, float *whole) { return modff(x, whole); }
BUILTIN void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }

BUILTIN float remquof(float x, float y, int *low_bits) {
    int kept;
    float rest = __remquo_private(x, y, (PRIVATE(int))&kept);
    *low_bits = kept;
    return rest;
}
#undef TWO_RESULTS
#undef PRIVATE

// The fast forms are the library's native_ functions.
LIBRARY float __sinf(float) __asm("_Z10native_sinf");
LIBRARY float __cosf(float) __asm("_Z10native_cosf");
LIBRARY float __tanf(float) __asm("_Z10native_tanf");
LIBRARY float __expf(float) __asm("_Z10native_expf");
LIBRARY float __exp10f(float) __asm("_Z12native_exp10f");
LIBRARY float __logf(float) __asm("_Z10native_logf");
LIBRARY float __log2f(float) __asm("_Z11native_log2f");
LIBRARY float __log10f(float) __asm("_Z12native_log10f");
LIBRARY float __powf(float, float) __asm("_Z11native_powrff");
LIBRARY float __fdividef(float, float) __asm("_Z13native_divideff");
BUILTIN void __sincosf(float x, float *sine, float *cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
BUILTIN float __saturatef(float x) { return fmin(fmax(x, 0.0f), 1.0f); }

// Rounded on their own: never fused with a neighbouring operation.
#define ROUNDED(NAME, OP) \
    BUILTIN float NAME(float x, float y) { _Pragma("clang fp contract(off)") return x OP y; }
ROUNDED(__fadd_rn, +) ROUNDED(__fsub_rn, -) ROUNDED(__fmul_rn, *) ROUNDED(__fdiv_rn, /)
#undef ROUNDED
BUILTIN float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }
BUILTIN float __frcp_rn(float x) { return 1.0f / x; }
BUILTIN float __fsqrt_rn(float x) { return sqrtf(x); }

namespace std {
using ::abs, ::min, ::max, ::sqrt, ::sqrtf, ::fma, ::fmaf, ::frexp, ::modf;
using ::isnan, ::isinf, ::isfinite, ::signbit;
}  // namespace std
