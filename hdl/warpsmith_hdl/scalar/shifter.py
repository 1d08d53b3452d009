"""Shifts and bit fields."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from warpsmith_arch.isa.scalar_ops import (
    CYCLE_BITS,
    EXTRACT_WIDTH_AT,
    EXTRACT_WIDTH_BITS,
    REGISTER_FIELD_BITS,
)
from warpsmith_arch.isa.scalar_ops import ScalarOperation as Op
from warpsmith_hdl.parts import delayed, low_bits, named
from warpsmith_hdl.scalar.step import Part

_UPWARD = (Op.SHIFT_LEFT, Op.SET_BIT, Op.MAKE_MASK)
_DOWNWARD = (Op.SHIFT_RIGHT, Op.EXTRACT, Op.EXTEND, Op.TEST_BIT, Op.GET_REGISTER)
# The rotator's stages from this one up come before the register.
_EARLY_STAGE = 2


class Shifter(Part):
    """Every operation here rotates a value and keeps one run of its bits: `rotated`, where `keep` is set.

    The other bits come from the unit's logic, which gives ones if `sign` is set, and `b` for SET_BIT.
    For SAVE_EXEC it keeps 64 zeros, which hides the new EXEC from the result.
    """

    def __init__(self) -> None:
        register = {"register": In(CYCLE_BITS), "field": In(2 * REGISTER_FIELD_BITS)}
        super().__init__({**register, "rotated": Out(64), "keep": Out(64), "sign": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        offset, width = self._field(m)
        end, past_top = Signal(8), Signal()
        m.d.comb += [end.eq(offset + width), past_top.eq(end[6:].any() | (end[5] & ~self.wide))]
        self._rotate(m)
        self._choose_bits(m, offset, width, end, past_top)
        self._find_sign(m, width, end, past_top)
        return m

    def _field(self, m: Module) -> tuple[Value, Value]:
        a, b = self.step.a, self.step.b
        offset, width, number = Signal(6), Signal(EXTRACT_WIDTH_BITS), Signal(6)
        m.d.comb += number.eq(b)
        with m.Switch(self.step.operation):
            with m.Case(Op.SHIFT_LEFT, Op.SHIFT_RIGHT):
                m.d.comb += width.eq(64)
            with m.Case(Op.EXTRACT):
                m.d.comb += width.eq(b[EXTRACT_WIDTH_AT:])
            with m.Case(Op.EXTEND):
                m.d.comb += width.eq(self.amount << 3)
            with m.Case(Op.TEST_BIT):
                m.d.comb += width.eq(1)
            with m.Case(Op.GET_REGISTER):
                m.d.comb += number.eq(self.field[:REGISTER_FIELD_BITS])
                m.d.comb += width.eq(self.field[REGISTER_FIELD_BITS:] + 1)
            with m.Case(Op.SET_BIT):
                m.d.comb += [number.eq(a), width.eq(1)]
            with m.Case(Op.MAKE_MASK):
                m.d.comb += width.eq(Cat(a[:5], a[5] & self.wide))
        m.d.comb += offset.eq(Cat(number[:5], number[5] & self.wide))
        return offset, width

    def _rotate(self, m: Module) -> None:
        distance, offset, reads = Signal(6), self.step.b[:6], self.does(Op.GET_REGISTER)
        negated = Cat(bit ^ offset[:n].any() for n, bit in enumerate(offset))
        field = self.field[:REGISTER_FIELD_BITS]
        m.d.comb += distance.eq(Mux(reads, field, Mux(self.does(Op.SHIFT_LEFT), negated, offset)))

        # A 32-bit value fills both halves, so that it rotates within 32 bits.
        a = self.step.a
        low, high = (Mux(self.wide & swap, a[32:], a[:32]) for swap in (distance[5], ~distance[5]))
        value = named(m, Cat(Mux(reads, self.register, low), high), "by_32")
        for stage in range(_EARLY_STAGE, 5):
            value = _rotated_if(m, distance[stage], value, 1 << stage)

        # Some operations rotate a constant. The last stage's select line carries it, so that it costs no LUT.
        coarse, rest, constant = Signal(64), Signal(_EARLY_STAGE), Signal()
        m.d.sync += [coarse.eq(value), rest.eq(distance), constant.eq(0)]
        with m.If(self.does(Op.SET_BIT, Op.MAKE_MASK)):
            m.d.sync += [constant.eq(1), rest[0].eq(self.does(Op.MAKE_MASK) | self.amount[0])]
        with m.If(self.does(Op.SAVE_EXEC)):
            m.d.sync += [constant.eq(1), rest[0].eq(0)]
        value = coarse
        for stage in reversed(range(_EARLY_STAGE)):
            value = _rotated_if(m, rest[stage], value, 1 << stage)
        m.d.comb += self.rotated.eq(Mux(constant, rest[0].replicate(64), value))

    def _choose_bits(self, m: Module, offset: Value, width: Value, end: Value, past_top: Value) -> None:
        # `past_top` comes late, so it chooses between the two ends after the register.
        start, inside, clipped = Signal(6), Signal(7), Signal(7)
        m.d.sync += [start.eq(0), inside.eq(0), clipped.eq(0)]
        with m.If(self.does(*_UPWARD)):
            m.d.sync += [start.eq(offset), inside.eq(end), clipped.eq(64)]
        with m.If(self.does(*_DOWNWARD)):
            m.d.sync += [inside.eq(width), clipped.eq(Mux(self.wide, 64, 32) - offset)]
        with m.If(self.does(Op.SAVE_EXEC)):
            m.d.sync += [inside.eq(64), clipped.eq(64)]
        stop = named(m, Mux(delayed(m, past_top, name="past_top"), clipped, inside), "stop")
        m.d.comb += self.keep.eq(_bits_between(m, start, stop))

    def _find_sign(self, m: Module, width: Value, end: Value, past_top: Value) -> None:
        """The field's top bit: its place in each byte is picked before the register, and the byte after."""
        a = self.step.a
        below = a.rotate_left(1)
        candidates, byte, inside, at_top = Signal(8), Signal(3), Signal(), Signal()
        extends = self.signed & self.does(*_DOWNWARD) & width.any()
        m.d.sync += [
            candidates.eq(Cat(below.word_select(n, 8).bit_select(end[:3], 1) for n in range(8))),
            byte.eq(end[3:]),
            inside.eq(extends & ~past_top),
            at_top.eq(extends & past_top & Mux(self.wide, a[63], a[31])),
        ]
        m.d.comb += self.sign.eq(at_top | (inside & candidates.bit_select(byte, 1)))


def _rotated_if(m: Module, condition: Value, value: Value, places: int) -> Value:
    return named(m, Mux(condition, value.rotate_right(places), value), f"by_{places}")


def _bits_between(m: Module, start: Value, stop: Value) -> Value:
    """Bits `start` up to `stop`, of 64. Decoding bytes and bits apart leaves one LUT for each."""
    from_start = named(m, ~low_bits(start[:3], 8), "from_start")
    before_stop = named(m, low_bits(stop[:3], 8), "before_stop")
    touched = named(m, Cat(1, low_bits(stop[3:], 7)) & ~low_bits(start[3:], 8), "touched_bytes")
    return Cat(
        touched[n].replicate(8)
        & (Mux(start[3:] == n, from_start, 0xFF) & Mux(stop[3:] == n, before_stop, 0xFF))
        for n in range(8)
    )
