"""What the scheduler knows of one warp, and whether the warp could issue in the next cycle.

`ready_for` is a register, so that the pick starts from flip-flops. To let a warp issue on consecutive cycles, the
slot holds its next two instructions and tests both; the grant then only chooses between the two answers.
Everything else learns of a grant one cycle later, through `issued`.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.isa.opcode import Pipe
from warpsmith_arch.limits import COUNTER_LIMIT, EXPORT_QUEUE_DEPTH, NO_WAIT, TAG_BITS, TAGS, WAIT_BITS
from warpsmith_arch.ports.scheduler import Summary
from warpsmith_arch.trace import WarpState
from warpsmith_hdl.layouts import layout
from warpsmith_hdl.parts import any_of, delayed, named, one_hot

STATE_BITS = max(WarpState).bit_length()
# The pipes that each bit of `ready_for` stands for.
ROUTES = ((Pipe.VECTOR,), (Pipe.SCALAR,), (Pipe.SPECIAL, Pipe.MEMORY))


class WarpSlot(wiring.Component):
    def __init__(self, config: Config) -> None:
        summary = layout(Summary, config)
        super().__init__(
            {
                "start": In(1),
                "resident": In(1),
                "at_barrier": In(1),
                "sleeping": In(1),
                # An instruction with this tag has been summarised.
                "summarised": In(1),
                "summarised_tag": In(TAG_BITS),
                # The slot asks for a summary, is chosen, and gets it in the next cycle.
                "wants_refill": Out(1),
                "refill_tag": Out(TAG_BITS),
                "refill_chosen": In(1),
                "refill": In(summary),
                "released": In(TAGS),
                "retired_vm": In(1),
                "retired_lgkm": In(1),
                "retired_vs": In(1),
                "exported": In(1),
                "ready_for": Out(len(ROUTES)),
                "next_pipe": Out(max(Pipe).bit_length()),
                "next_tag": Out(TAG_BITS),
                "outstanding_loads": Out(WAIT_BITS),
                "grant": In(1),
                # One cycle after the grant.
                "issued": Out(1),
                "last": Out(summary),
                "last_tag": Out(TAG_BITS),
                # Why the warp is not ready.
                "stall": Out(STATE_BITS),
            }
        )
        self._entries = [Signal(summary, name=f"entry_{parity}") for parity in range(2)]
        self._filled = Signal(2, name="filled")
        self._pending = Signal(TAGS, name="pending")
        self._lgkm = Signal(WAIT_BITS, name="lgkm")
        self._stores = Signal(WAIT_BITS, name="stores")
        self._exports = Signal(range(EXPORT_QUEUE_DEPTH), name="exports")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._refill(m)
        self._count(m)
        self._decide(m)
        return m

    def _refill(self, m: Module) -> None:
        """An instruction sits in the entry that its tag's lowest bit names."""
        newest = Signal(TAG_BITS, init=-1 % TAGS)
        with m.If(self.summarised):
            m.d.sync += newest.eq(self.summarised_tag)
        with m.If(self.refill_chosen):
            m.d.sync += self.refill_tag.eq(self.refill_tag + 1)
        has_hole = (self.refill_tag ^ self.next_tag)[:2] != 2
        m.d.comb += self.wants_refill.eq(has_hole & ((newest + 1)[:TAG_BITS] != self.refill_tag))

        refilling = delayed(m, self.refill_chosen, name="refilling")
        for parity, entry in enumerate(self._entries):
            with m.If(self.start):
                m.d.sync += entry.eq(0)
            with m.Elif(refilling & (self.refill_tag[0] != parity)):
                m.d.sync += [entry.eq(self.refill), self._filled[parity].eq(1)]
            with m.If(self.grant & (self.next_tag[0] == parity)):
                m.d.sync += self._filled[parity].eq(0)

    def _count(self, m: Module) -> None:
        last = self.last
        started = one_hot(self.issued & (last.pipe != Pipe.MEMORY), self.last_tag, TAGS)
        m.d.sync += self._pending.eq(self._pending & ~self.released | started)
        for counter, counts, down in (
            (self.outstanding_loads, last.counts_vm, self.retired_vm),
            (self._lgkm, last.counts_lgkm, self.retired_lgkm),
            (self._stores, last.counts_vs, self.retired_vs),
            (self._exports, last.pipe >= Pipe.SPECIAL, self.exported),
        ):
            with m.If((self.issued & counts) != down):
                m.d.sync += counter.eq(_step(counter, down))

    def _decide(self, m: Module) -> None:
        odd = self.next_tag[0]
        head = Signal.like(self.refill, name="head")
        second = Signal.like(self.refill, name="second")
        m.d.comb += [head.eq(Mux(odd, *self._entries[::-1])), second.eq(Mux(odd, *self._entries))]
        exporting = named(m, self._exports.any(), "exporting")
        independent = Cat(
            filled & ~(entry.depends & self._pending).any() & ~(entry.overwrites & exporting)
            for entry, filled in zip(self._entries, self._filled, strict=True)
        )
        independent = named(m, independent, "independent")

        # While `issued` is high the counts lack that instruction, so any wait is taken to be unmet.
        def exceeds(counter: Value, threshold: Value) -> Value:
            return _greater(counter, threshold) | (self.issued & (threshold != NO_WAIT))

        counters = (self.outstanding_loads, self._lgkm, self._stores)
        full = (head.pipe == Pipe.MEMORY) & any_of(_greater(n, COUNTER_LIMIT - 1) for n in counters)
        awaits_stores = head.waits.stores & (self._stores.any() | self.issued)
        awaits_memory = named(m, exceeds(counters[0], head.waits.vm) | awaits_stores | full, "awaits_memory")
        awaits_lds = named(m, exceeds(self._lgkm, head.waits.lgkm), "awaits_lds")
        blocked = awaits_memory | awaits_lds | self.at_barrier | self.sleeping | (self.issued & head.follows)

        m.d.sync += self.issued.eq(self.grant)
        with m.If(self.grant):
            m.d.sync += [
                self.ready_for.eq(_route(second, independent.bit_select(~odd, 1) & ~second.follows)),
                self.next_pipe.eq(second.pipe),
                self.next_tag.eq(self.next_tag + 1),
            ]
        with m.Else():
            m.d.sync += [
                self.ready_for.eq(_route(head, independent.bit_select(odd, 1) & ~blocked)),
                self.next_pipe.eq(head.pipe),
            ]
        m.d.sync += [self.last.eq(head), self.last_tag.eq(self.next_tag)]

        stall = Signal(STATE_BITS)
        with m.If(~self.resident):
            m.d.comb += stall.eq(WarpState.EMPTY)
        with m.Elif(self.at_barrier):
            m.d.comb += stall.eq(WarpState.BARRIER)
        with m.Elif(self.sleeping):
            m.d.comb += stall.eq(WarpState.SLEEP)
        with m.Elif(~self._filled.bit_select(odd, 1)):
            # The other entry still holds the instruction that issued last.
            waiting = Mux(second.stops_fetch, WarpState.BRANCH, WarpState.FETCH)
            m.d.comb += stall.eq(Mux(second.drains, WarpState.DRAIN, waiting))
        with m.Elif(head.drains):
            m.d.comb += stall.eq(WarpState.DRAIN)
        with m.Elif(awaits_memory):
            m.d.comb += stall.eq(WarpState.WAIT_MEMORY)
        with m.Elif(awaits_lds):
            m.d.comb += stall.eq(WarpState.WAIT_LDS)
        with m.Elif(head.overwrites & exporting):
            m.d.comb += stall.eq(WarpState.PIPE_BUSY)
        with m.Else():
            m.d.comb += stall.eq(WarpState.ALU_DEPENDENCY)
        # `ready_for` was decided a cycle ago, and for another instruction if there has been a grant since.
        m.d.comb += self.stall.eq(Mux(self.issued, stall, delayed(m, stall, name="stall_before")))


def _route(entry: Any, ready: Value) -> Value:
    return Cat(ready & entry.pipe.matches(*pipes) for pipes in ROUTES)


# These two are written as gates, because a carry chain is larger and slower at four bits.
def _greater(counter: Value, threshold: Value | int) -> Value:
    result = 0
    for bit, count in enumerate(counter):
        limit = threshold >> bit & 1 if isinstance(threshold, int) else threshold[bit]
        result = Mux(count == limit, result, count)
    return result


def _step(counter: Value, down: Value) -> Value:
    return counter ^ Cat(Cat(bit ^ down for bit in counter[:n]).all() for n in range(len(counter)))
