"""Steps through an instruction's active threads, in groups of `special_lanes`."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.isa.special_ops import FIRST_OF_THREE_SOURCES, FIRST_OF_TWO_SOURCES, PARTS
from warpsmith_arch.isa.special_ops import SpecialOperation as Op
from warpsmith_arch.limits import RETURN_LANES, SOURCES
from warpsmith_arch.ports.export import Export
from warpsmith_hdl.layouts import layout
from warpsmith_hdl.vector.special.buffers import SOURCE_BITS, lowest, vector_sources, without_lowest

WORD_BYTES = 4


class Sequencer(wiring.Component):
    """Gives one step a cycle. A group reads one source a step, and then takes one for each further part.

    The first group reads all the sources, and the others only the vector registers.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        step = {
            # The group's first active thread, or 0 if the warp has none, and which of its lanes are active.
            "thread": range(config.warp_size),
            "active": config.special_lanes,
            "source": SOURCE_BITS,
            # The operands that take that source. The last source stands in for those that there are not.
            "loads": SOURCES,
            # The first byte of the result that this step makes.
            "part": range(WORD_BYTES),
            "done": 1,
            "closes_octet": 1,
            "last": 1,
            "reads_thread": 1,
        }
        super().__init__(
            {
                "next": In(layout(Export, config)),
                "starts": Out(1),
                "advance": In(1),
                "pipeline_empty": In(1),
                "instruction": Out(layout(Export, config)),
                "step": Out(data.StructLayout(step)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        step, operation = self.step, self.next.operation
        busy, one_group, reads_thread = Signal(), Signal(), Signal()
        reads_next = operation.matches(Op.READ_FIRST_THREAD, Op.READ_THREAD)
        # A read of one thread goes round the lanes, so it must find nothing there to overtake.
        may_start = self.next.valid & (~reads_next | (self.pipeline_empty & ~busy))

        # An idle sequencer copies the next instruction on every cycle, so that little depends on `starts`.
        free = Signal()
        m.d.comb += free.eq(self.advance & (~busy | (step.done & step.last)))
        m.d.comb += self.starts.eq(free & may_start)
        instruction = Signal.like(self.next, reset_less=True)
        with m.If(free):
            m.d.sync += [
                busy.eq(may_start),
                instruction.eq(self.next),
                reads_thread.eq(reads_next),
                one_group.eq(reads_next | (operation == Op.WRITE_THREAD)),
            ]
        m.d.comb += [self.instruction.eq(instruction), step.reads_thread.eq(reads_thread)]
        self._steps(m, busy, free)
        self._threads(m, busy, free, one_group)
        return m

    def _steps(self, m: Module, busy: Value, free: Value) -> None:
        step, operation = self.step, self.next.operation
        sources, unread = Signal(SOURCES), Signal(SOURCES)
        part, last_part, stride = (Signal.like(step.part, name=n) for n in ("part", "last_part", "stride"))
        later = without_lowest(unread)
        m.d.comb += [
            step.source.eq(lowest(unread)),
            step.part.eq(part),
            step.done.eq(busy & ~later.any() & (part == last_part)),
        ]
        load = Const(0)
        for n in range(SOURCES):
            load = Mux(sources[n], unread[n] & ~later[n], load)
            m.d.comb += step.loads[n].eq(load)

        with m.If(free):
            needed = Cat(1, operation >= FIRST_OF_TWO_SOURCES, operation >= FIRST_OF_THREE_SOURCES)
            m.d.sync += [sources.eq(needed), unread.eq(needed), part.eq(0), last_part.eq(0)]
            for parted, parts in PARTS.items():
                with m.If(operation == parted):
                    m.d.sync += [
                        stride.eq(WORD_BYTES // parts),
                        last_part.eq(WORD_BYTES - WORD_BYTES // parts),
                    ]
        with m.Elif(self.advance & step.done):
            # A lone source is read again even if it is a scalar, since a move may have put zero in its place.
            again = vector_sources(self.instruction.words) | ~sources[1]
            m.d.sync += [unread.eq(sources & again), part.eq(0)]
        with m.Elif(self.advance):
            m.d.sync += [unread.eq(later), part.eq(Mux(later.any(), 0, part + stride))]

    def _threads(self, m: Module, busy: Value, free: Value, one_group: Value) -> None:
        config, step = self.config, self.step
        octets = config.warp_size // RETURN_LANES
        octet, later_octets, threads = Signal(config.octet_bits), Signal(octets), Signal(RETURN_LANES)
        later_threads = without_lowest(threads, config.special_lanes)
        group = threads ^ later_threads
        m.d.comb += [
            step.thread.eq(Cat(lowest(threads), octet)),
            step.closes_octet.eq(one_group | ~later_threads.any()),
            step.last.eq(one_group | (~later_threads.any() & ~later_octets.any())),
            step.active.eq(
                Cat(busy & group[n :: config.special_lanes].any() for n in range(len(step.active)))
            ),
        ]

        def enter(candidates: Value, exec_mask: Value) -> None:
            m.d.sync += [
                octet.eq(lowest(candidates)),
                later_octets.eq(without_lowest(candidates)),
                threads.eq(exec_mask.word_select(lowest(candidates), RETURN_LANES)),
            ]

        with m.If(free):
            exec_mask = self.next.exec_mask
            enter(Cat(exec_mask.word_select(n, RETURN_LANES).any() for n in range(octets)), exec_mask)
        with m.Elif(self.advance & step.done & step.closes_octet):
            enter(later_octets, self.instruction.exec_mask)
        with m.Elif(self.advance & step.done):
            m.d.sync += threads.eq(later_threads)
