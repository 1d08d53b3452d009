// 32-bit atomics, under their OpenCL 1.1 names (atomic_add) and their OpenCL 1.0 names (atom_add).

#define ORDER __ATOMIC_RELAXED
#define SCOPE __MEMORY_SCOPE_DEVICE

#define UPDATE(PREFIX, SPACE, T, NAME) \
    BUILTIN T PREFIX##_##NAME(volatile SPACE T *p, T value) { \
        return __scoped_atomic_fetch_##NAME(p, value, ORDER, SCOPE); \
    }

#define ATOMICS(PREFIX, SPACE, T) \
    UPDATE(PREFIX, SPACE, T, add) UPDATE(PREFIX, SPACE, T, sub) \
    UPDATE(PREFIX, SPACE, T, min) UPDATE(PREFIX, SPACE, T, max) \
    UPDATE(PREFIX, SPACE, T, and) UPDATE(PREFIX, SPACE, T, or) UPDATE(PREFIX, SPACE, T, xor) \
    BUILTIN T PREFIX##_inc(volatile SPACE T *p) { return PREFIX##_add(p, (T)1); } \
    BUILTIN T PREFIX##_dec(volatile SPACE T *p) { return PREFIX##_sub(p, (T)1); } \
    BUILTIN T PREFIX##_xchg(volatile SPACE T *p, T value) { \
        return __scoped_atomic_exchange_n(p, value, ORDER, SCOPE); \
    } \
    BUILTIN T PREFIX##_cmpxchg(volatile SPACE T *p, T expected, T value) { \
        __scoped_atomic_compare_exchange_n(p, &expected, value, false, ORDER, ORDER, SCOPE); \
        return expected; \
    }

#define ATOMICS_IN(SPACE) \
    ATOMICS(atomic, SPACE, int) ATOMICS(atomic, SPACE, uint) \
    ATOMICS(atom, SPACE, int) ATOMICS(atom, SPACE, uint) \
    BUILTIN float atomic_xchg(volatile SPACE float *p, float value) { \
        return as_float(atomic_xchg((volatile SPACE int *)p, as_int(value))); \
    }

ATOMICS_IN(__global)
ATOMICS_IN(__local)
