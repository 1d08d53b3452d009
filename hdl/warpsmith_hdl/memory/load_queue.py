"""The queue in which loads from the L1 wait, in order, until their lines have come. LDS work passes it by."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.ports.memory_stages import STAMP_BITS
from warpsmith_hdl.memory.logic import (
    count,
)
from warpsmith_hdl.memory.records import Layouts


class LoadQueue(wiring.Component):
    """A pass `leaves` three cycles or more after it was pushed, and the banks must take it then."""

    def __init__(self, config: Config) -> None:
        self.config, self.layouts = config, Layouts(config)
        super().__init__(
            {
                "push": In(1),
                "load": In(self.layouts.load),
                "has_room": Out(1),
                "pushed": Out(STAMP_BITS),
                "level": Out(range(config.load_queue_depth + 1)),
                # The serial number of the oldest load that missed and whose line has not come.
                "is_missing": In(1),
                "missing": In(range(2 * config.load_queue_depth)),
                # Stores that hit have yet to reach the L1.
                "updating": In(1),
                "crowded": In(1),
                # The head waits only for those stores, so no more of them may start.
                "held_up": Out(1),
                "leaves": Out(1),
                "leaving": Out(self.layouts.load),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        depth = self.config.load_queue_depth
        m.submodules.entries = entries = Memory(
            shape=self.layouts.load, depth=depth, init=[], attrs={"no_rw_check": 1}
        )
        write, head = entries.write_port(), entries.read_port()
        has_head, pops, read = Signal(), Signal(), Signal(range(2 * depth))
        head_serial, leaving = Signal.like(read), Signal(self.layouts.load, reset_less=True)
        has_line = has_head & ~(self.is_missing & (self.missing == head_serial))
        has_more = read != self.pushed[: len(read)]
        m.d.comb += [
            write.en.eq(self.push),
            write.addr.eq(self.pushed),
            write.data.eq(self.load),
            self.has_room.eq(~self.level[-1]),
            pops.eq(has_line & ~self.updating & ~self.crowded),
            head.en.eq(pops | ~has_head),
            head.addr.eq(read),
            self.leaving.eq(leaving),
        ]
        m.d.sync += [self.held_up.eq(has_line & self.updating), self.leaves.eq(pops), leaving.eq(head.data)]
        with m.If(self.push):
            m.d.sync += self.pushed.eq(self.pushed + 1)
        with m.If(head.en):
            m.d.sync += [has_head.eq(has_more), head_serial.eq(read), read.eq(Mux(has_more, read + 1, read))]
        count(m, self.level, self.push, pops)
        return m
