// HIP rounds its divisions and square roots correctly.
extern "C" __global__ void divide_floats(float *quotient, float *root, const float *n, const float *d) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    quotient[i] = n[i] / d[i];
    root[i] = __builtin_sqrtf(n[i]);
}

#define DIVIDE(name, T)                                                             \
    extern "C" __global__ void name(T *quotient, T *rest, const T *n, const T *d) { \
        int i = blockIdx.x * blockDim.x + threadIdx.x;                              \
        T numerator = n[i], denominator = d[i];                                     \
        quotient[i] = numerator / denominator;                                      \
        rest[i] = numerator % denominator;                                          \
    }

DIVIDE(divide_int8, signed char)
DIVIDE(divide_uint8, unsigned char)
DIVIDE(divide_int16, short)
DIVIDE(divide_uint16, unsigned short)
DIVIDE(divide_int32, int)
DIVIDE(divide_uint32, unsigned)
DIVIDE(divide_int64, long long)
DIVIDE(divide_uint64, unsigned long long)
