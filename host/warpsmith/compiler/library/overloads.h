// How a built-in is declared, and how a scalar one is extended to vectors.

// Inlined even at -O0, so that a fault inside a built-in is reported at the line that called it.
#define BUILTIN __attribute__((overloadable, always_inline))
#define HELPER static __attribute__((overloadable, always_inline))
