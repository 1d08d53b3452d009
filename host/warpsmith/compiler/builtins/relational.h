// Relational functions. The operators already give 1 for a true scalar and -1 for a true vector element.

#define MAGNITUDE(N, x) (as_int##N(x) & INT_MAX)
#define INFINITY_BITS 0x7f800000
#define FLT_MIN_BITS 0x00800000

#define TESTS(N, ...) \
    BUILTIN int##N isequal(float##N x, float##N y) { return x == y; } \
    BUILTIN int##N isnotequal(float##N x, float##N y) { return x != y; } \
    BUILTIN int##N isgreater(float##N x, float##N y) { return x > y; } \
    BUILTIN int##N isgreaterequal(float##N x, float##N y) { return x >= y; } \
    BUILTIN int##N isless(float##N x, float##N y) { return x < y; } \
    BUILTIN int##N islessequal(float##N x, float##N y) { return x <= y; } \
    BUILTIN int##N islessgreater(float##N x, float##N y) { return (x < y) | (x > y); } \
    BUILTIN int##N isordered(float##N x, float##N y) { return (x == x) & (y == y); } \
    BUILTIN int##N isunordered(float##N x, float##N y) { return (x != x) | (y != y); } \
    BUILTIN int##N isnan(float##N x) { return x != x; } \
    BUILTIN int##N isinf(float##N x) { return MAGNITUDE(N, x) == INFINITY_BITS; } \
    BUILTIN int##N isfinite(float##N x) { return MAGNITUDE(N, x) < INFINITY_BITS; } \
    BUILTIN int##N isnormal(float##N x) { return isfinite(x) & (MAGNITUDE(N, x) >= FLT_MIN_BITS); } \
    BUILTIN int##N signbit(float##N x) { return as_int##N(x) < 0; }
WIDTHS(TESTS)

#define ANY_ALL_AT(N, A, B, T) \
    BUILTIN int any(T##N x) { return any(x.A) | any(x.B); } \
    BUILTIN int all(T##N x) { return all(x.A) & all(x.B); }
#define ANY_ALL(T) \
    BUILTIN int any(T x) { return x < 0; } \
    BUILTIN int all(T x) { return x < 0; } \
    SPLITS(ANY_ALL_AT, T)
ANY_ALL(char) ANY_ALL(short) ANY_ALL(int) ANY_ALL(long)

// `?:` tests a scalar against zero and a vector by its top bits, as `select` must.
#define SELECTS_AT(N, T, S, U) \
    BUILTIN T##N select(T##N x, T##N y, S##N choice) { return choice ? y : x; } \
    BUILTIN T##N select(T##N x, T##N y, U##N choice) { return choice ? y : x; } \
    BUILTIN T##N bitselect(T##N x, T##N y, T##N choice) { \
        return as_##T##N((U##N)(as_##U##N(x) & ~as_##U##N(choice) | as_##U##N(y) & as_##U##N(choice))); \
    }
#define SELECTS(T, S, U) WIDTHS(SELECTS_AT, T, S, U)
TYPES(SELECTS)
