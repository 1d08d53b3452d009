"""The simulated memory behind the bus, which every back end uses.

Reads are answered in order and writes are acknowledged in order, each `memory_latency` cycles or more after
it was taken. A request touches the memory only when it is answered, so under jitter a read and a write pass
each other, as they may on AXI.
"""

from typing import Annotated

import numpy as np

from warpsmith_arch.config import Config
from warpsmith_arch.ports.memory import BLOCK_BYTES, BusInputs, BusReply, BusRequest
from warpsmith_arch.record import Bytes, Many, Record, Words
from warpsmith_model.jit import jit

# The most reads in flight, and the most writes.
CAPACITY = 256
_BLOCK_WORDS = BLOCK_BYTES // 4


class Transfer(Record):
    due: int
    address: int
    byte_enables: int
    block: Annotated[Words, _BLOCK_WORDS]


class Channel(Record):
    transfers: Annotated[Many[Transfer], CAPACITY]
    taken: int
    answered: int


class BusMemory(Record):
    """All zeros at each launch."""

    outputs: BusInputs
    cycle: int
    # The first cycle on which the bandwidth allows another request.
    free_at: int
    draws: int
    reads: Channel
    writes: Channel


@jit
def tick(bus: BusMemory, request: BusRequest, memory: Bytes, config: Config) -> None:
    """The clock edge. Reads outside `memory` give zeros, and writes there are dropped."""
    outputs, reads, writes = bus.outputs, bus.reads, bus.writes
    if request.valid and outputs.ready:
        _take(bus, writes if request.write.valid else reads, request, config)
    bus.cycle += 1

    outputs.reply.valid = _is_due(reads, bus.cycle)
    if outputs.reply.valid:
        _read(reads.transfers[reads.answered % CAPACITY], memory, outputs.reply)
        reads.answered += 1
    outputs.write_done = _is_due(writes, bus.cycle)
    if outputs.write_done:
        _write(writes.transfers[writes.answered % CAPACITY], memory)
        writes.answered += 1

    stalls = config.memory_stall_percent > 0 and _draw(bus, 100, config) < config.memory_stall_percent
    has_room = max(reads.taken - reads.answered, writes.taken - writes.answered) < CAPACITY
    outputs.ready = bus.cycle >= bus.free_at and has_room and not stalls


@jit
def _take(bus: BusMemory, channel: Channel, request: BusRequest, config: Config) -> None:
    transfer = channel.transfers[channel.taken % CAPACITY]
    channel.taken += 1
    transfer.due = bus.cycle + config.memory_latency + _draw(bus, config.memory_jitter + 1, config)
    transfer.address = request.address
    transfer.byte_enables = request.write.byte_enables
    for word in range(_BLOCK_WORDS):
        transfer.block[word] = request.write.block[word]
    bus.free_at = bus.cycle + BLOCK_BYTES // config.memory_bytes_per_cycle


@jit
def _is_due(channel: Channel, cycle: int) -> bool:
    return channel.answered < channel.taken and channel.transfers[channel.answered % CAPACITY].due <= cycle


@jit
def _read(transfer: Transfer, memory: Bytes, reply: BusReply) -> None:
    for word in range(_BLOCK_WORDS):
        value = np.int64(0)
        for byte in range(4):
            address = transfer.address + 4 * word + byte
            if address < len(memory):
                value |= np.int64(memory[address]) << 8 * byte
        reply.block[word] = value


@jit
def _write(transfer: Transfer, memory: Bytes) -> None:
    for byte in range(BLOCK_BYTES):
        if transfer.byte_enables >> byte & 1 and transfer.address + byte < len(memory):
            memory[transfer.address + byte] = np.int64(transfer.block[byte >> 2]) >> 8 * (byte & 3) & 0xFF


@jit
def _draw(bus: BusMemory, limit: int, config: Config) -> int:
    """A seeded number below `limit`: a hash of the count of draws, in products that fit 63 bits."""
    bus.draws += 1
    value = (bus.draws + config.memory_seed * 0x3C6E_F35F) & 0xFFFF_FFFF
    for _ in range(2):
        value = ((value ^ value >> 16) * 0x045D_9F3B) & 0xFFFF_FFFF
    return (value * limit) >> 32
