"""Takes jobs from the partitions in turn, and cuts each into steps, one a cycle.

A job's script runs once for each octet that has an active thread, or for an atomic or a swizzle once for each
such thread. A flat access runs it three times, for the threads in LDS, in scratch and in global memory.
"""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.isa.memory_ops import Kind, MemoryOperation, Segment
from warpsmith_arch.ports.memory import Space
from warpsmith_arch.ports.memory_stages import BANKS, LGKM, VM, VS, Target
from warpsmith_hdl.memory.logic import (
    lowest_bit,
    lowest_index,
    pick,
)
from warpsmith_hdl.memory.records import SERIAL_BITS, Layouts
from warpsmith_hdl.memory.script import Length, Script, cursor_layout, measure


class Sequencer(wiring.Component):
    """A job's first `plan` shows two cycles after the job was taken, with no gap after the job before.

    A plan is `ready` when its words are in the queue, and is replaced when it is ready and `advance` is set.
    """

    def __init__(self, config: Config) -> None:
        self.config, self.layouts = config, Layouts(config)
        partitions = config.partitions
        super().__init__(
            {
                "start": In(1),
                "paused": In(1),
                "offers": In(partitions),
                "jobs": In(data.ArrayLayout(self.layouts.job, partitions)),
                "takes": Out(partitions),
                "words_in": In(data.ArrayLayout(SERIAL_BITS, partitions)),
                "frees": Out(partitions),
                "first_kept": Out(SERIAL_BITS),
                "advance": In(1),
                "ready": Out(1),
                "plan": Out(self.layouts.plan),
                "busy": Out(1),
            }
        )
        self._working, self._partition = Signal(name="working"), Signal(range(partitions), name="partition")
        self._job = Signal(self.layouts.job, name="job", reset_less=True)
        self._length = Signal(Length, name="length", reset_less=True)
        self._cursor = Signal(cursor_layout(config), name="cursor", reset_less=True)
        # The threads of the octet that are not yet done.
        self._threads = Signal(BANKS, name="threads", reset_less=True)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.script = script = Script(self.config)
        job, planned, moves = self._job, Signal(), Signal()
        plan = Signal(self.layouts.plan, reset_less=True)
        by_thread = (job.operation.kind == Kind.ATOMIC) | (
            job.operation.as_value() == MemoryOperation.SWIZZLE
        )
        m.d.comb += [
            script.job.eq(job),
            script.cursor.eq(self._cursor),
            script.mask.eq(Mux(by_thread, lowest_bit(m, self._threads), self._threads)),
            script.leading_in.eq(self._cursor.count < self._length.lead_in),
            self.plan.eq(plan),
            moves.eq(self.advance & (self.ready | ~planned)),
            self.busy.eq(self._working | planned),
        ]
        self._await_words(m, planned)
        ends = Signal()
        with m.If(moves):
            m.d.sync += [
                planned.eq(self._working),
                plan.eq(script.plan),
                plan.step.delivery.partition.eq(self._partition),
                plan.step.delivery.retires.eq(Mux(ends, self._counters(), 0)),
            ]
        self._move_on(m, moves, script, ends)
        self._take_job(m, moves, ends | ~self._working)
        return m

    def _await_words(self, m: Module, planned: Value) -> None:
        plan, delivery = self.plan, self.plan.step.delivery
        has_words = delivery.target != Target.FETCH
        lacks_words = (pick(self.words_in, delivery.partition) - plan.end_needed)[SERIAL_BITS - 1]
        ends_job = self.advance & self.ready & delivery.retires.any()
        m.d.comb += [
            self.ready.eq(planned & ~(has_words & lacks_words)),
            self.frees.eq((planned & has_words) << delivery.partition),
            self.first_kept.eq(Mux(ends_job, plan.end_of_job, plan.first_kept)),
        ]

    def _counters(self) -> Value:
        operation = self._job.operation
        vector = Mux(self._job.returns, VM, VS) | Mux(operation.segment == Segment.FLAT, LGKM, 0)
        scalar_or_lds = Mux(operation.as_value() == MemoryOperation.FETCH, 0, LGKM)
        return Mux(operation.segment >= Segment.SCALAR, scalar_or_lds, vector)

    def _move_on(self, m: Module, moves: Value, script: Script, ends: Signal) -> None:
        job, cursor = self._job, self._cursor
        flat = job.operation.segment == Segment.FLAT
        other_threads = self._threads & ~script.mask
        later_octets = Cat(mask.any() & (cursor.octet < n) for n, mask in enumerate(job.exec_mask))
        script_ends = cursor.count == self._length.last_count
        spaces_end = ~flat | (cursor.space == Space.GLOBAL)
        m.d.comb += ends.eq(script_ends & spaces_end & ~other_threads.any() & ~later_octets.any())
        with m.If(moves & ~script_ends):
            m.d.sync += [
                cursor.count.eq(cursor.count + 1),
                cursor.element.eq(cursor.element + ~script.leading_in),
            ]
        with m.Elif(moves):
            m.d.sync += [cursor.count.eq(0), cursor.element.eq(0)]
            # Global memory comes last, so that a load retires through the load queue, in order.
            with m.If(flat):
                after_lds = Mux(cursor.space == Space.SCRATCH, Space.GLOBAL, Space.LDS)
                m.d.sync += cursor.space.eq(Mux(cursor.space == Space.LDS, Space.SCRATCH, after_lds))
            with m.If(spaces_end & other_threads.any()):
                m.d.sync += self._threads.eq(other_threads)
            with m.Elif(spaces_end):
                self._go_to_first_of(m, later_octets, job)

    def _go_to_first_of(self, m: Module, octets: Value, job: data.View) -> None:
        octet = lowest_index(m, octets)
        m.d.sync += [self._cursor.octet.eq(octet), self._threads.eq(pick(job.exec_mask, octet))]

    def _take_job(self, m: Module, moves: Value, is_free: Value) -> None:
        partitions, cursor = self.config.partitions, self._cursor
        turn, chosen, job = Signal(range(partitions)), Signal(range(partitions)), Signal(self.layouts.job)
        in_turn = (Cat(self.offers, self.offers) >> turn)[:partitions]
        takes = self.offers.any() & ~self.paused
        m.d.comb += [chosen.eq(turn + lowest_index(m, in_turn)), job.eq(pick(self.jobs, chosen))]
        length = measure(m, job)
        with m.If(moves & is_free):
            m.d.comb += self.takes.eq(takes << chosen)
            m.d.sync += [self._working.eq(takes), self._partition.eq(chosen), self._job.eq(job)]
            m.d.sync += [self._length.eq(length), cursor.count.eq(0), cursor.element.eq(0)]
            self._go_to_first_of(m, Cat(mask.any() for mask in job.exec_mask), job)
            m.d.sync += cursor.space.eq(Space.LDS)
            for space in (Space.GLOBAL, Space.SCRATCH, Space.SCALAR):
                with m.If(job.operation.segment == Segment[space.name]):
                    m.d.sync += cursor.space.eq(space)
            with m.If(takes):
                m.d.sync += turn.eq(chosen + 1)
        with m.If(self.start):
            m.d.sync += turn.eq(0)
