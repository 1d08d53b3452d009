"""Cuts a step into passes, one a cycle, and shows each on the `access` port.

In LDS, the lowest waiting lane of each bank goes, and for a read also the lanes that want the same dword.
In the L1, the lanes go that are in the same block as the lowest waiting one, for a write one to each bank.
"""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.launch import Launch
from warpsmith_arch.ports.common import Cause, Fault
from warpsmith_arch.ports.memory import Access, Space
from warpsmith_arch.ports.memory_stages import BANK_BITS, BANKS, BLOCK_BITS, Action, Target
from warpsmith_hdl.layouts import layout
from warpsmith_hdl.memory.addresses import checked_layout
from warpsmith_hdl.memory.records import (
    BLOCK_NUMBER_BITS,
    AddressRow,
    Dwords,
    LaneNumbers,
    Layouts,
    lowest_bit,
    lowest_index,
    pick,
)


class Coalescer(wiring.Component):
    """A pass shows on `access` after one cycle, and on `placed` within that cycle; both wait for `moves`.

    A step that faults never leaves, so nothing after it is done.
    """

    def __init__(self, config: Config) -> None:
        self.config, self.layouts = config, Layouts(config)
        super().__init__(
            {
                "scratch_address": In(32),
                "next_mask": In(BANKS),
                "next_faulty": In(1),
                "next_retires": In(self.layouts.delivery["retires"].shape),
                "checked": In(checked_layout(config)),
                # Of the group whose step is in `checked`.
                "lds_row": In(self.layouts.lds_row),
                "advance": Out(1),
                "moves": In(1),
                "valid": Out(1),
                "placed": Out(self.layouts.placed),
                "access": Out(layout(Access, config)),
                "fault": Out(layout(Fault, config)),
                "fault_partition": Out(range(config.partitions)),
            }
        )
        members = {"step": self.layouts.step, "addresses": AddressRow, "values": Dwords, "banks": LaneNumbers}
        # The lowest waiting lane, of all and of each bank.
        members |= {"leader": BANK_BITS, "owners": LaneNumbers, "lds_row": self.layouts.lds_row, "outside": 1}
        self._cut = Signal(data.StructLayout(members), name="cut", reset_less=True)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        checked, cut = self.checked, self._cut
        waiting, faulty, is_last, fresh = Signal(BANKS), Signal(), Signal(), Signal()
        lanes, ends = self._choose_lanes(m, waiting), Signal.like(self.next_retires)
        clashes = Cat(waiting[lane] & (waiting & checked.clash[lane]).any() for lane in range(BANKS))
        m.d.comb += [is_last.eq(~clashes.any()), self.advance.eq(self.moves & is_last & ~faulty)]
        with m.If(self.advance):
            m.d.sync += [waiting.eq(self.next_mask), faulty.eq(self.next_faulty), ends.eq(self.next_retires)]
        with m.Elif(self.moves & ~faulty):
            m.d.sync += waiting.eq(waiting & ~lanes)

        m.d.sync += fresh.eq(self.moves & ~faulty & waiting.any())
        retires = Mux(is_last, ends, 0)
        at_fault = Mux(checked.outside.any(), checked.outside, checked.misaligned)
        with m.If(self.moves):
            m.d.sync += [
                self.valid.eq(~faulty & (waiting.any() | retires.any())),
                self.fault.valid.eq(faulty),
                cut.step.eq(checked.step),
                cut.step.mask.eq(Mux(faulty, at_fault, lanes)),
                cut.step.delivery.retires.eq(retires),
                cut.addresses.eq(checked.addresses),
                cut.values.eq(checked.values),
                cut.banks.eq(checked.banks),
                cut.leader.eq(lowest_index(waiting)),
                cut.lds_row.eq(self.lds_row),
                cut.outside.eq(checked.outside.any()),
            ]
            for bank, owner in enumerate(cut.owners):
                m.d.sync += owner.eq(lowest_index(waiting & Cat(wanted == bank for wanted in checked.banks)))
        self._show(m, fresh)
        self._route(m)
        self._place(m)
        return m

    def _choose_lanes(self, m: Module, waiting: Value) -> Value:
        checked, step, lanes = self.checked, self.checked.step, Signal(BANKS)
        first_of_bank = waiting & ~Cat((waiting & row).any() for row in checked.same_bank)
        leaders = Mux(step.space == Space.LDS, first_of_bank, lowest_bit(waiting))
        candidates = Mux(step.action.matches(Action.WRITE, Action.SCATTER), first_of_bank, waiting)
        m.d.comb += lanes.eq(candidates & ~Cat((leaders & row).any() for row in checked.clash))
        return lanes

    def _slot(self) -> Value:
        return Cat(self._cut.step.delivery.partition, self._cut.step.delivery.warp)

    def _show(self, m: Module, fresh: Value) -> None:
        cut, step, access = self._cut, self._cut.step, self.access
        reads = step.action.matches(Action.READ, Action.ATOMIC_READ) & (step.delivery.target != Target.FETCH)
        bound = Mux(step.space == Space.SCRATCH, Cause.OUTSIDE_SCRATCH, Cause.OUTSIDE_MEMORY)
        outside = Mux(step.space == Space.LDS, Cause.OUTSIDE_LDS, bound)
        m.d.comb += [
            access.valid.eq(fresh & (reads | access.is_write) | self.fault.valid),
            access.slot.eq(self._slot()),
            access.pc.eq(step.pc),
            access.space.eq(step.space),
            access.is_write.eq(step.action.matches(Action.WRITE, Action.ATOMIC_WRITE)),
            access.octet.eq(step.delivery.octet),
            access.byte_count.eq(1 << step.delivery.form.size[:2]),
            access.mask.eq(step.mask),
            access.values.eq(cut.addresses),
            self.fault.cause.eq(Mux(cut.outside, outside, Cause.MISALIGNED)),
            self.fault.warp.eq(step.delivery.warp),
            self.fault.pc.eq(step.pc),
            self.fault_partition.eq(step.delivery.partition),
        ]

    def _route(self, m: Module) -> None:
        """An atomic's operands and its old value go to output 0, and its new value comes from input 0."""
        cut, step, route = self._cut, self._cut.step, self.placed.route
        byte_offsets = [address.byte for address in cut.addresses]
        m.d.comb += [route.delivery.eq(step.delivery), route.mask.eq(step.mask), route.sources.eq(cut.banks)]
        with m.If(step.mask.any()):
            m.d.comb += route.action.eq(step.action)
            m.d.comb += route.cached.eq((step.space != Space.LDS) & (step.action != Action.OPERAND))
        with m.Else():
            m.d.comb += route.delivery.target.eq(Target.NONE)

        with m.If(step.action.matches(Action.WRITE, Action.ATOMIC_WRITE, Action.SCATTER)):
            reached = Cat((step.mask & Cat(n == bank for n in cut.banks)).any() for bank in range(BANKS))
            m.d.comb += [
                route.mask.eq(Mux(step.action == Action.SCATTER, reached & step.partner_mask, reached)),
                route.sources.eq(Mux(step.action == Action.ATOMIC_WRITE, 0, cut.owners)),
                route.bytes.eq(Cat(pick(byte_offsets, owner) for owner in cut.owners)),
            ]
        with m.Else():
            m.d.comb += route.bytes.eq(Cat(byte_offsets))
            leaders_bank = pick(list(cut.banks), cut.leader)
            m.d.comb += route.sources[0].eq(Mux(step.action == Action.OPERAND, cut.leader, leaders_bank))

    def _place(self, m: Module) -> None:
        cut, step, placed, config = self._cut, self._cut.step, self.placed, self.config
        m.d.comb += [placed.function.eq(step.function), placed.values.eq(cut.values)]
        lane_rows = [address.block[: len(cut.lds_row)] for address in cut.addresses]
        for owner, row in zip(cut.owners, placed.lds_rows, strict=True):
            m.d.comb += row.eq(cut.lds_row + pick(lane_rows, owner))

        leader = Signal(32)
        m.d.comb += leader.eq(pick(list(cut.addresses), cut.leader))
        # Scratch holds the first dword of every thread, then the second of every thread, and so on.
        dword = leader[2 : self._scratch_bits()]
        rows = [dword << bit for bit in range(config.warps.bit_length()) if config.warps >> bit & 1]
        row = Cat(self._slot(), dword) if len(rows) == 1 else sum(rows, self._slot())
        scratch = self.scratch_address[BLOCK_BITS:] + Cat(step.delivery.octet, row)[:BLOCK_NUMBER_BITS]
        m.d.comb += placed.block.eq(Mux(step.space == Space.SCRATCH, scratch, leader[BLOCK_BITS:]))

    def _scratch_bits(self) -> int:
        return layout(Launch, self.config)["scratch_bytes"].width
