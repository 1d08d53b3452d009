"""Operations that move bits about, count them or search for them."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import Out

from warpsmith_arch.isa.scalar_ops import FROM_TOP, HIGH_A, HIGH_B, WHOLE_QUADS
from warpsmith_arch.isa.scalar_ops import ScalarOperation as Op
from warpsmith_hdl.parts import named
from warpsmith_hdl.popcount import count_ones
from warpsmith_hdl.scalar.step import Part, kept_if

_COUNTED_EARLY = 16


class Patterns(Part):
    def __init__(self) -> None:
        super().__init__({"result": Out(64)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.result.eq(self._rearrange(m) | self._count_bits(m) | self._find_bit(m))
        return m

    def _rearrange(self, m: Module) -> Value:
        a, b, whole = self.step.a, self.step.b, self.has(WHOLE_QUADS)
        quads = named(m, Cat(a[n : n + 4].any() for n in range(0, 64, 4)), "quads")
        quad_mask = Cat(quads[:8], Mux(self.wide, quads[8:], 0))
        packed = Cat(a.word_select(self.has(HIGH_A), 16), b.word_select(self.has(HIGH_B), 16))
        doubled = kept_if(m, self.does(Op.REPLICATE), a[:32], "doubled")
        whole_quads = kept_if(m, self.does(Op.QUADS) & whole, quads, "whole_quads")
        return (
            kept_if(m, self.does(Op.REVERSE) & self.wide, a[::-1], "reversed_pair")
            | kept_if(m, self.does(Op.REVERSE) & ~self.wide, a[:32][::-1], "reversed_word")
            | kept_if(m, self.does(Op.PACK), packed, "packed")
            | kept_if(m, self.does(Op.QUADS) & ~whole, quad_mask, "quad_mask")
            | Cat(bit.replicate(2) for bit in doubled)
            | Cat(quad.replicate(4) for quad in whole_quads)
        )

    def _count_bits(self, m: Module) -> Value:
        counts = []
        for n in range(64 // _COUNTED_EARLY):
            used = self.does(Op.COUNT_BITS) & (self.wide if n * _COUNTED_EARLY >= 32 else 1)
            ones = count_ones(m, self.step.a.word_select(n, _COUNTED_EARLY))
            counts.append(kept_if(m, used, ones, f"count_{n}"))
        ones = named(m, (counts[0] + counts[1]) + (counts[2] + counts[3]), "ones")
        width = kept_if(m, self.does(Op.COUNT_BITS) & ~self.amount[0], Mux(self.wide, 64, 32), "width")
        return Mux(width.any(), (width - ones)[:7], ones)

    def _find_bit(self, m: Module) -> Value:
        """Searches from the bottom, so a search from the top turns all 64 bits round first."""
        a, from_top = self.step.a, self.has(FROM_TOP)
        invert = named(m, self.signed & Mux(self.wide, a[63], a[31]), "invert")
        searched, finds, wide, turned = Signal(64), Signal(), Signal(), Signal()
        m.d.sync += [
            searched.eq(Mux(from_top, a[::-1] ^ invert.replicate(64), a)),
            Cat(finds, wide, turned).eq(Cat(self.does(Op.FIND_BIT), self.wide, from_top)),
        ]
        (in_low, low), (in_high, high) = _lowest_one(searched[:32]), _lowest_one(searched[32:])
        in_low, in_high = in_low & (wide | ~turned), in_high & (wide | turned)
        return Mux(finds, Mux(in_low, low, Mux(in_high, Cat(high, wide), 0xFFFF_FFFF)), 0)


def _lowest_one(bits: Value) -> tuple[Value, Value]:
    """Whether any bit is set, and if so the place of the lowest."""
    if len(bits) == 1:
        return bits, Const(0, 0)
    half = len(bits) // 2
    (in_low, low), (in_high, high) = _lowest_one(bits[:half]), _lowest_one(bits[half:])
    return in_low | in_high, Cat(Mux(in_low, low, high), ~in_low)
