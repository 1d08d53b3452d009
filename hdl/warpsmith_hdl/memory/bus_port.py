"""Puts misses and stores on the bus, and writes the replies into the L1.

The bus keeps no order between reads and writes, so a miss waits until the last store to its set is
acknowledged. A store cannot pass a read of its line, because it waits for the line to settle.
"""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.ports.memory import BusInputs, BusRequest
from warpsmith_arch.ports.memory_stages import BLOCK_BITS, LINE_BLOCKS, MOST_UNACKNOWLEDGED_WRITES, STAMP_BITS
from warpsmith_hdl.layouts import layout
from warpsmith_hdl.memory.logic import (
    count,
    is_outstanding,
)
from warpsmith_hdl.memory.records import Dwords, Layouts


class BusPort(wiring.Component):
    """A miss is on the bus after two cycles or more, and a reply is a `fill` in the cycle after it came."""

    def __init__(self, config: Config) -> None:
        self.config, self.layouts = config, Layouts(config)
        super().__init__(
            {
                "bus": In(layout(BusInputs, config)),
                "request": Out(layout(BusRequest, config)),
                "misses": In(1),
                "miss": In(self.layouts.miss),
                "has_miss_slot": Out(1),
                # Stores are counted from when they pass the tags.
                "stores": In(1),
                "writes": Out(STAMP_BITS),
                "may_write": Out(1),
                "wants_write": In(1),
                "result": In(self.layouts.result),
                "bus_is_free": Out(1),
                "fills": Out(1),
                "fill_row": Out(self.layouts.l1_row),
                "fill": Out(Dwords),
                # The serial number of the next load to be queued, and of the oldest whose line is missing.
                "next_load": In(range(2 * config.load_queue_depth)),
                "missing": Out(range(2 * config.load_queue_depth)),
                "is_missing": Out(1),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        unacknowledged = Signal(range(MOST_UNACKNOWLEDGED_WRITES + 1))
        count(m, unacknowledged, self.stores, self.bus.write_done)
        with m.If(self.stores):
            m.d.sync += self.writes.eq(self.writes + 1)
        m.d.comb += [self.may_write.eq(~unacknowledged[-1]), self.busy.eq(unacknowledged.any())]
        self._request(m, unacknowledged)
        self._receive(m)
        return m

    def _request(self, m: Module, unacknowledged: Signal) -> None:
        """Reads and writes take turns, and a request that was refused stays."""
        m.submodules.unsent = unsent = SyncFIFO(width=self.layouts.miss.size, depth=self.config.miss_slots)
        miss, request, ready = data.View(self.layouts.miss, unsent.r_data), self.request, self.bus.ready
        reading, block = Signal(), Signal(range(LINE_BLOCKS), name="requested_block")
        m.d.comb += [
            unsent.w_en.eq(self.misses),
            unsent.w_data.eq(self.miss),
            unsent.r_en.eq(reading & ready & block.all()),
            request.valid.eq(reading | self.wants_write),
            request.address.eq(Mux(reading, Cat(block, miss.wanted), self.result.block) << BLOCK_BITS),
            request.write.valid.eq(~reading),
            request.write.byte_enables.eq(self.result.byte_enables),
            request.write.block.eq(self.result.values),
            self.bus_is_free.eq(ready & ~reading),
        ]
        with m.If(reading & ready):
            m.d.sync += [block.eq(block + 1), reading.eq(~block.all() & ~self.wants_write)]
        with m.Elif(~reading & unsent.r_rdy & (ready | ~self.wants_write)):
            m.d.sync += reading.eq(~is_outstanding(miss.store_stamp, self.writes, unacknowledged))

    def _receive(self, m: Module) -> None:
        line = Signal.like(self.miss.line, name="filled_line")
        m.submodules.slots = slots = SyncFIFO(
            width=len(line) + len(self.missing), depth=self.config.miss_slots
        )
        block, reply = Signal(range(LINE_BLOCKS), name="received_block"), Signal(Dwords, reset_less=True)
        m.d.sync += [self.fills.eq(self.bus.reply.valid), reply.eq(self.bus.reply.block)]
        with m.If(self.fills):
            m.d.sync += block.eq(block + 1)
        m.d.comb += [
            slots.w_en.eq(self.misses),
            slots.w_data.eq(Cat(self.miss.line, self.next_load)),
            slots.r_en.eq(self.fills & block.all()),
            Cat(line, self.missing).eq(slots.r_data),
            self.is_missing.eq(slots.r_rdy),
            self.has_miss_slot.eq(~slots.level[-1]),
            self.fill_row.eq(Cat(block, line)),
            self.fill.eq(reply),
        ]
