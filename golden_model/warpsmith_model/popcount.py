"""Counts the set bits of a value."""

from warpsmith_model.jit import jit


@jit
def count_ones(bits: int) -> int:
    """Of all 64 bits. Neighbouring fields are added, doubling in width each time."""
    pairs = (bits & 0x5555_5555_5555_5555, bits >> 1 & 0x5555_5555_5555_5555)
    bits = pairs[0] ^ pairs[1] | (pairs[0] & pairs[1]) << 1
    bits = (bits & 0x3333_3333_3333_3333) + (bits >> 2 & 0x3333_3333_3333_3333)
    bits = bits + (bits >> 4) & 0x0F0F_0F0F_0F0F_0F0F
    bits += bits >> 8
    bits += bits >> 16
    return bits + (bits >> 32) & 0x7F
