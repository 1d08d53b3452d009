"""Additions, distances and comparisons."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from warpsmith_arch.isa.scalar_ops import MAX_ADD_SHIFT, SUBTRACT
from warpsmith_arch.isa.scalar_ops import ScalarOperation as Op
from warpsmith_hdl.scalar.step import Part, one_of


class Adder(Part):
    """`carry` is the carry, borrow or signed overflow; `less` is whether a difference is negative."""

    def __init__(self) -> None:
        super().__init__({"scc": In(1), "result": Out(32), "carry": Out(1), "less": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        a, b, subtract = self.step.a[:32], self.step.b[:32], self.has(SUBTRACT)
        shifted = Signal(32 + MAX_ADD_SHIFT)
        shift = Mux(subtract, 0, self.amount)
        m.d.comb += shifted.eq(one_of(*((shift == n, a << n) for n in range(MAX_ADD_SHIFT + 1))))

        # A 33rd bit makes the top of the sum the carry, the borrow or the true sign.
        left = Cat(shifted[:32], a[-1] & self.signed)
        right = Cat(b, b[-1] & self.signed) ^ subtract.replicate(33)
        carry_in = (self.does(Op.ADD_CARRY) & self.scc) ^ subtract
        total = Signal(33)
        m.d.comb += total.eq((Cat(1, left) + Cat(carry_in, right))[1:])

        low, top, sign, lost, signed = Signal(32), Signal(), Signal(), Signal(), Signal()
        negate = Signal()
        m.d.sync += [
            low.eq(Mux(self.does(Op.ADD, Op.ADD_CARRY, Op.DISTANCE), total, 0)),
            negate.eq(self.does(Op.DISTANCE) & total[31]),
            Cat(sign, top).eq(total[31:]),
            lost.eq(shifted[32:].any()),
            signed.eq(self.signed),
        ]
        m.d.comb += [
            self.result.eq((low ^ negate.replicate(32)) + negate),
            self.carry.eq(Mux(signed, top ^ sign, top | lost)),
            self.less.eq(top),
        ]
        return m
