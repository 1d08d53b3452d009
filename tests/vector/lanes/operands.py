"""Operands that reach the corners of the lanes' arithmetic."""

import numpy as np

SIGN = 0x8000_0000
_MAGNITUDES = [
    *(0, 1, 2, 3, 0x40_0000, 0x7F_FFFF),  # zero and denormals
    *(0x80_0000, 0x80_0001, 0xFF_FFFF, 0x100_0000),  # the smallest normals
    *(0x1F80_0000, 0x3380_0000, 0x3380_0001, 0x3F00_0000, 0x3F7F_FFFF),  # 2**-64, 2**-24, and just under 1
    *(0x3F80_0000, 0x3F80_0001, 0x3F80_0004, 0x3F80_0800, 0x3FFF_FFFF, 0x4100_0001, 0x1780_0000),
    *(0x5F80_0000, 0x7300_0000, 0x7F00_0000, 0x7F7F_FFFF),  # 2**64, half the last unit, and the largest
    *(0x7F80_0000, 0x7F80_0001, 0x7FC0_0000, 0x7FE5_4321),  # infinity and NaNs
]
FLOAT_CORNERS = np.array([m | sign for m in _MAGNITUDES for sign in (0, SIGN)], np.uint32)
_EDGES = [(1 << bit) + step for bit in (0, 4, 5, 6, 16, 17, 23, 24, 31) for step in (-1, 0, 1)]
INTEGER_CORNERS = np.array(_EDGES + [-edge for edge in _EDGES]).astype(np.uint32)


def corner_triples():
    return np.array(np.meshgrid(*[FLOAT_CORNERS] * 3)).reshape(3, -1)


def _words(rng, shape):
    return rng.integers(0, 1 << 32, shape, np.uint32)


def _mix(rng, *choices):
    return np.choose(rng.integers(0, len(choices), choices[0].shape), choices).astype(np.uint32)


def _runs(rng, shape):
    """Long runs of zeros and ones, which make ties and long carries."""
    first, second = (np.uint32(0xFFFF_FFFF) >> rng.integers(0, 32, shape, np.uint32) for _ in range(2))
    return _mix(
        rng, first ^ second, ~(first ^ second), _words(rng, shape) & ~first, _words(rng, shape) & first
    )


def integers(rng, count):
    shape = (3, count)
    values = _mix(rng, _words(rng, shape), _runs(rng, shape), rng.choice(INTEGER_CORNERS, shape))
    values[1] = _mix(rng, values[1], values[1], values[1], values[0])
    return values


def floats(rng, count, *, product=True):
    """Triples whose last member is mostly near the product of the others, or else near the first."""
    shape = (3, count)
    exponents = rng.integers(0, 256, shape)
    exponents[0] = _mix(rng, exponents[0], exponents[0], exponents[0], rng.integers(0, 2, count))
    to_edge = (
        rng.choice([-10, 0, 64, 127, 190, 254], count) + rng.integers(-16, 17, count) + 127 - exponents[0]
    )
    exponents[1] = _mix(rng, exponents[1], to_edge.clip(0, 254))
    level = exponents[0] + exponents[1] - 127 if product else exponents[0]
    near = [(level + rng.integers(-reach, reach + 1, count)).clip(0, 254) for reach in (2, 28, 80)]
    exponents[2] = _mix(rng, exponents[2], *near)
    fractions = _mix(rng, _words(rng, shape), _runs(rng, shape)) & 0x7F_FFFF
    values = (_words(rng, shape) & SIGN) | (exponents.astype(np.uint32) << 23) | fractions

    with np.errstate(all="ignore"):
        a, b, _ = values.view(np.float32)
        cancelling = (-(a * b if product else a)).view(np.uint32) + rng.integers(-2, 3, count)
    values[2] = _mix(rng, *[values[2]] * 5, cancelling)
    values[:2] = np.where(rng.random(count) < (0.5 if product else 0), values[1::-1], values[:2])
    return np.where(rng.random(shape) < 0.04, rng.choice(FLOAT_CORNERS, shape), values)
