"""Puts misses and stores on the bus, and writes the replies into the L1.

The bus keeps no order between reads and writes, so a miss waits until the last store to its set is
acknowledged. A store cannot pass a read of its line, because it waits for the line to settle.
"""

from typing import Annotated

from warpsmith_arch import limits
from warpsmith_arch.ports.memory import BLOCK_BYTES, BusInputs, BusReply, BusRequest
from warpsmith_arch.ports.memory_stages import BANKS, LINE_BLOCKS
from warpsmith_arch.record import Many, Record, Words
from warpsmith_model.jit import jit
from warpsmith_model.memory.records import is_outstanding
from warpsmith_model.primitives import forward


class Miss(Record):
    # In lines of memory, and of the L1.
    wanted: int
    line: int
    store_stamp: int


class BusPort(Record):
    slots: Annotated[Many[Miss], limits.MAX_MISS_SLOTS]
    # Counts of lines.
    misses: int
    filled: int
    # Counts of blocks.
    requested: int
    received: int
    # Counts of stores, from when they pass the tags.
    writes: int
    acknowledged: int
    # A read has the bus in this cycle.
    reading: bool
    reply: BusReply


@jit
def queue_miss(port: BusPort, wanted: int, line: int, store_stamp: int) -> None:
    miss = port.slots[port.misses % limits.MAX_MISS_SLOTS]
    miss.wanted, miss.line, miss.store_stamp = wanted, line, store_stamp
    port.misses += 1


@jit
def arbitrate(port: BusPort, ready: bool, wants_write: bool) -> None:
    """Reads and writes take turns, and a request that was refused stays."""
    if port.reading:
        if ready:
            port.requested += 1
            port.reading = port.requested % LINE_BLOCKS != 0 and not wants_write
    elif port.requested < LINE_BLOCKS * port.misses and (ready or not wants_write):
        miss = port.slots[port.requested // LINE_BLOCKS % limits.MAX_MISS_SLOTS]
        port.reading = not is_outstanding(miss.store_stamp, port.writes, port.writes - port.acknowledged)


@jit
def receive(port: BusPort, bus: BusInputs, l1: Words) -> None:
    if port.reply.valid:
        miss = port.slots[port.filled % limits.MAX_MISS_SLOTS]
        row = miss.line * LINE_BLOCKS + port.received % LINE_BLOCKS
        for bank in range(BANKS):
            l1[row * BANKS + bank] = port.reply.block[bank]
        port.received += 1
        port.filled = port.received // LINE_BLOCKS
    forward(port.reply, bus.reply)
    if bus.write_done:
        port.acknowledged += 1


@jit
def show_read(port: BusPort, request: BusRequest) -> None:
    miss = port.slots[port.requested // LINE_BLOCKS % limits.MAX_MISS_SLOTS]
    request.valid, request.write.valid = True, False
    request.address = (miss.wanted * LINE_BLOCKS + port.requested % LINE_BLOCKS) * BLOCK_BYTES
