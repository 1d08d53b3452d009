// Geometric functions.

BUILTIN float dot(float p, float q) { return p * q; }
BUILTIN float dot(float2 p, float2 q) { return fma(p.y, q.y, p.x * q.x); }
BUILTIN float dot(float3 p, float3 q) { return fma(p.z, q.z, dot(p.xy, q.xy)); }
BUILTIN float dot(float4 p, float4 q) { return fma(p.w, q.w, dot(p.xyz, q.xyz)); }

BUILTIN float3 cross(float3 p, float3 q) { return fma(p.yzx, q.zxy, -p.zxy * q.yzx); }
BUILTIN float4 cross(float4 p, float4 q) { return (float4)(cross(p.xyz, q.xyz), 0.0f); }

HELPER float largest(float p) { return fabs(p); }
HELPER float largest(float2 p) { return fmax(fabs(p.x), fabs(p.y)); }
HELPER float largest(float3 p) { return fmax(largest(p.xy), fabs(p.z)); }
HELPER float largest(float4 p) { return fmax(largest(p.xyz), fabs(p.w)); }

// The full functions first bring the largest element near 1, so that no square overflows or vanishes.
#define GEOMETRIC(T) \
    BUILTIN float fast_length(T p) { return raw_sqrt(dot(p, p)); } \
    BUILTIN float fast_distance(T p, T q) { return fast_length(p - q); } \
    BUILTIN T fast_normalize(T p) { \
        float squared = dot(p, p); \
        return squared < FLT_MIN ? p : p * raw_rsqrt(squared); \
    } \
    BUILTIN float length(T p) { \
        int scale = exponent(largest(p)); \
        return ldexp(fast_length(ldexp(p, -scale)), scale); \
    } \
    BUILTIN float distance(T p, T q) { return length(p - q); } \
    BUILTIN T normalize(T p) { \
        if (isinf(largest(p))) p = isinf(p) ? copysign((T)1.0f, p) : 0.0f * p; \
        return fast_normalize(ldexp(p, -exponent(largest(p)))); \
    }
GEOMETRIC(float2) GEOMETRIC(float3) GEOMETRIC(float4)

BUILTIN float length(float p) { return fabs(p); }
BUILTIN float distance(float p, float q) { return fabs(p - q); }
BUILTIN float normalize(float p) { return isnan(p) ? p : sign(p); }
BUILTIN float fast_length(float p) { return length(p); }
BUILTIN float fast_distance(float p, float q) { return distance(p, q); }
BUILTIN float fast_normalize(float p) { return normalize(p); }
