"""The functions against float64, on a sample of the mantissas or, under the slow mark, on all of them."""

import numpy as np
import pytest

from warpsmith_arch.function_tables import COEFFICIENT_BITS, COEFFICIENTS
from warpsmith_arch.isa.special_ops import Function
from warpsmith_model.jit import entry
from warpsmith_model.vector.special import functions


def _sine(turns):
    """Reduced exactly first, so that float64 is accurate near every zero."""
    halves = np.rint(2 * turns)
    return np.sin(2 * np.pi * (turns - halves / 2)) * (1 - 2 * (halves % 2))


# The exact function, its largest error in units of the last place, and the signs and exponents to try.
_CASES = {
    Function.RECIPROCAL: (np.reciprocal, 1, (1,), (0, 125, -126)),
    Function.RECIPROCAL_ROOT: (lambda x: 1 / np.sqrt(x), 1, (1,), (0, 1, -126, 127)),
    Function.ROOT: (np.sqrt, 1, (1,), (0, 1, -126, 127)),
    Function.EXP2: (np.exp2, 1, (1, -1), (-26, -24, -12, -8, -4, -3, -2, -1, 0, 1, 5)),
    Function.LOG2: (np.log2, 1, (1,), (-126, -3, -2, -1, 0, 1, 2, 127)),
    Function.SINE: (_sine, 1.5, (1,), (-126, -30, -12, -6, -5, -4, -3, -2, -1, 0, 5, 6, 12, 22, 23, 40)),
    Function.COSINE: (
        lambda x: _sine(0.25 - x % 1),
        1.5,
        (1,),
        (-30, -12, -6, -5, -4, -3, -2, -1, 0, 6, 22, 40),
    ),
}


@entry
def _apply(function, arguments, results):
    for n in range(len(arguments)):
        results[n] = functions.compute(function, np.int64(arguments[n]), 0)


def _computed(function, arguments):
    arguments = np.asarray(arguments, np.float32)
    results = np.empty_like(arguments)
    _apply(int(function), arguments.view(np.uint32), results.view(np.uint32))
    return results


def _error(function, arguments):
    exact = _CASES[function][0](arguments.astype(np.float64))
    unit = np.ldexp(1.0, np.frexp(np.maximum(abs(exact), 2.0**-126))[1] - 24)
    return np.max(abs(_computed(function, arguments) - exact) / unit)


@pytest.mark.parametrize("stride", [251, pytest.param(1, marks=pytest.mark.slow)], ids=["sample", "all"])
@pytest.mark.parametrize("function", Function, ids=lambda function: function.name.lower())
def test_a_function_is_within_its_bound(function, stride):
    _, bound, signs, exponents = _CASES[function]
    mantissas = 1 + np.arange(0, 1 << 23, stride, dtype=np.float32) / np.float32(1 << 23)
    worst = max(_error(function, np.ldexp(sign * mantissas, e)) for sign in signs for e in exponents)
    print(f"{function.name}: at most {worst:.3f} ULP")
    assert worst < bound


@pytest.mark.parametrize("stride", [255, pytest.param(1, marks=pytest.mark.slow)], ids=["sample", "all"])
def test_one_newton_step_rounds_every_reciprocal_correctly(stride):
    """The last step of an IEEE division relies on it. Reciprocals are in units of their last place."""
    mantissas = np.arange(1 << 23, 1 << 24)[::-stride]
    estimate = (_computed(Function.RECIPROCAL, mantissas) * 2.0**47).astype(np.int64)
    correction = np.rint((2**47 - mantissas * estimate) * estimate / 2**47)
    np.testing.assert_array_equal(estimate + correction, (2**48 // mantissas + 1) // 2)


def test_results_that_fit_are_exact():
    whole, exponents = np.arange(1, 4096), np.arange(-126, 128)
    powers, quarters = 2.0**exponents, np.arange(-9, 10)
    for function, arguments, results in (
        (Function.RECIPROCAL, powers[:-1], 1 / powers[:-1]),
        (Function.RECIPROCAL_ROOT, powers[::2], powers[::2] ** -0.5),
        (Function.ROOT, whole**2, whole),
        (Function.EXP2, exponents, powers),
        (Function.LOG2, powers, exponents),
        (Function.SINE, quarters / 4, np.choose(quarters % 4, [0, 1, 0, -1])),
        (Function.COSINE, quarters / 4, np.choose(quarters % 4, [1, 0, -1, 0])),
    ):
        np.testing.assert_array_equal(_computed(function, arguments), results, function.name)


@pytest.mark.parametrize("function", [Function.SINE, Function.COSINE])
def test_sines_never_pass_one(function):
    near = np.linspace(-1e-3, 1e-3, 100_001)
    assert _computed(function, np.concatenate([near, near + 0.25])).max() == 1


def test_the_coefficients_fit_their_fields():
    lowest = np.array([0] + [-(1 << bits - 1) for bits in COEFFICIENT_BITS[1:]])
    assert ((COEFFICIENTS - lowest) >> COEFFICIENT_BITS == 0).all()
