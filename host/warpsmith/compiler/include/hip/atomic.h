// Atomics. The hardware has those on 32-bit integers; the others here retry a compare-and-swap.

#define ORDER __ATOMIC_RELAXED
#define SCOPE __MEMORY_SCOPE_DEVICE
#define UPDATE(NAME, T, OPERATION) \
    BUILTIN T NAME(T *p, T value) { return __scoped_atomic_##OPERATION(p, value, ORDER, SCOPE); }
#define ATOMICS(T) \
    UPDATE(atomicAdd, T, fetch_add) UPDATE(atomicSub, T, fetch_sub) UPDATE(atomicExch, T, exchange_n) \
    UPDATE(atomicMin, T, fetch_min) UPDATE(atomicMax, T, fetch_max) \
    UPDATE(atomicAnd, T, fetch_and) UPDATE(atomicOr, T, fetch_or) UPDATE(atomicXor, T, fetch_xor) \
    BUILTIN T atomicCAS(T *p, T expected, T value) { \
        __scoped_atomic_compare_exchange_n(p, &expected, value, false, ORDER, ORDER, SCOPE); \
        return expected; \
    }
ATOMICS(int)
ATOMICS(uint)
ATOMICS(unsigned long long)  // These compile, and are refused at launch with their line.

BUILTIN float atomicExch(float *p, float value) {
    return __builtin_bit_cast(float, atomicExch((uint *)p, __builtin_bit_cast(uint, value)));
}

// Templates, which give way to the source's own: CUDA has no atomicMax for float, so many files write one.
#define RETRY(NAME, T, NEW) \
    template <class = void> BUILTIN T NAME(T *p, T value) { \
        uint seen = __scoped_atomic_load_n((uint *)p, ORDER, SCOPE); \
        for (;;) { \
            uint expected = seen; \
            T old = __builtin_bit_cast(T, seen); \
            seen = atomicCAS((uint *)p, expected, __builtin_bit_cast(uint, (T)(NEW))); \
            if (seen == expected) return old; \
        } \
    }
RETRY(atomicAdd, float, old + value)
RETRY(atomicSub, float, old - value)
RETRY(atomicMin, float, __builtin_fminf(old, value))
RETRY(atomicMax, float, __builtin_fmaxf(old, value))
RETRY(atomicInc, uint, old >= value ? 0 : old + 1)
RETRY(atomicDec, uint, old == 0 || old > value ? value : old - 1)

#undef RETRY
#undef ATOMICS
#undef UPDATE
#undef SCOPE
#undef ORDER
