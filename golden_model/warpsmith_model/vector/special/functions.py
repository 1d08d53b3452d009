"""Reciprocals, roots, powers, logarithms and sines: each reduces its argument to that of a table."""

from warpsmith_arch.fp32 import BIAS, FRACTION_BITS, INFINITY, INVALID, QUIET, SIGN, SMALLEST_NORMAL
from warpsmith_arch.function_tables import ARGUMENT_BITS, VALUE_POINT, Table
from warpsmith_arch.isa.special_ops import Function
from warpsmith_model import floats
from warpsmith_model.jit import jit
from warpsmith_model.vector.special.conversions import biased_exponent, nearest, significand
from warpsmith_model.vector.special.integers import extend
from warpsmith_model.vector.special.interpolation import interpolate

_ARGUMENT = (1 << ARGUMENT_BITS) - 1
# Of an argument times a table's value.
_PRODUCT_POINT = ARGUMENT_BITS + VALUE_POINT
# Two to a number with this exponent is out of range.
_HUGE_POWER = 7
# A quarter turn is two to the minus this.
_QUADRANT_BITS = 2
# Bits of a product that a double may have no room for.
_SPARE_BITS = 8


@jit
def compute(function: int, a: int, power: int) -> int:
    """The result times two to the `power`. All but the sine and cosine take denormals for zero."""
    if floats.is_nan(a):
        return a | QUIET
    if function >= Function.SINE:
        return INVALID if floats.is_infinite(a) else _sine(a, function == Function.COSINE, power)
    a = floats.flush(a)
    if function == Function.EXP2:
        return floats.flush(_exp2(a, power))
    sign, argument = a & SIGN, a % SMALLEST_NORMAL << ARGUMENT_BITS - FRACTION_BITS
    if floats.is_zero(a):
        return a if function == Function.ROOT else INFINITY | (SIGN if function == Function.LOG2 else sign)
    if sign and function != Function.RECIPROCAL:
        return INVALID
    if floats.is_infinite(a):
        return a if function == Function.ROOT or function == Function.LOG2 else sign

    exponent = biased_exponent(a) - BIAS
    if function == Function.LOG2:
        return _log2(exponent, argument, power)
    if function == Function.RECIPROCAL:
        table, exponent = Table.RECIPROCAL.value, -1 - exponent
    elif function == Function.ROOT:
        table, exponent = Table.ROOT.value + (exponent & 1), exponent >> 1
    else:
        table, exponent = Table.RECIPROCAL_ROOT.value + (exponent & 1), -1 - (exponent >> 1)
    return sign | floats.flush(_rounded(interpolate(table, argument), exponent - VALUE_POINT + power))


@jit
def _exp2(a: int, power: int) -> int:
    if biased_exponent(a) >= BIAS + _HUGE_POWER:
        return 0 if a & SIGN else INFINITY
    fixed = _fixed(a, ARGUMENT_BITS)
    if a & SIGN:
        fixed = ~fixed
    value = interpolate(Table.EXP2.value, fixed & _ARGUMENT)
    return _rounded(value, (fixed >> ARGUMENT_BITS) - VALUE_POINT + power)


@jit
def _log2(exponent: int, argument: int, power: int) -> int:
    """A mantissa from 1.5 up counts as half as much, so that the logarithm's two parts never cancel."""
    distance = extend(argument, ARGUMENT_BITS)
    whole = exponent + int(distance < 0)
    total = (whole << _PRODUCT_POINT) + distance * interpolate(Table.LOG2.value, argument)
    return (SIGN if total < 0 else 0) | _rounded(abs(total), power - _PRODUCT_POINT)


@jit
def _sine(a: int, cosine: bool, power: int) -> int:
    phase = _fixed(a, ARGUMENT_BITS + _QUADRANT_BITS)
    quadrant, angle = (phase >> ARGUMENT_BITS) + int(cosine), phase & _ARGUMENT
    falling = quadrant & 1
    ratio = interpolate(Table.SINE.value, angle ^ _ARGUMENT if falling else angle)
    sign = 0 if cosine else a & SIGN
    shift = _shift(a, ARGUMENT_BITS + _QUADRANT_BITS)
    if shift < 0 and not cosine:
        # The angle lost bits of a small argument, which the product must have.
        return sign | _rounded(significand(a) * ratio, shift + power - _PRODUCT_POINT)
    if falling:
        angle = _ARGUMENT + 1 - angle
    if angle == 0:
        return 0
    return sign ^ (SIGN if quadrant & 2 else 0) | _rounded(angle * ratio, power - _PRODUCT_POINT)


@jit
def _shift(a: int, point: int) -> int:
    return max(biased_exponent(a), 1) - BIAS - FRACTION_BITS + point


@jit
def _fixed(a: int, point: int) -> int:
    """The magnitude, truncated to `point` bits after the point. Only its low 32 bits count."""
    shift = _shift(a, point)
    return significand(a) << min(shift, 32) if shift >= 0 else significand(a) >> min(-shift, 32)


@jit
def _rounded(magnitude: int, power: int) -> int:
    if magnitude >> _PRODUCT_POINT:
        # Rounding to odd first keeps the conversion to a double exact.
        magnitude = magnitude >> _SPARE_BITS | int(magnitude % (1 << _SPARE_BITS) != 0)
        power += _SPARE_BITS
    return nearest(float(magnitude), power)
