"""The data of LDS and of the L1, and the one crossbar that reads, writes and permutes all cross."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.isa.memory_ops import Size
from warpsmith_arch.ports.memory import BLOCK_BYTES
from warpsmith_arch.ports.memory_stages import BANK_STAGES, BANKS, Action, Target
from warpsmith_hdl.memory.atomics import Atomics
from warpsmith_hdl.memory.records import Dwords, Layouts, block_ram, pick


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

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.atomics = atomics = Atomics()
        names = ("reading", "selected", "crossed")
        reading, selected, crossed = (
            Signal(self.layouts.direct, name=name, reset_less=True) for name in names
        )
        valid, lds_writes = Signal(BANK_STAGES), Signal(BANK_STAGES)
        entering, route = self.direct.placed.route, crossed.placed.route
        m.d.sync += [
            valid.eq(Cat(self.enters | self.loads, valid)),
            lds_writes.eq(Cat(self.enters & (entering.delivery.target == Target.LDS), lds_writes)),
            reading.eq(self.direct),
            selected.eq(reading),
            crossed.eq(selected),
        ]
        with m.If(self.loads):
            m.d.sync += reading.placed.route.eq(self.load.route)
        self._select(m, reading.placed, selected.placed, crossed.placed, lds_writes[-1], atomics.new_value)
        self._cross(m, selected.placed, crossed.placed)
        self._align(m, crossed.placed)
        m.d.comb += [
            atomics.value.eq(crossed.placed.values[0]),
            atomics.function.eq(crossed.placed.function),
            atomics.takes_operand.eq(self.leaves & (route.action == Action.OPERAND)),
            atomics.takes_old.eq(self.leaves & (route.action == Action.ATOMIC_READ)),
            atomics.starts_write.eq(self.enters & (entering.action == Action.ATOMIC_WRITE)),
            self.atomic_is_ready.eq(atomics.ready),
            self.lds_is_written.eq(lds_writes.any()),
            self.busy.eq(valid.any()),
            self.leaves.eq(valid[-1]),
            self.result.delivery.eq(route.delivery),
            self.result.mask.eq(route.mask),
            self.result.block.eq(crossed.placed.block),
            self.result.row.eq(crossed.row),
            self.result.updates_l1.eq(crossed.updates_l1),
        ]
        return m

    def _select(
        self,
        m: Module,
        reading: data.View,
        selected: data.View,
        leaving: data.View,
        writes_lds: Value,
        new_value: Value,
    ) -> None:
        route = reading.route
        reads = route.action.matches(Action.READ, Action.ATOMIC_READ)
        for bank in range(BANKS):
            lds_write, lds = block_ram(m, f"lds_{bank}", 32, len(self.layouts.lds_row), granularity=8)
            l1_write, l1 = block_ram(m, f"l1_{bank}", 32, len(self.layouts.l1_row), granularity=8)
            m.d.comb += [
                lds.addr.eq(self.direct.placed.lds_rows[bank]),
                lds_write.en.eq(Mux(writes_lds, self.result.byte_enables.word_select(bank, 4), 0)),
                lds_write.addr.eq(leaving.lds_rows[bank]),
                lds_write.data.eq(self.result.values[bank]),
                l1.addr.eq(self.load.row),
                l1_write.en.eq(self.l1_enables.word_select(bank, 4)),
                l1_write.addr.eq(self.l1_row),
                l1_write.data.eq(self.l1_values[bank]),
            ]
            carried = reading.values[bank]
            if bank == 0:
                carried = Mux(route.action == Action.ATOMIC_WRITE, new_value, carried)
            m.d.sync += selected.values[bank].eq(Mux(reads, Mux(route.cached, l1.data, lds.data), carried))

    def _cross(self, m: Module, selected: data.View, crossed: data.View) -> None:
        """A bank that a store leaves alone shows zero on the bus."""
        route = selected.route
        for output, source in enumerate(route.sources):
            unused = (route.delivery.target == Target.BUS) & ~route.mask[output]
            m.d.sync += crossed.values[output].eq(Mux(unused, 0, pick(list(selected.values), source)))

    def _align(self, m: Module, crossed: data.View) -> None:
        """A store's narrow value is repeated over its dword, and a d16 load's is in both halves."""
        route, form = crossed.route, crossed.route.delivery.form
        is_byte, is_dword = form.size == Size.B8, form.size == Size.B32
        stores = route.action == Action.WRITE
        repeats = stores | form.low_half | form.high_half
        for lane, (value, offset) in enumerate(zip(crossed.values, route.bytes, strict=True)):
            half = Mux(~is_dword & Mux(stores, form.high_half, offset[1]), value[16:], value[:16])
            byte = Mux(is_byte & ~stores & offset[0], half[8:], half[:8])
            sign = form.signed & Mux(is_byte, byte[-1], half[-1])
            lower = Cat(byte, Mux(is_byte, Mux(stores, byte, sign.replicate(8)), half[8:]))
            upper = Mux(is_dword, value[16:], Mux(repeats, lower, sign.replicate(16)))
            enables = Cat(
                is_dword | (offset[1] == n >> 1) & (~is_byte | (offset[0] == n & 1)) for n in range(4)
            )
            m.d.comb += [
                self.result.values[lane].eq(Cat(lower, upper)),
                self.result.byte_enables.word_select(lane, 4).eq(Mux(route.mask[lane], enables, 0)),
            ]
