"""Counts the set bits of a value."""

from amaranth import Cat, Module, Value

from warpsmith_hdl.parts import named


def count_ones(m: Module, bits: Value) -> Value:
    """Rows of full adders turn three bits of one weight into one, and a carry of the next weight."""
    column, count = named(m, bits, "counted"), []
    for _ in range(len(bits).bit_length()):
        carries = []
        while len(column) > 1:
            adders = max(len(column) // 3, 1)
            a, b, c = (column[n * adders : (n + 1) * adders] for n in range(3))
            carries.append(a & b | c & (a | b))
            column = named(m, Cat(column[3 * adders :], a ^ b ^ c), "column")
        count.append(column)
        column = named(m, Cat(carries), "carries")
    return Cat(count)
