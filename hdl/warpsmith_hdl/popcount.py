"""Counts the set bits of a value."""

from amaranth import Cat, Const, Value

_LUT_INPUTS = 4


def count_ones(bits: Value) -> Value:
    """A tree of sums, with tables for leaves: a carry chain is wasteful for the shortest sums."""
    width = len(bits).bit_length()
    if len(bits) > _LUT_INPUTS:
        half = len(bits) // 2
        return (count_ones(bits[:half]) + count_ones(bits[half:]))[:width]
    numbers = range(1 << len(bits))
    columns = (sum((n.bit_count() >> place & 1) << n for n in numbers) for place in range(width))
    return Cat(Const(column, len(numbers)).bit_select(bits, 1) for column in columns)
