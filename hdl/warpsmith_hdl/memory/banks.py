"""The data of LDS and of the L1, and the one crossbar that reads, writes and permutes all cross."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.isa.memory_ops import Size
from warpsmith_arch.ports.memory import BLOCK_BYTES
from warpsmith_arch.ports.memory_stages import BANK_STAGES, BANKS, Action, Target
from warpsmith_hdl.memory.atomics import Atomics
from warpsmith_hdl.memory.logic import (
    Choice,
    choice,
    choose,
)
from warpsmith_hdl.memory.records import Dwords, Layouts
from warpsmith_hdl.parts import Ram, delayed, named, one_hot


class Banks(wiring.Component):
    """A pass takes BANK_STAGES cycles and never stalls. It reads as it enters, and writes LDS as it leaves.

    At most one of a `direct` pass and a queued `load` enters in a cycle.
    """

    def __init__(self, config: Config) -> None:
        self.config, self.layouts = config, Layouts(config)
        super().__init__(
            {
                "enters": In(1),
                "direct": In(self.layouts.direct),
                "loads": In(1),
                "load": In(self.layouts.load),
                "lds_is_written": Out(1),
                "atomic_is_ready": Out(1),
                "l1_enables": In(BLOCK_BYTES),
                "l1_row": In(self.layouts.l1_row),
                "l1_values": In(Dwords),
                "leaves": Out(1),
                "result": Out(self.layouts.result),
                "busy": Out(1),
            }
        )
        self._aligned = [Signal(32, name=f"aligned_{n}") for n in range(BANKS)]
        self._byte_enables = Signal(BLOCK_BYTES, name="byte_enables", reset_less=True)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.atomics = atomics = Atomics()
        direct = self.direct.placed
        entering = data.View(self.layouts.route, Mux(self.loads, self.load.route, direct.route))
        reading = delayed(m, entering, name="reading", reset=False)
        selected = delayed(m, reading, name="selected", reset=False)
        crossed = delayed(m, selected, name="crossed", reset=False)
        # What a queued load has no use for.
        rest = delayed(m, self.direct, BANK_STAGES, name="rest", reset=False)
        valid, lds_writes = Signal(BANK_STAGES), Signal(BANK_STAGES)
        writes_lds = self.enters & (direct.route.delivery.target == Target.LDS)
        m.d.sync += [
            self.lds_is_written.eq(writes_lds | lds_writes[:-1].any()),
            valid.eq(Cat(self.enters | self.loads, valid)),
            lds_writes.eq(Cat(writes_lds, lds_writes)),
        ]

        lds, l1 = self._lds(m, lds_writes[-1], rest.placed.lds_rows), self._l1(m)
        values = self._cross(m, reading, selected, self._select(m, reading, lds, l1, atomics.new_value))
        self._align(m, selected, values)
        m.d.comb += [
            atomics.value.eq(values[0]),
            atomics.function.eq(rest.placed.function),
            atomics.takes_operand.eq(self.leaves & (crossed.action == Action.OPERAND)),
            atomics.takes_old.eq(self.leaves & (crossed.action == Action.ATOMIC_READ)),
            atomics.starts_write.eq(self.enters & (direct.route.action == Action.ATOMIC_WRITE)),
            self.atomic_is_ready.eq(atomics.ready),
            self.busy.eq(valid.any()),
            self.leaves.eq(valid[-1]),
            self.result.delivery.eq(crossed.delivery),
            self.result.mask.eq(crossed.mask),
            self.result.block.eq(rest.placed.block),
            self.result.row.eq(rest.row),
            self.result.updates_l1.eq(rest.updates_l1),
            self.result.byte_enables.eq(self._byte_enables),
            self.result.values.eq(Cat(self._aligned)),
        ]
        return m

    def _lds(self, m: Module, writes: Value, written_rows: data.View) -> list[Value]:
        banks = [Ram(m, f"lds_{n}", 32, len(self.layouts.lds_row), granularity=8) for n in range(BANKS)]
        for n, bank in enumerate(banks):
            bank.write(
                Mux(writes, self._byte_enables.word_select(n, 4), 0), written_rows[n], self._aligned[n]
            )
        return [bank.read_next(row) for bank, row in zip(banks, self.direct.placed.lds_rows, strict=True)]

    def _l1(self, m: Module) -> list[Value]:
        banks = [Ram(m, f"l1_{n}", 32, len(self.layouts.l1_row), granularity=8) for n in range(BANKS)]
        for n, bank in enumerate(banks):
            bank.write(self.l1_enables.word_select(n, 4), self.l1_row, self.l1_values[n])
        return [bank.read_next(self.load.row) for bank in banks]

    def _select(
        self, m: Module, reading: data.View, lds: list[Value], l1: list[Value], new_value: Value
    ) -> list[Value]:
        """A read's own values are ones for LDS and zeros for the L1, so that one LUT picks each bit."""
        actions = self.direct.placed.route.action.matches(Action.READ, Action.ATOMIC_READ)
        reads, selected = delayed(m, self.loads | actions, name="reads", reset=False), []
        for n, arriving in enumerate(self.direct.placed.values):
            own = delayed(m, Mux(self.loads, 0, arriving), name=f"own_{n}", reset=False)
            if n == 0:
                own = named(m, Mux(reading.action == Action.ATOMIC_WRITE, new_value, own), "own_or_new")
            value = Mux(reads, own & lds[n] | ~own & l1[n], own)
            selected.append(delayed(m, value, name=f"selected_{n}", reset=False))
        return selected

    def _cross(self, m: Module, reading: data.View, selected: data.View, values: list[Value]) -> list[Value]:
        """A bank that a store leaves alone shows zero on the bus."""
        crossed = []
        for n, source in enumerate(reading.sources):
            decoded = data.View(Choice, choice(named(m, one_hot(1, source, BANKS), f"source_{n}")))
            chosen = delayed(m, decoded, name=f"choice_{n}", reset=False)
            unused = (selected.delivery.target == Target.BUS) & ~selected.mask[n]
            value = Mux(unused, 0, choose(m, chosen, values))
            crossed.append(delayed(m, value, name=f"crossed_{n}", reset=False))
        return crossed

    def _align(self, m: Module, selected: data.View, values: list[Value]) -> None:
        """A store's narrow value is repeated over its dword, and a d16 load's is in both halves."""

        def control(value: Value, name: str) -> Value:
            return delayed(m, value, name=name, reset=False)

        form, stores = selected.delivery.form, selected.action == Action.WRITE
        is_byte, is_dword = form.size == Size.B8, form.size == Size.B32
        was_byte, was_dword, signed = (
            control(is_byte, "byte"),
            control(is_dword, "dword"),
            control(form.signed, "signed"),
        )
        extends_byte = control(is_byte & ~stores, "extends_byte")
        extends_half = control(~(is_dword | stores | form.low_half | form.high_half), "extends_half")
        enables = []
        for n, (value, offset) in enumerate(zip(values, selected.bytes, strict=True)):
            high_half = control(~is_dword & Mux(stores, form.high_half, offset[1]), f"high_half_{n}")
            high_byte = control(is_byte & ~stores & offset[0], f"high_byte_{n}")
            half = named(m, Mux(high_half, value[16:], value[:16]), f"half_{n}")
            byte = named(m, Mux(high_byte, half[8:], half[:8]), f"byte_{n}")
            sign = signed & Mux(was_byte, byte[-1], half[-1])
            lower = named(
                m, Cat(byte, _pick_or_fill(m, was_byte, byte, half[8:], extends_byte, sign)), f"lower_{n}"
            )
            m.d.comb += self._aligned[n].eq(
                Cat(lower, _pick_or_fill(m, was_dword, value[16:], lower, extends_half, sign))
            )
            places = (is_dword | (offset[1] == k >> 1) & (~is_byte | (offset[0] == k & 1)) for k in range(4))
            enables.append(Mux(selected.mask[n], Cat(places), 0))
        m.d.sync += self._byte_enables.eq(Cat(enables))


def _pick_or_fill(
    m: Module, takes_first: Value, first: Value, second: Value, fills: Value, sign: Value
) -> Value:
    """One of two values, or copies of `sign`, in one LUT a bit."""
    control = named(m, Mux(fills, sign, takes_first), "pick_or_sign")
    return Mux(fills, control.replicate(len(first)), Mux(control, first, second))
