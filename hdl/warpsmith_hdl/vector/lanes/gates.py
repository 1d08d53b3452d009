"""Small pieces of logic, written so that they map to few LUTs."""

from amaranth import Cat, Const, Mux, Value


def below(x: Value, y: Value) -> Value:
    """x < y for a few unsigned bits, in plain logic: a carry chain would be larger and slower."""
    result = Const(0)
    for x_bit, y_bit in zip(x, y, strict=True):
        result = Mux(x_bit ^ y_bit, y_bit, result)
    return result


def above(value: Value, bound: int) -> Value:
    """The same against a constant."""
    result = Const(0)
    for n, bit in enumerate(value):
        result = bit & result if bound >> n & 1 else bit | result
    return result


def spread(bit: Value, width: int) -> Value:
    """`bit.replicate(width)`, in a form that Verilator computes a word at a time."""
    return Mux(bit, (1 << width) - 1, 0)


def inverted_if(invert: Value, bits: Value) -> Value:
    return bits ^ spread(invert, len(bits))


def differs(bits: Value, sign: Value) -> Value:
    """Whether any of the bits is not a copy of the sign."""
    return inverted_if(sign, bits).any()


def leading_zeros(bits: Value) -> Value:
    """Of a power of two of bits. The last bit counts as a one."""
    if len(bits) == 2:
        return ~bits[1]
    low, high = bits[: len(bits) // 2], bits[len(bits) // 2 :]
    return Cat(Mux(high.any(), leading_zeros(high), leading_zeros(low)), ~high.any())
