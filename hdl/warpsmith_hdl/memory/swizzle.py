"""The patterns of `ds_swizzle_b32`."""

from amaranth import Cat, Module, Mux, Signal, Value

from warpsmith_arch.isa.memory_ops import SWIZZLE_FIELD_BITS, SwizzleMode


def swizzle_source(m: Module, pattern: Value, thread: Value) -> Value:
    """The thread that `thread` reads, both counted within their 32."""
    low, middle, high = (pattern.word_select(field, SWIZZLE_FIELD_BITS) for field in range(3))
    source = Signal(SWIZZLE_FIELD_BITS, name="swizzle_source")
    with m.If(_has(pattern, SwizzleMode.FFT)):
        m.d.comb += source.eq(thread[::-1] >> sum(low) | thread & low)
    with m.Elif(_has(pattern, SwizzleMode.ROTATE)):
        m.d.comb += source.eq(thread & low | Mux(high[0], thread - middle, thread + middle) & ~low)
    with m.Elif(_has(pattern, SwizzleMode.QUAD)):
        m.d.comb += source.eq(Cat(pattern.word_select(thread[:2], 2), thread[2:]))
    with m.Else():
        m.d.comb += source.eq((thread & low | middle) ^ high)
    return source


def _has(pattern: Value, mode: SwizzleMode) -> Value:
    return pattern & int(mode) == int(mode)
