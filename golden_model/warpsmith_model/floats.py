"""Exact FP32 arithmetic on bit patterns, which are integers from 0 to 2**32 - 1.

No infinity or NaN goes through the host's arithmetic, so every host gives the same bits and none warns.
"""

from typing import Any

import numpy as np

from warpsmith_arch.fp32 import INFINITY, INVALID, MAGNITUDE, ONE, QUIET, SIGN, SMALLEST_NORMAL
from warpsmith_model.jit import jit

# Half-way between the largest FP32 number and 2**128.
_OVERFLOW = 2.0**128 - 2.0**103


@jit
def widen(word: Any) -> int:
    """An array's element as the 64-bit integer that the model computes with, compiled or not."""
    return np.int64(word)  # type: ignore[return-value]


@jit
def is_nan(bits: int) -> bool:
    return bits & MAGNITUDE > INFINITY


@jit
def is_signalling(bits: int) -> bool:
    return is_nan(bits) and bits & QUIET == 0


@jit
def is_infinite(bits: int) -> bool:
    return bits & MAGNITUDE == INFINITY


@jit
def is_zero(bits: int) -> bool:
    return bits & MAGNITUDE == 0


@jit
def flush(bits: int) -> int:
    """A denormal becomes the zero of its sign."""
    return bits & SIGN if bits & MAGNITUDE < SMALLEST_NORMAL else bits


@jit
def modify(bits: int, absolute: int, negate: int) -> int:
    """VOP3's input modifiers, each taken from bit 0 of its argument."""
    return (bits & ~((absolute & 1) * SIGN)) ^ ((negate & 1) * SIGN)


@jit
def clamp(bits: int) -> int:
    """To the range from +0 to 1. A NaN becomes +0."""
    return 0 if bits > INFINITY else min(bits, ONE)


@jit
def order(bits: int) -> int:
    """An integer that sorts as the number does, with -0 just below +0."""
    return ~(bits & MAGNITUDE) if bits & SIGN else bits


@jit
def to_double(bits: int) -> float:
    """The value of a finite number."""
    return np.float64(np.uint32(bits).view(np.float32))


@jit
def from_double(value: float) -> int:
    """The nearest number, with ties to even, gradual underflow and overflow to infinity."""
    rounded = np.float32(value if abs(value) < _OVERFLOW else np.copysign(np.inf, value))
    return widen(np.float32(rounded).view(np.uint32))


@jit
def sum_to_odd(x: float, y: float) -> float:
    """x + y, with the last bit set if it is inexact. Rounding that to FP32 is as good as one rounding."""
    total = x + y
    y_part = total - x
    error = (x - (total - y_part)) + (y - y_part)
    bits = np.float64(total).view(np.int64)
    rounded_outwards = error * total < 0
    return np.int64((bits - np.int64(rounded_outwards)) | np.int64(error != 0)).view(np.float64)


@jit
def finite_fma(a: int, b: int, c: int, factor: float) -> int:
    """(a * b + c) * factor with one rounding, for finite operands and a power of two as the factor."""
    return from_double(sum_to_odd(to_double(a) * to_double(b), to_double(c)) * factor)


@jit
def fma(a: int, b: int, c: int, factor: float) -> int:
    """As `finite_fma`, for any operands. The first NaN among them is the result, made quiet."""
    if is_nan(a):
        return a | QUIET
    if is_nan(b):
        return b | QUIET
    if is_nan(c):
        return c | QUIET
    if is_infinite(a) or is_infinite(b):
        product = ((a ^ b) & SIGN) | INFINITY
        return INVALID if is_zero(a) or is_zero(b) or c == product ^ SIGN else product
    return c if is_infinite(c) else finite_fma(a, b, c, factor)
