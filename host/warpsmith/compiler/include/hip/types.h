// Integer and vector types.

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef long clock_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define SIZED(T, BITS) typedef signed T int##BITS##_t; typedef unsigned T uint##BITS##_t;
SIZED(char, 8) SIZED(short, 16) SIZED(int, 32) SIZED(long, 64)
#undef SIZED

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 0x7fffffffffffffffLL
#define ULLONG_MAX 0xffffffffffffffffULL

#define VECTORS(NAME, T) \
    struct NAME##1 { T x; }; \
    struct alignas(2 * sizeof(T)) NAME##2 { T x, y; }; \
    struct NAME##3 { T x, y, z; }; \
    struct alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16) NAME##4 { T x, y, z, w; }; \
    BUILTIN NAME##1 make_##NAME##1(T x) { return {x}; } \
    BUILTIN NAME##2 make_##NAME##2(T x, T y) { return {x, y}; } \
    BUILTIN NAME##3 make_##NAME##3(T x, T y, T z) { return {x, y, z}; } \
    BUILTIN NAME##4 make_##NAME##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(char, signed char) VECTORS(uchar, unsigned char) VECTORS(short, short) VECTORS(ushort, ushort)
VECTORS(int, int) VECTORS(uint, uint) VECTORS(long, long) VECTORS(ulong, ulong)
VECTORS(longlong, long long) VECTORS(ulonglong, unsigned long long)
VECTORS(float, float) VECTORS(double, double)
#undef VECTORS

struct dim3 {
    uint x, y, z;
    BUILTIN constexpr dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
};

// HIP's vectors have arithmetic and CUDA's have none, so CUDA source often brings its own. These are
// templates, which lose to any operator that the source defines.
namespace __warpsmith {
template <class V> using Element = decltype(V::x);
template <class V> constexpr bool is_vector = false;
#define VECTORS(NAME) \
    template <> inline constexpr bool is_vector<NAME##2> = true; \
    template <> inline constexpr bool is_vector<NAME##3> = true; \
    template <> inline constexpr bool is_vector<NAME##4> = true;
VECTORS(int) VECTORS(uint) VECTORS(float)
#undef VECTORS
template <bool, class T> struct Enable {};
template <class T> struct Enable<true, T> { typedef T Type; };
template <class V> using Vector = typename Enable<is_vector<V>, V>::Type;

template <class V, class F> BUILTIN V each(V a, V b, F f) {
    a.x = f(a.x, b.x), a.y = f(a.y, b.y);
    if constexpr (sizeof(V) > sizeof(int2)) a.z = f(a.z, b.z);
    if constexpr (sizeof(V) > sizeof(int3)) a.w = f(a.w, b.w);
    return a;
}
}  // namespace __warpsmith

#define VECTOR __warpsmith::Vector<V>
#define ARITHMETIC(OP) \
    template <class V> BUILTIN VECTOR operator OP(V a, V b) { \
        return __warpsmith::each(a, b, [](auto x, auto y) { return x OP y; }); \
    } \
    template <class V> BUILTIN VECTOR operator OP(V a, __warpsmith::Element<V> y) { \
        return __warpsmith::each(a, a, [=](auto x, auto) { return x OP y; }); \
    } \
    template <class V> BUILTIN VECTOR operator OP(__warpsmith::Element<V> x, V b) { \
        return __warpsmith::each(b, b, [=](auto y, auto) { return x OP y; }); \
    } \
    template <class V, class U> BUILTIN VECTOR &operator OP##=(V &a, U b) { return a = a OP b; }
ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/)
template <class V> BUILTIN VECTOR operator-(V a) { return a * -1; }
#undef ARITHMETIC
#undef VECTOR

namespace std {
using ::size_t, ::ptrdiff_t, ::int8_t, ::int16_t, ::int32_t, ::int64_t;
using ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
}  // namespace std

template <class T> BUILTIN T __ldg(const T *p) { return *p; }
BUILTIN void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
BUILTIN void *memset(void *to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }
