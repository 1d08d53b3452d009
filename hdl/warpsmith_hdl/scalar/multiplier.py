"""Either half of a 32-bit product."""

from amaranth import Cat, Module, Signal, signed
from amaranth.lib.wiring import Out

from warpsmith_arch.isa.scalar_ops import HIGH_PRODUCT
from warpsmith_arch.isa.scalar_ops import ScalarOperation as Op
from warpsmith_hdl.scalar.step import Part, one_of


class Multiplier(Part):
    """Four products of halves, each small enough for one 18-bit hardware multiplier, and then their sum."""

    def __init__(self) -> None:
        super().__init__({"result": Out(32)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        a, b = self.step.a, self.step.b
        a_high, b_high = (Cat(word[16:32], word[31] & self.signed).as_signed() for word in (a, b))
        lows, highs, left, right = Signal(32), Signal(32), Signal(signed(34)), Signal(signed(34))
        wants_low, wants_high = Signal(), Signal()
        m.d.sync += [
            lows.eq(a[:16] * b[:16]),
            highs.eq(a_high * b_high),
            left.eq(a_high * b[:16]),
            right.eq(a[:16] * b_high),
            wants_low.eq(self.does(Op.MULTIPLY) & ~self.has(HIGH_PRODUCT)),
            wants_high.eq(self.does(Op.MULTIPLY) & self.has(HIGH_PRODUCT)),
        ]
        middle, product = Signal(signed(35)), Signal(64)
        m.d.comb += [
            # The spare low bit keeps Yosys from merging the two sums, which would cost a row of full adders.
            middle.eq((Cat(1, left).as_signed() + Cat(0, right).as_signed())[1:]),
            product.eq(Cat(lows[:16], Cat(lows[16:], highs) + middle)),
            self.result.eq(one_of((wants_low, product[:32]), (wants_high, product[32:]))),
        ]
        return m
