"""The patterns of `ds_swizzle_b32`."""

from warpsmith_arch.isa.memory_ops import SWIZZLE_FIELD_BITS, SwizzleMode
from warpsmith_model.jit import jit

_FIELD = (1 << SWIZZLE_FIELD_BITS) - 1


@jit
def swizzle_source(pattern: int, thread: int) -> int:
    """The thread that `thread` reads, both counted within their 32."""
    low = pattern & _FIELD
    middle = pattern >> SWIZZLE_FIELD_BITS & _FIELD
    high = pattern >> 2 * SWIZZLE_FIELD_BITS & _FIELD
    if pattern >= SwizzleMode.FFT:
        mirrored = kept_bits = 0
        for bit in range(SWIZZLE_FIELD_BITS):
            mirrored = mirrored << 1 | thread >> bit & 1
            kept_bits += low >> bit & 1
        return mirrored >> kept_bits | thread & low
    if pattern >= SwizzleMode.ROTATE:
        rotated = thread - middle if high & 1 else thread + middle
        return thread & low | rotated & ~low & _FIELD
    if pattern >= SwizzleMode.QUAD:
        return thread & ~3 | pattern >> 2 * (thread & 3) & 3
    return (thread & low | middle) ^ high
