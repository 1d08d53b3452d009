"""The integer, conversion and shuffle built-ins on the model, against Python's exact integers."""

import math

import numpy as np
import pytest

from tests.compiler.maths_reference import CORNERS, floats
from tests.compiler.scalar_types import INTEGERS, integers

ROUNDINGS = {"": math.trunc, "_rtz": math.trunc, "_rte": round, "_rtp": math.ceil, "_rtn": math.floor}


def assert_wrapped_equal(results, expected):
    for text, result in results.items():
        wrapped = (np.asarray(expected[text], object) % 2 ** (8 * result.itemsize)).astype(
            f"u{result.itemsize}"
        )
        np.testing.assert_array_equal(result.view(wrapped.dtype).ravel(), wrapped.ravel(), text)


def each(function, values):
    return np.vectorize(function, otypes=[object])(values)


@pytest.mark.parametrize(
    ("name", "width"),
    [*((name, 1) for name in INTEGERS), ("uchar", 4), ("short", 3), ("int", 2)],
)
def test_integer_functions(evaluate, name, width):
    arrays = integers(np.random.default_rng(width), INTEGERS[name], (3, 128, width))
    x, y, z = arrays.astype(object)
    info = np.iinfo(arrays.dtype)
    bits, pattern, turn = info.bits, x % 2**info.bits, y % info.bits
    same = f"as_{name}{width if width > 1 else ''}"
    expected = {
        f"{same}(abs(x))": abs(x),
        f"{same}(abs_diff(x, y))": abs(x - y),
        "add_sat(x, y)": np.clip(x + y, info.min, info.max),
        "sub_sat(x, y)": np.clip(x - y, info.min, info.max),
        "mad_sat(x, y, z)": np.clip(x * y + z, info.min, info.max),
        "hadd(x, y)": (x + y) >> 1,
        "rhadd(x, y)": (x + y + 1) >> 1,
        "mul_hi(x, y)": x * y >> bits,
        "mad_hi(x, y, z)": (x * y >> bits) + z,
        "min(x, y)": np.minimum(x, y),
        f"max(x, ({name})7)": np.maximum(x, 7),
        f"clamp(x, ({name})2, ({name})99)": np.clip(x, 2, 99),
        "clz(x)": bits - each(int.bit_length, pattern),
        "popcount(x)": each(int.bit_count, pattern),
        "rotate(x, y)": pattern << turn | pattern >> (bits - turn),
        "bitselect(x, y, z)": x & ~z | y & z,
        "select(x, y, z)": np.where(z >> (bits - 1) if width > 1 else z, y, x),
    }
    if bits == 32:
        expected["mad24(x >> 8, y >> 8, z)"] = (x >> 8) * (y >> 8) + z
    if info.min:
        expected[f"({same[3:]})(any(x) + 2 * all(x))"] = np.repeat((x < 0).any(1) + 2 * (x < 0).all(1), width)
    assert_wrapped_equal(
        evaluate(expected, arrays.dtype, width=width, x=arrays[0], y=arrays[1], z=arrays[2]), expected
    )


@pytest.mark.parametrize("name", INTEGERS)
def test_conversions_to_integers(evaluate, name):
    rng, info = np.random.default_rng(0), np.iinfo(INTEGERS[name])
    ends = np.array([info.min, info.max], "f4")
    real = np.concatenate([floats(rng, 12), CORNERS, ends, ends + 0.5, np.nextafter(ends, np.float32(0))])
    arrays = {f"a_{source}": integers(rng, code, len(real)) for source, code in INTEGERS.items()}
    expected = {}
    for variable, values in arrays.items():
        expected[f"convert_{name}({variable})"] = values.astype(object)
        expected[f"convert_{name}_sat({variable})"] = np.clip(values.astype(object), info.min, info.max)
    for suffix, rounding in ROUNDINGS.items():
        whole = each(rounding, np.nan_to_num(real))
        expected[f"convert_{name}_sat{suffix}(real)"] = np.clip(whole, info.min, info.max)
        expected[f"convert_{name}3{suffix}((float3)(0, 0, real >= 0 && real < 100 ? real : 0)).z"] = np.where(
            (real >= 0) & (real < 100), whole, 0
        )
    assert_wrapped_equal(evaluate(expected, INTEGERS[name], real=real, **arrays), expected)


def test_conversions_to_float_round_as_asked(evaluate):
    rng = np.random.default_rng(1)
    arrays = {f"a_{name}": integers(rng, code, 128) for name, code in INTEGERS.items()}
    expected = {}
    for variable, values in arrays.items():
        nearest, exact = values.astype("f4"), values.astype(object)
        up = np.where(each(int, nearest) < exact, np.nextafter(nearest, np.float32("inf")), nearest)
        down = np.where(each(int, nearest) > exact, np.nextafter(nearest, np.float32("-inf")), nearest)
        modes = {
            "": nearest,
            "_rte": nearest,
            "_rtp": up,
            "_rtn": down,
            "_rtz": np.where(values > 0, down, up),
        }
        expected |= {f"convert_float{mode}({variable})": value for mode, value in modes.items()}
    for text, result in evaluate(expected, "f4", **arrays).items():
        np.testing.assert_array_equal(result, expected[text], text)


def test_shuffles_and_upsample(evaluate):
    rng = np.random.default_rng(2)
    x, y = integers(rng, "i2", (2, 64, 4))
    mask = integers(rng, "u2", (64, 8))
    expected = {
        "convert_int8(shuffle(x, mask))": np.take_along_axis(x, mask % 4, axis=1),
        "convert_int8(shuffle2(x, y, mask))": np.take_along_axis(np.hstack([x, y]), mask % 8, axis=1),
        "upsample((short8)(x, y), mask)": np.hstack([x, y]).astype(int) << 16 | mask,
    }
    assert_wrapped_equal(evaluate(expected, "i4", width=8, x=x, y=y, mask=mask), expected)


@pytest.mark.parametrize("optimization", [0, 2])
def test_narrow_vectors_need_no_packed_or_dot_instruction(evaluate, optimization):
    x, y = integers(np.random.default_rng(3), "u1", (2, 64, 4))
    prelude = "uchar4 a = ((global uchar4 *)all_x)[i], b = ((global uchar4 *)all_y)[i];"
    products = x.astype(int) * y
    expected = {
        "a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w": products.sum(axis=1),
        "as_int(convert_ushort2(a.lo) * convert_ushort2(b.lo))": products[:, 1] << 16 | products[:, 0],
    }
    assert_wrapped_equal(
        evaluate(expected, "i4", prelude=prelude, optimization=optimization, x=x, y=y), expected
    )
