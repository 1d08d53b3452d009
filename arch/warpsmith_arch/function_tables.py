"""The cubic polynomials from which the special unit computes its functions.

Each table holds one curve over an argument from 0 to 1, in equal segments. A segment's polynomial is in the
offset from its middle, counted from -1 to 1. Every curve stays near the range from 1 to 2, so that an error
in fixed point is also a relative error.
"""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
import numpy.typing as npt

from warpsmith_arch.record import Ints

Reals = npt.NDArray[np.float64]

SEGMENT_BITS = 6
OFFSET_BITS = 18
ARGUMENT_BITS = SEGMENT_BITS + OFFSET_BITS
# Bits after the point: of the sums in Horner's rule, and of a curve's value.
SUM_POINT = 29
VALUE_POINT = 28
# Of each coefficient, the constant first. Together they fill two block RAMs of 36 bits.
COEFFICIENT_BITS = (28, 21, 15, 8)
COEFFICIENT_POINTS = (27, 26, 27, 27)


class Table(IntEnum):
    """A root's table for odd exponents follows the one for even exponents."""

    RECIPROCAL_ROOT = 0
    RECIPROCAL_ROOT_ODD = 1
    ROOT = 2
    ROOT_ODD = 3
    RECIPROCAL = 4
    EXP2 = 5
    LOG2 = 6
    SINE = 7


def _logarithm_ratio(argument: Reals) -> Reals:
    """log2(m) / t, for t from -1/2 to 1/2. The mantissa m is 1 + t, or 1 + t / 2 if t is negative."""
    t = np.where(argument < 0.5, argument, argument - 1)
    return np.log1p(np.where(t < 0, t / 2, t)) / np.log(2) / t


# An argument that was truncated or complemented stands for the middle of its last place.
_HALF_PLACE = 0.5 / 2**ARGUMENT_BITS
# The logarithm and the sine are divided by their argument, to stay accurate where they come near zero.
_CURVES: dict[Table, Callable[[Reals], Reals]] = {
    Table.RECIPROCAL_ROOT: lambda x: 2 / np.sqrt(1 + x),
    Table.RECIPROCAL_ROOT_ODD: lambda x: 2 / np.sqrt(2 + 2 * x),
    Table.ROOT: lambda x: np.sqrt(1 + x),
    Table.ROOT_ODD: lambda x: np.sqrt(2 + 2 * x),
    Table.RECIPROCAL: lambda x: 2 / (1 + x),
    Table.EXP2: lambda x: np.exp2(x + _HALF_PLACE),
    Table.LOG2: _logarithm_ratio,
    Table.SINE: lambda x: np.pi / 2 * np.sinc((x + _HALF_PLACE) / 2),
}

_NODES = 16
# On average, what truncating the last product and then the value takes away.
_TRUNCATION = 2.0**-SUM_POINT


def _fit(curve: Callable[[Reals], Reals]) -> Ints:
    """Rounds one coefficient at a time, the highest first, so that the lower ones make up for its error."""
    offsets = np.polynomial.chebyshev.chebpts1(_NODES)[:, np.newaxis]
    segments = np.arange(1 << SEGMENT_BITS)
    residue = curve((segments + (offsets + 1) / 2) / len(segments)) + _TRUNCATION
    coefficients = np.zeros((len(segments), len(COEFFICIENT_BITS)), np.int64)
    for degree, point in reversed(list(enumerate(COEFFICIENT_POINTS))):
        exact = np.polynomial.polynomial.polyfit(offsets[:, 0], residue, degree)[degree]
        coefficients[:, degree] = np.rint(exact * 2**point)
        residue -= coefficients[:, degree] / 2**point * offsets**degree
    return coefficients


# Row `table << SEGMENT_BITS | segment`. The constant is unsigned, and the other coefficients are signed.
COEFFICIENTS = np.concatenate([_fit(_CURVES[table]) for table in Table])
# The reciprocal of the largest mantissa lies just above a tie. It is the only one that a division's
# Newton step cannot repair if it is rounded down, so its segment errs upwards.
COEFFICIENTS[(Table.RECIPROCAL + 1 << SEGMENT_BITS) - 1, 0] += 1
