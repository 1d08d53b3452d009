// Scalar maths.

BUILTIN float fabs(float x) { return __builtin_fabsf(x); }
BUILTIN float floor(float x) { return __builtin_floorf(x); }
BUILTIN float sqrt(float x) { return __builtin_elementwise_sqrt(x); }
BUILTIN float exp(float x) { return __builtin_expf(x); }
BUILTIN float log(float x) { return __builtin_logf(x); }
BUILTIN float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
BUILTIN float mad(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
BUILTIN float fmin(float a, float b) { return __builtin_fminf(a, b); }
BUILTIN float fmax(float a, float b) { return __builtin_fmaxf(a, b); }
#define ORDERED(T) \
    BUILTIN T min(T a, T b) { return __builtin_elementwise_min(a, b); } \
    BUILTIN T max(T a, T b) { return __builtin_elementwise_max(a, b); } \
    BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }
ORDERED(int) ORDERED(uint) ORDERED(float)
