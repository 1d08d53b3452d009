"""Comparisons, and the minimum, maximum and median."""

from warpsmith_arch.fp32 import QUIET, SIGN
from warpsmith_arch.isa.special_ops import SIGNED, Order
from warpsmith_arch.isa.vector_ops import Relation
from warpsmith_model import floats
from warpsmith_model.jit import jit


@jit
def compare(variant: int, a: int, b: int) -> bool:
    if variant & SIGNED:
        a, b = a ^ SIGN, b ^ SIGN
    relation = Relation.LESS if a < b else Relation.EQUAL if a == b else Relation.GREATER
    return variant >> relation.value & 1 != 0


@jit
def of_integers(order: int, a: int, b: int, c: int) -> int:
    if order == Order.MEDIAN:
        return max(min(a, b), min(max(a, b), c))
    first = max(a, b) if order & 1 else min(a, b)
    return max(first, c) if order & 2 else min(first, c)


@jit
def of_floats(order: int, a: int, b: int, c: int) -> int:
    """The median of three with a NaN among them is their minimum."""
    if order == Order.MEDIAN and not (floats.is_nan(a) or floats.is_nan(b) or floats.is_nan(c)):
        return _extreme(_extreme(a, b, 0), _extreme(_extreme(a, b, 1), c, 0), 1)
    return _extreme(_extreme(a, b, order & 1), c, order & 2)


@jit
def _extreme(x: int, y: int, larger: int) -> int:
    """A signalling NaN beats a number, and a number beats a quiet NaN."""
    if floats.is_signalling(x):
        return x | QUIET
    if floats.is_nan(y):
        return y | QUIET if floats.is_signalling(y) else x
    if floats.is_nan(x):
        return y
    return y if (floats.order(x) < floats.order(y)) == (larger != 0) else x
