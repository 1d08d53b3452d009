"""Reads a turn's operands from the banks, and lines them up as an even beat and then an odd one.

Each operand reads its two beats in whichever order keeps it off the others' banks. One register and a bypass
put them back in order. The last operand always reads its even beat first, so it needs no bypass; in a
conflict it reads a cycle early and waits in a second register.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.limits import SOURCES
from warpsmith_arch.ports.lanes import LaneInputs
from warpsmith_arch.ports.vector import Destination
from warpsmith_hdl.layouts import layout
from warpsmith_hdl.parts import any_of, delayed, named, select
from warpsmith_hdl.vector.banks import choose_bank, class_of, even_side, row_bits, row_of
from warpsmith_hdl.vector.sequencer import turn_layout

# In a conflict, the steps at which each operand reads, and whether it starts opposite the last operand.
CONFLICT_STEPS = ((1, 2), (0, 2), (0, 1))
CONFLICT_STARTS_OPPOSITE = (0, 1, 0)


class Collector(wiring.Component):
    """A step's rows go to the banks in the next cycle, and the even beat leaves two after the last step."""

    def __init__(self, config: Config) -> None:
        self.config = config
        super().__init__(
            {
                "turn": In(turn_layout(config)),
                "reading": Out(config.banks),
                "rows": Out(data.ArrayLayout(row_bits(config), config.banks)),
                "words": In(32 * config.lanes).array(config.banks),
                "lanes": Out(layout(LaneInputs, config)),
                # In step with the operands.
                "destination": Out(layout(Destination, config)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, turn = self.config, self.turn
        last_step = named(m, turn.valid & (turn.step > turn.conflict), "last_step")
        self._ending = delayed(m, last_step, name="ending")
        self._finished = Signal.like(turn, name="finished", reset_less=True)
        with m.If(last_step):
            m.d.sync += self._finished.eq(turn)

        claims = []
        for position, (operand, first_side) in enumerate(
            zip(turn.operands, self._first_sides(m), strict=True)
        ):
            first_step, second_step = (
                Mux(turn.conflict, late, n) for n, late in enumerate(CONFLICT_STEPS[position])
            )
            first, second = (turn.valid & (turn.step == step) for step in (first_step, second_step))
            bank = named(m, Cat(class_of(operand.register, config), first_side ^ second), f"bank_{position}")
            claims.append((operand.is_vector & (first | second), bank))
            odd_first = operand.is_vector & (first_side != even_side(operand.register, config))
            self._line_up(m, position, bank, first, second, odd_first)

        rows = [row_of(operand.register, turn.destination.beat, config) for operand in turn.operands]
        for index in range(config.banks):
            readers = [reads & (bank == index) for reads, bank in claims]
            m.d.sync += [self.reading[index].eq(any_of(readers)), self.rows[index].eq(select(readers, rows))]
        self._send_control(m)
        return m

    def _first_sides(self, m: Module) -> list[Value]:
        """An operand that shares a class with a later one follows it, or keeps opposite to it."""
        config, operands = self.config, self.turn.operands
        sides = [Signal(name=f"first_side_{position}") for position in range(SOURCES)]
        for position, (operand, side) in enumerate(zip(operands, sides, strict=True)):
            m.d.comb += side.eq(even_side(operand.register, config))
            for later in range(position + 1, SOURCES):
                other = operands[later]
                with m.If(
                    other.is_vector & (class_of(other.register, config) == class_of(operand.register, config))
                ):
                    m.d.comb += side.eq(sides[later] ^ (other.register != operand.register))
            with m.If(self.turn.conflict):
                m.d.comb += side.eq(
                    even_side(operands[-1].register, config) ^ CONFLICT_STARTS_OPPOSITE[position]
                )
        return sides

    def _line_up(
        self, m: Module, position: int, bank: Value, first: Value, second: Value, odd_first: Value
    ) -> None:
        def at_data(value: Value, name: str) -> Value:
            return delayed(m, value, 2, f"{name}_{position}")

        width = 32 * self.config.lanes
        word = Signal(width, name=f"word_{position}")
        m.d.comb += word.eq(choose_bank(m, at_data(bank, "bank"), self.words, f"choice_{position}"))
        is_vector = self.turn.operands[position].is_vector
        held = Signal(width, name=f"held_{position}", reset_less=True)
        clears = at_data(first & ~is_vector, "clears")
        loads = at_data(is_vector & (first | (second & ~odd_first)), "loads")
        with m.If(clears):
            m.d.sync += held.eq(0)
        with m.Elif(loads):
            m.d.sync += held.eq(word)

        scalar = Signal(32, name=f"scalar_{position}", reset_less=True)
        late = Signal(name=f"late_{position}")
        with m.If(self._ending):
            m.d.sync += [
                scalar.eq(self._finished.operands[position].scalar),
                late.eq(self._finished.conflict),
            ]
        if position == SOURCES - 1:
            vector = Mux(late, delayed(m, held, name="held_longer", reset=False), held)
        else:
            vector = Mux(at_data(second & odd_first, "bypasses"), word, held)
        m.d.comb += self.lanes.operands[position].eq(vector | scalar.replicate(self.config.lanes))

    def _send_control(self, m: Module) -> None:
        finished, odd = self._finished, delayed(m, self._ending, name="odd_beat")
        destination = Signal.like(self.destination)
        m.d.comb += [
            self.lanes.control.eq(finished.control),
            self.lanes.control.valid.eq(self._ending | odd),
            self.lanes.control.odd_beat.eq(odd),
            self.lanes.conditions.eq(delayed(m, finished.conditions[odd], name="conditions")),
            destination.eq(finished.destination),
            destination.valid.eq(self._ending | odd),
            destination.beat[0].eq(odd),
            destination.threads.eq(Mux(odd, finished.odd_threads, finished.destination.threads)),
        ]
        m.d.sync += self.destination.eq(destination)
