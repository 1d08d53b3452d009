// How a built-in is declared, and how a scalar one is extended to vectors.

// Inlined even at -O0, so that a fault inside a built-in is reported at the line that called it.
#define BUILTIN __attribute__((overloadable, always_inline))
#define HELPER static __attribute__((overloadable, always_inline))

// Each of these applies the macro M to one member of a set, and to the remaining arguments.
// N, a width, is empty for a scalar. A vector is the two parts that the selectors A and B name.
#define VECTOR_WIDTHS(M, ...) \
    M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)
#define WIDTHS(M, ...) M(, __VA_ARGS__) VECTOR_WIDTHS(M, __VA_ARGS__)
#define SPLITS(M, ...) \
    M(2, s0, s1, __VA_ARGS__) M(3, s01, s2, __VA_ARGS__) \
    M(4, lo, hi, __VA_ARGS__) M(8, lo, hi, __VA_ARGS__) M(16, lo, hi, __VA_ARGS__)
#define WRITABLE_SPACES(M, ...) M(__global, __VA_ARGS__) M(__local, __VA_ARGS__) M(__private, __VA_ARGS__)
#define SPACES(M, ...) M(__constant, __VA_ARGS__) WRITABLE_SPACES(M, __VA_ARGS__)

// M takes a type, and the signed and the unsigned integer of its size.
#define INTEGER_TYPES(M) \
    M(char, char, uchar) M(uchar, char, uchar) M(short, short, ushort) M(ushort, short, ushort) \
    M(int, int, uint) M(uint, int, uint) M(long, long, ulong) M(ulong, long, ulong)
#define TYPES(M) INTEGER_TYPES(M) M(float, int, uint)

#define BITS(T) (8 * (int)sizeof(T))
#define IS_SIGNED(T) ((T)-1 < 0)
#define LOWEST(T) ((T)(IS_SIGNED(T) ? 1UL << (BITS(T) - 1) : 0))
#define HIGHEST(T) ((T)~LOWEST(T))

// The vector forms of the scalar function `R F(T, ...)`, element by element.
#define MAP1(R, F, T) SPLITS(MAP1_AT, R, F, T)
#define MAP2(R, F, T, U) SPLITS(MAP2_AT, R, F, T, U)
#define MAP3(F, T) SPLITS(MAP3_AT, F, T)
#define MAP1_AT(N, A, B, R, F, T) BUILTIN R##N F(T##N x) { return (R##N)(F(x.A), F(x.B)); }
#define MAP2_AT(N, A, B, R, F, T, U) \
    BUILTIN R##N F(T##N x, U##N y) { return (R##N)(F(x.A, y.A), F(x.B, y.B)); }
#define MAP3_AT(N, A, B, F, T) \
    BUILTIN T##N F(T##N x, T##N y, T##N z) { return (T##N)(F(x.A, y.A, z.A), F(x.B, y.B, z.B)); }

// The head of a scalar function that has all its vector forms: `UNARY(exp) { ... x ... }`.
#define FUNCTION1(R, F, T) BUILTIN R F(T); MAP1(R, F, T) BUILTIN R F(T x)
#define FUNCTION2(R, F, T, U) BUILTIN R F(T, U); MAP2(R, F, T, U) BUILTIN R F(T x, U y)
#define FUNCTION3(F, T) BUILTIN T F(T, T, T); MAP3(F, T) BUILTIN T F(T x, T y, T z)
#define UNARY(F) FUNCTION1(float, F, float)
#define BINARY(F) FUNCTION2(float, F, float, float)

// The forms of F whose last arguments are scalars that stand for every element.
#define SCALAR_SECOND(N, F, T, U) BUILTIN T##N F(T##N x, U y) { return F(x, (U##N)y); }
#define SCALAR_BOUNDS(N, F, T) BUILTIN T##N F(T##N x, T y, T z) { return F(x, (T##N)y, (T##N)z); }

// All forms of `float F(float x, T *second)`, given the one for a scalar in private memory.
#define TWO_RESULTS(F, T) SPLITS(TWO_RESULTS_AT, F, T) WIDTHS(SECOND_RESULT_IN, F, T, __global) \
    WIDTHS(SECOND_RESULT_IN, F, T, __local)
#define TWO_RESULTS_AT(N, A, B, F, T) \
    BUILTIN float##N F(float##N x, T##N *second) { \
        __typeof__((*second).A) a; \
        __typeof__((*second).B) b; \
        float##N first = (float##N)(F(x.A, &a), F(x.B, &b)); \
        *second = (T##N)(a, b); \
        return first; \
    }
#define SECOND_RESULT_IN(N, F, T, SPACE) \
    BUILTIN float##N F(float##N x, SPACE T##N *second) { \
        T##N kept; \
        float##N first = F(x, &kept); \
        *second = kept; \
        return first; \
    }
