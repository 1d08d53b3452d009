"""Compiled divisions refine the special unit's reciprocal in the lanes, and must come out exact."""

from pathlib import Path

import numpy as np
import pytest

import warpsmith
from tests.vector.lanes import operands

_GROUP = 256
_SIZES = pytest.mark.parametrize("count", [8_000, pytest.param(1_000_000, marks=pytest.mark.slow)])


@pytest.fixture(scope="module")
def program():
    return warpsmith.Device().compile(Path(__file__).with_name("division.hip"))


def _run(kernel, pairs):
    n, d = (np.resize(side, -(-len(side) // _GROUP) * _GROUP) for side in pairs)
    first, second = np.zeros_like(n), np.zeros_like(n)
    kernel.launch(first, second, n, d, global_size=len(n), local_size=_GROUP)
    return n, d, first, second


def _float_pairs(rng, count):
    """Corners, then numbers on each side of every threshold of the scaling, then denormal ties."""
    corners = np.array(np.meshgrid(*[operands.FLOAT_CORNERS] * 2)).reshape(2, -1)
    anything = operands.floats(rng, count)[:2].astype(np.uint32)
    below = np.where(
        rng.random(count) < 0.5, rng.integers(0, 255, count), rng.choice([0, 1, 104, 127, 253], count)
    )
    below += rng.integers(-2, 3, count)
    apart = rng.choice([-150, -140, -126, -104, 0, 96, 127], count) + rng.integers(-4, 5, count)
    exponents = np.array([below + apart, below]).clip(0, 254).astype(np.uint32)
    thresholds = anything & 0x807F_FFFF | exponents << 23

    odd, factor = (2 * rng.integers(0, 1 << rng.integers(1, 11, count)) + 1.0 for _ in range(2))
    divisors = np.ldexp(factor, rng.integers(1, 116, count))
    ties = np.array([np.ldexp(odd * divisors, -150), divisors], np.float32).view(np.uint32)
    return np.concatenate([corners, anything, thresholds, ties], axis=1).view(np.float32)


def _bits(numbers):
    return np.where(np.isnan(numbers), np.float32("nan"), numbers).view(np.uint32)


@_SIZES
def test_float_division_and_square_root_are_correctly_rounded(program, count):
    n, d, quotient, root = _run(program["divide_floats"], _float_pairs(np.random.default_rng(1), count // 3))
    with np.errstate(all="ignore"):
        wrong = (_bits(quotient) != _bits(n / d)) | (_bits(root) != _bits(np.sqrt(n)))
    assert not wrong.any(), [
        (float(x).hex(), float(y).hex()) for x, y in zip(n[wrong][:9], d[wrong], strict=False)
    ]


@_SIZES
@pytest.mark.parametrize("kind", [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")])
def test_integer_division_is_exact(program, kind, count):
    rng, count = np.random.default_rng(2), count // 4
    low, high = (operands.integers(rng, count)[:2].astype(np.uint64) for _ in range(2))
    wide = (high << 32 | low).view(np.int64) >> rng.integers(0, 64, (2, count))
    corners = np.array(np.meshgrid(*[operands.INTEGER_CORNERS.view(np.int32)] * 2)).reshape(2, -1)
    n, d = np.concatenate([corners, low.view(np.int64), wide], axis=1).astype(kind)
    defined = (d != 0) & ((n != np.iinfo(kind).min) | (d.astype(np.int64) != -1) | (n == 0))
    n, d = n[defined], d[defined]
    # Exact multiples and their neighbours are where an estimate of the quotient goes wrong.
    near = n - np.fmod(n, d)
    near -= np.sign(near) * rng.integers(0, 2, len(n)).astype(kind)
    n, d, quotient, rest = _run(program[f"divide_{kind}"], (np.where(rng.random(len(n)) < 0.5, n, near), d))
    np.testing.assert_array_equal(rest, np.fmod(n, d))
    np.testing.assert_array_equal(quotient, (n - np.fmod(n, d)) // d)
