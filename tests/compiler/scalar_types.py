import numpy as np

INTEGERS = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
}
TYPE_NAMES = {np.dtype(code): name for name, code in (INTEGERS | {"float": "f4"}).items()}


def integers(rng, dtype, shape):
    """Random values of every magnitude, with the ends of the range among them."""
    info = np.iinfo(dtype)
    values = rng.integers(info.min, info.max, shape, dtype, endpoint=True)
    shifted = values >> rng.integers(info.bits, size=shape).astype(dtype)
    ends = rng.choice(np.array([info.min, info.min + 1, 0, 1, info.max - 1, info.max], dtype), shape)
    return np.choose(rng.integers(3, size=shape), [values, shifted, ends])
