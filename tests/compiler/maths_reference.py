"""The maths built-ins in float64, the error that OpenCL C 1.2 allows each, and hard inputs."""

import gmpy2
import numpy as np


def by_mpfr(function):
    return np.vectorize(lambda *values: float(function(*map(gmpy2.mpfr, map(float, values)))), otypes=[float])


def sinpi(x):
    turn = np.fmod(np.abs(x), 2)
    nearest = np.rint(turn)
    return (np.sin(np.pi * (turn - nearest)) * np.where(nearest == 1, -1, 1) + 0.0) * np.copysign(1, x)


def cospi(x):
    return sinpi(0.5 - np.fmod(np.abs(x), 2)) + 0.0


def powr(x, y):
    undefined = ~(x >= 0) | np.isnan(y) | (y == 0) & ((x == 0) | np.isinf(x)) | (x == 1) & np.isinf(y)
    return np.where(undefined, np.nan, np.abs(x) ** y)


def rootn(x, n):
    odd = n % 2 == 1
    return np.where((n == 0) | (x < 0) & ~odd, np.nan, np.copysign(np.abs(x) ** (1 / n), np.where(odd, x, 1)))


def fract(x):
    part = np.minimum(x - np.floor(x), np.nextafter(np.float32(1), np.float32(0)))
    return np.where(x == 0, x, np.where(np.isinf(x), np.copysign(0, x), part))


def by_magnitude(tie, takes_first):
    return lambda x, y: np.where(
        takes_first(abs(x), abs(y)), x, np.where(takes_first(abs(y), abs(x)), y, tie(x, y))
    )


# An OpenCL C expression in the floats x and y and the int n: its bound in ULPs, and its value.
UNARY = {
    "acos(x)": (4, np.arccos),
    "acosh(x)": (4, np.arccosh),
    "acospi(x)": (5, lambda x: np.arccos(x) / np.pi),
    "asin(x)": (4, np.arcsin),
    "asinh(x)": (4, np.arcsinh),
    "asinpi(x)": (5, lambda x: np.arcsin(x) / np.pi),
    "atan(x)": (5, np.arctan),
    "atanh(x)": (5, np.arctanh),
    "atanpi(x)": (5, lambda x: np.arctan(x) / np.pi),
    "cbrt(x)": (2, np.cbrt),
    "ceil(x)": (0, np.ceil),
    "cos(x)": (4, np.cos),
    "cosh(x)": (4, np.cosh),
    "cospi(x)": (4, cospi),
    "degrees(x)": (2, np.degrees),
    "erf(x)": (16, by_mpfr(gmpy2.erf)),
    "erfc(x)": (16, by_mpfr(gmpy2.erfc)),
    "exp(x)": (3, np.exp),
    "exp10(x)": (3, lambda x: 10**x),
    "exp2(x)": (3, np.exp2),
    "expm1(x)": (3, np.expm1),
    "fabs(x)": (0, np.abs),
    "floor(x)": (0, np.floor),
    "fract(x, &f)": (0.5, fract),
    "(fract(x, &f), f)": (0, np.floor),
    "frexp(x, &e)": (0, lambda x: np.frexp(x)[0]),
    "(frexp(x, &e), e)": (0, lambda x: np.where(np.isfinite(x), np.frexp(x)[1], 0)),
    "log(x)": (3, np.log),
    "log10(x)": (3, np.log10),
    "log1p(x)": (2, np.log1p),
    "log2(x)": (3, np.log2),
    "logb(x)": (0, lambda x: np.floor(np.log2(np.abs(x)))),
    "modf(x, &f)": (0, lambda x: np.modf(x)[0]),
    "(modf(x, &f), f)": (0, np.trunc),
    "radians(x)": (2, np.radians),
    "rint(x)": (0, np.rint),
    "round(x)": (0, lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x)),
    "rsqrt(x)": (2, lambda x: 1 / np.sqrt(x)),
    "sign(x)": (0, lambda x: np.where(x == 0, x, np.nan_to_num(np.sign(x)))),
    "sin(x)": (4, np.sin),
    "sincos(x, &f)": (4, np.sin),
    "(sincos(x, &f), f)": (4, np.cos),
    "sinh(x)": (4, np.sinh),
    "sinpi(x)": (4, sinpi),
    "sqrt(x)": (3, np.sqrt),
    "tan(x)": (5, np.tan),
    "tanh(x)": (5, np.tanh),
    "tanpi(x)": (6, lambda x: sinpi(x) / cospi(x)),
    "tgamma(x)": (16, by_mpfr(gmpy2.gamma)),
    "trunc(x)": (0, np.trunc),
    # The standard sets no bound. Below zero there are roots, near which only the absolute error is small.
    "lgamma(fabs(x))": (16, by_mpfr(lambda x: gmpy2.lgamma(abs(x))[0])),
}
BINARY = {
    "x / y": (2.5, np.divide),
    "atan2(x, y)": (6, np.arctan2),
    "atan2pi(x, y)": (6, lambda x, y: np.arctan2(x, y) / np.pi),
    "copysign(x, y)": (0, np.copysign),
    "fdim(x, y)": (0.5, lambda x, y: np.where(x <= y, 0, x - y)),
    "fmax(x, y) + 0": (0, lambda x, y: np.fmax(x, y) + 0),
    "fmin(x, y) + 0": (0, lambda x, y: np.fmin(x, y) + 0),
    "fmod(x, y)": (0, np.fmod),
    "hypot(x, y)": (4, np.hypot),
    "maxmag(x, y) + 0": (0, lambda x, y: by_magnitude(np.fmax, np.greater)(x, y) + 0),
    "minmag(x, y) + 0": (0, lambda x, y: by_magnitude(np.fmin, np.less)(x, y) + 0),
    "nextafter(x, y)": (0, lambda x, y: np.nextafter(x.astype("f4"), y.astype("f4"))),
    "pow(x, y)": (16, np.power),
    "powr(x, y)": (16, powr),
    "remainder(x, y)": (0, by_mpfr(gmpy2.remainder)),
}
WITH_INTEGER = {
    "ldexp(x, n)": (0.5, lambda x, n: np.ldexp(x, n.astype(int))),
    "pown(x, n)": (16, np.power),
    "rootn(x, n)": (16, rootn),
}

_CORNERS = [0, 1e-45, 1e-39, 2.0**-126, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 2.0**24, 3.4028235e38, np.inf, np.nan]
CORNERS = np.array([sign * value for value in _CORNERS for sign in (1, -1)], np.float32)
# The ends of ranges, and floats that lie very near a multiple of pi/2.
EDGES = np.array(
    [88.72283, 88.72284, 89.41598, -103.97, 35.04, 32767.99, 252.89821, 16367173 * 2.0**72], "f4"
)


def floats(rng, count):
    """`count` floats in each of several ranges, every exponent among them."""
    wide = np.ldexp(rng.uniform(-1, 1, count), rng.integers(-148, 128, count))
    moderate = np.ldexp(rng.uniform(-1, 1, count), rng.integers(-14, 18, count))
    near_one = 1 + np.ldexp(rng.uniform(-1, 1, count), rng.integers(-23, 0, count))
    quarter_turns = rng.integers(1, 40000, count) * np.pi / 2
    spans = [rng.uniform(-reach, reach, count) for reach in (1, 3, 11, 45, 110)]
    return np.concatenate([wide, moderate, near_one, quarter_turns, *spans]).astype(np.float32)


def operands(seed, count):
    """x, y and n, with every pair of corner values."""
    rng = np.random.default_rng(seed)
    x, y = floats(rng, count), rng.permutation(floats(rng, count))
    # Powers that take pow to the ends of the range, where the error of its logarithm is multiplied most.
    with np.errstate(all="ignore"):
        y[::3] = (rng.uniform(-140, 128, len(x)) / np.log2(np.abs(x)))[::3]
        n = np.where(rng.random(len(x)) < 0.5, np.clip(y, -2e9, 2e9), rng.integers(-5, 6, len(x)))
    corner_x, corner_y = (grid.ravel() for grid in np.meshgrid(CORNERS, CORNERS))
    n = np.concatenate([np.nan_to_num(n), np.arange(len(corner_x) + len(EDGES)) % 7 - 3]).astype(np.int32)
    return np.concatenate([x, corner_x, EDGES]), np.concatenate([y, corner_y, EDGES]), n


def ulp_errors(results, exact):
    """Infinite where a NaN, an infinity or the sign of an exact zero is wrong."""
    with np.errstate(all="ignore"):
        exact = np.asarray(exact, float)
        past_largest = 2.0**128
        wanted, got = (
            np.clip(values, -past_largest, past_largest) for values in (exact, results.astype(float))
        )
        exponent = np.where(wanted == 0, -200, np.frexp(wanted)[1])
        errors = np.abs(got - wanted) / np.ldexp(1.0, np.clip(exponent, -125, 128) - 24)
    errors[(exact == 0) & (np.signbit(exact) != np.signbit(results))] = np.inf
    return np.where(
        np.isnan(exact), np.where(np.isnan(results), 0, np.inf), np.nan_to_num(errors, nan=np.inf)
    )


def cases(x, y, n):
    """Each expression, its bound and its exact values."""
    with np.errstate(all="ignore"):
        x, y, n = x.astype(float), y.astype(float), n.astype(float)
        groups = ((UNARY, (x,)), (BINARY, (x, y)), (WITH_INTEGER, (x, n)))
        return {
            text: (bound, value(*inputs))
            for group, inputs in groups
            for text, (bound, value) in group.items()
        }
