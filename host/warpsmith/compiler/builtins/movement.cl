// Moving data: vector loads and stores, shuffles, and copies made by a whole group.

#include "overloads.h"

#define EACH(N) _Pragma("unroll") for (int index = 0; index < N; index++)

// Element by element, since only an element's alignment is promised. The back end joins what it can.
#define VLOAD(SPACE, N, NAME, STRIDE, T, STORED, READ) \
    BUILTIN T##N NAME(size_t offset, const SPACE STORED *p) { \
        T##N result; \
        EACH(N) result[index] = READ(offset * STRIDE + index, p); \
        return result; \
    }
#define VSTORE(SPACE, N, NAME, STRIDE, T, STORED, WRITE) \
    BUILTIN void NAME(T##N data, size_t offset, SPACE STORED *p) { \
        EACH(N) WRITE(data[index], offset * STRIDE + index, p); \
    }
#define READ_ELEMENT(at, p) p[at]
#define WRITE_ELEMENT(value, at, p) p[at] = value
#define LOADS_AND_STORES(N, T) \
    SPACES(VLOAD, N, vload##N, N, T, T, READ_ELEMENT) \
    WRITABLE_SPACES(VSTORE, N, vstore##N, N, T, T, WRITE_ELEMENT)

#define SHUFFLE(N, FROM, T, U) \
    BUILTIN T##N shuffle(T##FROM x, U##N mask) { \
        T##N result; \
        EACH(N) result[index] = x[mask[index] % FROM]; \
        return result; \
    } \
    BUILTIN T##N shuffle2(T##FROM x, T##FROM y, U##N mask) { \
        return (mask & (U)FROM) != (U)0 ? shuffle(y, mask) : shuffle(x, mask); \
    }
#define SHUFFLES(FROM, T, U) \
    SHUFFLE(2, FROM, T, U) SHUFFLE(4, FROM, T, U) SHUFFLE(8, FROM, T, U) SHUFFLE(16, FROM, T, U)

BUILTIN size_t get_local_id(uint axis);
BUILTIN size_t get_local_size(uint axis);
BUILTIN void barrier(cl_mem_fence_flags flags);

HELPER uint thread_in_group(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

HELPER uint threads_in_group(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// Each thread copies its share at once, so waiting for a copy is a barrier.
#define GROUP_COPY(T, TO, FROM, TO_STRIDE, FROM_STRIDE) \
    BUILTIN event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count, size_t stride, \
                                                  event_t event) { \
        for (uint index = thread_in_group(); index < count; index += threads_in_group()) \
            to[index * TO_STRIDE] = from[index * FROM_STRIDE]; \
        return event; \
    } \
    BUILTIN event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count, event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event); \
    }
#define GROUP_COPIES(N, T) \
    GROUP_COPY(T##N, __local, __global, 1, stride) GROUP_COPY(T##N, __global, __local, stride, 1) \
    BUILTIN void prefetch(const __global T##N *p, size_t count) {}

BUILTIN void wait_group_events(int count, event_t *events) { barrier(CLK_GLOBAL_MEM_FENCE); }

#define MOVEMENT(T, S, U) \
    VECTOR_WIDTHS(LOADS_AND_STORES, T) WIDTHS(GROUP_COPIES, T) \
    SHUFFLES(2, T, U) SHUFFLES(4, T, U) SHUFFLES(8, T, U) SHUFFLES(16, T, U)
TYPES(MOVEMENT)

// Halves as a storage format, converted without any f16 instruction.

#define HALF_SIGN 0x8000
#define HALF_INFINITY 0x7c00
#define HALF_NAN 0x7e00
#define HALF_FRACTION_BITS 10
#define HALF_MIN_EXPONENT (-14)

HELPER float from_half(ushort bits) {
    uint magnitude = bits & ~HALF_SIGN, aligned = magnitude << (FLT_MANT_DIG - 1 - HALF_FRACTION_BITS);
    float value = magnitude >= HALF_INFINITY ? as_float(aligned | as_uint(INFINITY))
                                             : as_float(aligned) * 0x1p112f;  // The difference of the biases
    return bits & HALF_SIGN ? -value : value;
}

typedef enum { NEAREST, INWARD, OUTWARD } Rounding;

HELPER ushort to_half(float x, Rounding rounding) {
    uint sign = as_int(x) < 0 ? HALF_SIGN : 0;
    float a = __builtin_fabsf(x);
    if (!(a < INFINITY)) return sign | (a == INFINITY ? HALF_INFINITY : HALF_NAN);
    int power = a < 0x1p-14f ? HALF_MIN_EXPONENT : __builtin_amdgcn_frexp_expf(a) - 1;
    float steps = __builtin_ldexpf(a, HALF_FRACTION_BITS - power);
    uint whole = rounding == NEAREST ? __builtin_rintf(steps)
                                     : rounding == INWARD ? steps : __builtin_ceilf(steps);
    // The leading one, and any carry from rounding, add to the exponent field.
    uint magnitude = whole + ((power - HALF_MIN_EXPONENT) << HALF_FRACTION_BITS);
    uint largest = rounding == INWARD ? HALF_INFINITY - 1 : HALF_INFINITY;
    return sign | __builtin_elementwise_min(magnitude, largest);
}

#define LOAD_HALF(SPACE, ...) \
    BUILTIN float vload_half(size_t offset, const SPACE half *p) { \
        return from_half(((const SPACE ushort *)p)[offset]); \
    }
#define LOAD_HALVES(N, ...) \
    SPACES(VLOAD, N, vload_half##N, N, float, half, vload_half) \
    SPACES(VLOAD, N, vloada_half##N, (N + N % 2), float, half, vload_half)
SPACES(LOAD_HALF)
VECTOR_WIDTHS(LOAD_HALVES)

#define STORE_HALF(SPACE, SUFFIX, ROUNDING) \
    BUILTIN void vstore_half##SUFFIX(float x, size_t offset, SPACE half *p) { \
        ((SPACE ushort *)p)[offset] = to_half(x, ROUNDING); \
    }
#define STORE_HALVES(N, SUFFIX) \
    WRITABLE_SPACES(VSTORE, N, vstore_half##N##SUFFIX, N, float, half, vstore_half##SUFFIX) \
    WRITABLE_SPACES(VSTORE, N, vstorea_half##N##SUFFIX, (N + N % 2), float, half, vstore_half##SUFFIX)
#define HALF_STORES(SUFFIX, ROUNDING) \
    WRITABLE_SPACES(STORE_HALF, SUFFIX, ROUNDING) VECTOR_WIDTHS(STORE_HALVES, SUFFIX)
HALF_STORES(, NEAREST)
HALF_STORES(_rte, NEAREST)
HALF_STORES(_rtz, INWARD)
HALF_STORES(_rtp, x > 0.0f ? OUTWARD : INWARD)
HALF_STORES(_rtn, x < 0.0f ? OUTWARD : INWARD)
