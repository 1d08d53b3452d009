"""Counts the set bits of a value."""

from amaranth import Cat, Const, Value


def count_ones(bits: Value) -> Value:
    """Full adders turn three bits of one weight into one, and a carry of the next weight."""
    column, count = list(bits), []
    for _ in range(len(bits).bit_length()):
        carries = []
        while len(column) > 1:
            a, b, c = [*column[:3], Const(0)][:3]
            column = [*column[3:], a ^ b ^ c]
            carries.append(a & b | c & (a | b))
        count.append(column[0])
        column = carries
    return Cat(count)
