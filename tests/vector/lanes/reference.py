"""What each instruction means for one thread, by its name. It shares nothing with the model or the RTL.

MPFR does the rounding. Floating-point operands and results are bit patterns.
"""

import math
import operator
import struct
from dataclasses import dataclass

import gmpy2

SINGLE = gmpy2.ieee(32)
EXACT = gmpy2.context(precision=1000)
SIGN, QUIET, INVALID, WORD = 0x8000_0000, 0x40_0000, 0xFFC0_0000, 0xFFFF_FFFF


@dataclass(frozen=True)
class Mode:
    negate: int = 0
    absolute: int = 0
    clamp: bool = False
    scale: int = 0
    denormals: int = 3


def value(bits):
    return struct.unpack("f", struct.pack("I", bits))[0]


def pattern(number):
    return struct.unpack("I", struct.pack("f", float(number)))[0]


def signed(number, width=32):
    number %= 1 << width
    return number - (number >> (width - 1) << width)


def _is_nan(bits):
    return math.isnan(value(bits))


def _flushed(bits):
    return bits & SIGN if abs(value(bits)) < 2.0**-126 else bits


def _extreme(pick, x, y):
    for bits in (x, y):
        if _is_nan(bits) and not bits & QUIET:
            return bits
    if _is_nan(x) or _is_nan(y):
        return x if _is_nan(y) else y
    return pick(x, y, key=lambda bits: (value(bits), not bits & SIGN))


def _formula(name, s):
    """The operands that count, and the exact function of their values."""
    if "dx9" in name and (value(s[0]) == 0 or value(s[1]) == 0):
        return s[2:] or [0], EXACT.plus
    if name in ("min_f32", "max_f32"):
        return [_extreme(min if name == "min_f32" else max, *s)], EXACT.plus
    if name == "sub_f32":
        return [s[0], s[1] ^ SIGN], EXACT.add
    if name == "subrev_f32":
        return [s[0] ^ SIGN, s[1]], EXACT.add
    return s, EXACT.add if name == "add_f32" else EXACT.mul if name.startswith("mul") else EXACT.fma


def _float_arithmetic(name, s, flag, mode):
    scaled = mode.scale and not mode.denormals & 2
    if scaled or not mode.denormals & 1:
        s = [_flushed(bits) for bits in s]
    factor = (1, 2, 4, 0.5)[mode.scale] if scaled else 1
    if name == "div_fmas_f32" and flag:
        factor *= 2.0**64 if abs(value(s[2])) >= 2 else 2.0**-64
    operands, function = _formula(name, s)
    if nans := [bits for bits in operands if _is_nan(bits)]:
        result = nans[0] | QUIET
    else:
        rounded = SINGLE.mul(function(*map(value, operands)), float(factor))
        result = INVALID if gmpy2.is_nan(rounded) else pattern(rounded)
    if not mode.denormals & 2:
        result = _flushed(result)
    if scaled and result == SIGN:
        result = 0
    if mode.clamp:
        result = pattern(min(value(result), 1)) if value(result) > 0 else 0
    return result


def _class(bits):
    number = value(bits)
    if math.isnan(number):
        return 1 if bits & QUIET else 0
    size = sum((abs(number) > 0, abs(number) >= 2.0**-126, math.isinf(number)))
    return 5 - size if bits & SIGN else 6 + size


_CONDITIONS = {
    **{name: getattr(operator, name) for name in ("lt", "eq", "le", "gt", "ge", "ne")},
    "f": lambda x, y: False,
    "t": lambda x, y: True,
    "lg": lambda x, y: x < y or x > y,
    "o": lambda x, y: x == x and y == y,
    "u": lambda x, y: x != x or y != y,
}


def _comparison(name, s, mode):
    _, condition, kind = name.split("_")
    if condition == "class":
        return s[1] >> _class(s[0]) & 1
    if kind == "f32":
        s = [value(bits if mode.denormals & 1 else _flushed(bits)) for bits in s]
    elif kind[0] == "i":
        s = [signed(number, int(kind[1:])) for number in s]
    return _CONDITIONS[condition](*s) if condition in _CONDITIONS else not _CONDITIONS[condition[1:]](*s)


# Exact results, before they are cut or clamped to the destination. A mask source is 0 or 1.
INTEGER = {
    "mov_b32": lambda x: x,
    "not_b32": lambda x: ~x,
    "cndmask_b32": lambda x, y, mask: y if mask else x,
    "and_b32": operator.and_,
    "or_b32": operator.or_,
    "xor_b32": operator.xor,
    "xnor_b32": lambda x, y: ~(x ^ y),
    "and_or_b32": lambda x, y, z: x & y | z,
    "or3_b32": lambda x, y, z: x | y | z,
    "xad_u32": lambda x, y, z: (x ^ y) + z,
    "add3_u32": lambda x, y, z: x + y + z,
    "min_u32": min,
    "max_u32": max,
    "min_i32": lambda x, y: min(x, y, key=signed),
    "max_i32": lambda x, y: max(x, y, key=signed),
    "add_nc_u32": operator.add,
    "sub_nc_u32": operator.sub,
    "subrev_nc_u32": lambda x, y: y - x,
    "add_nc_i32": lambda x, y: signed(x) + signed(y),
    "sub_nc_i32": lambda x, y: signed(x) - signed(y),
    "add_co_u32": operator.add,
    "sub_co_u32": operator.sub,
    "subrev_co_u32": lambda x, y: y - x,
    "add_co_ci_u32": lambda x, y, carry: x + y + carry,
    "sub_co_ci_u32": lambda x, y, borrow: x - y - borrow,
    "subrev_co_ci_u32": lambda x, y, borrow: y - x - borrow,
    "mul_lo_u32": operator.mul,
    "mul_hi_u32": lambda x, y: x * y >> 32,
    "mul_hi_i32": lambda x, y: signed(x) * signed(y) >> 32,
    "mul_u32_u24": lambda x, y: (x % 2**24) * (y % 2**24),
    "mul_i32_i24": lambda x, y: signed(x, 24) * signed(y, 24),
    "mul_hi_u32_u24": lambda x, y: (x % 2**24) * (y % 2**24) >> 32,
    "mul_hi_i32_i24": lambda x, y: signed(x, 24) * signed(y, 24) >> 32,
    "mad_u32_u24": lambda x, y, z: (x % 2**24) * (y % 2**24) + z,
    "mad_i32_i24": lambda x, y, z: signed(x, 24) * signed(y, 24) + signed(z),
    "mad_u64_u32": lambda x, y, z: x * y + z,
    "mad_i64_i32": lambda x, y, z: signed(x) * signed(y) + signed(z, 64),
    "lshlrev_b32": lambda n, x: x << n % 32,
    "lshrrev_b32": lambda n, x: x >> n % 32,
    "ashrrev_i32": lambda n, x: signed(x) >> n % 32,
    "lshlrev_b64": lambda n, x: x << n % 64,
    "lshrrev_b64": lambda n, x: x >> n % 64,
    "ashrrev_i64": lambda n, x: signed(x, 64) >> n % 64,
    "alignbit_b32": lambda high, low, n: (high << 32 | low) >> n % 32,
    "lshl_add_u32": lambda x, n, y: (x << n % 32) + y,
    "add_lshl_u32": lambda x, y, n: (x + y) << n % 32,
    "lshl_or_b32": lambda x, n, y: x << n % 32 | y,
    "bfe_u32": lambda x, first, width: (x >> first % 32) % 2 ** (width % 32),
}
_CLAMPED = (
    "add_nc",
    "sub_nc",
    "subrev_nc",
    "add_co",
    "sub_co",
    "subrev_co",
    "mul_u32",
    "mul_i32",
    "mad_u32",
    "mad_i32",
)


def evaluate(name, sources, flag, mode):
    """The vector result and the mask result, or None for each. `flag` is the thread's bit of VCC."""
    name = name.removeprefix("v_")
    s = [
        (bits & ~SIGN if mode.absolute >> n & 1 else bits) ^ (SIGN if mode.negate >> n & 1 else 0)
        for n, bits in enumerate(sources)
    ]
    if name.startswith("cmp"):
        return None, int(_comparison(name, s, mode))
    if name not in INTEGER:
        return _float_arithmetic(name, s, flag, mode), None
    exact = INTEGER[name](*s)
    width = 64 if "64" in name else 32
    carry = exact >> width & 1 if "_co_" in name or name in ("mad_u64_u32", "mad_i64_i32") else None
    if mode.clamp and name.startswith(_CLAMPED):
        low, high = (-(2**31), 2**31 - 1) if "i32" in name else (0, WORD)
        exact = min(max(exact, low), high)
    return exact % 2**width, carry
