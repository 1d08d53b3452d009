"""The queue in which finished passes wait for a register port or the bus, and where instructions retire."""

from typing import Annotated

from warpsmith_arch import limits
from warpsmith_arch.isa.memory_ops import HIGH_HALF, LOW_HALF
from warpsmith_arch.ports.memory import BLOCK_BYTES, MemoryInputs, MemoryOutputs
from warpsmith_arch.ports.memory_stages import BANKS, LGKM, RESULT_QUEUE_DEPTH, VM, VS, Target
from warpsmith_arch.record import Ints, Record, Words
from warpsmith_model.jit import jit
from warpsmith_model.memory.banks import merge
from warpsmith_model.memory.records import Pass, Passes, end_pass


class Results(Record):
    entries: Annotated[Ints, RESULT_QUEUE_DEPTH]
    pushed: int
    popped: int
    # No more passes may enter the banks.
    crowded: bool
    # Stores that hit and have not yet written the L1.
    updates: int
    # The oldest is a store that is ready for the bus.
    wants_write: bool


@jit
def push(results: Results, passes: Passes, index: int) -> None:
    delivery = passes.pool[index].delivery
    if delivery.retires or (delivery.target != Target.NONE and delivery.target != Target.LDS):
        results.entries[results.pushed % RESULT_QUEUE_DEPTH] = index
        results.pushed += 1
    else:
        end_pass(passes, index)


@jit
def deliver(
    results: Results,
    passes: Passes,
    bus_is_free: bool,
    filling: bool,
    l1: Words,
    inputs: MemoryInputs,
    outputs: MemoryOutputs,
) -> None:
    """Drops the oldest result if it was taken. A store that hit first writes the L1, when no fill does."""
    index = results.entries[results.popped % RESULT_QUEUE_DEPTH]
    cut = passes.pool[index]
    delivery = cut.delivery
    requests, replies = inputs.partitions[delivery.partition], outputs.partitions[delivery.partition]
    if delivery.target == Target.VECTOR and not requests.vector_write_taken:
        return
    if delivery.target == Target.SCALAR and not requests.scalar_write_taken:
        return
    if delivery.target == Target.BUS:
        if cut.updates_l1 and not filling:
            for bank in range(BANKS):
                dword = cut.row * BANKS + bank
                l1[dword] = merge(l1[dword], cut.values[bank], cut.byte_enables >> 4 * bank)
            cut.updates_l1 = False
            results.updates -= 1
        if not (results.wants_write and bus_is_free):
            return
    replies.vector_write.valid = replies.scalar_write.valid = replies.line_fill.valid = False
    retire, retires = replies.retire, delivery.retires
    retire.valid, retire.warp = retires != 0, delivery.warp
    retire.vm, retire.lgkm, retire.vs = retires & VM != 0, retires & LGKM != 0, retires & VS != 0
    results.wants_write = False
    results.popped += 1
    end_pass(passes, index)


@jit
def show(results: Results, cut: Pass, outputs: MemoryOutputs) -> None:
    """Offers the oldest result."""
    delivery = cut.delivery
    replies = outputs.partitions[delivery.partition]
    if delivery.target == Target.VECTOR:
        write = replies.vector_write
        write.valid, write.register, write.octet, write.mask = (
            True,
            delivery.register,
            delivery.octet,
            cut.mask,
        )
        write.halves = 0b01 if delivery.form & LOW_HALF else 0b10 if delivery.form & HIGH_HALF else 0b11
        for lane in range(BANKS):
            write.values[lane] = cut.values[lane]
    elif delivery.target == Target.SCALAR:
        pair = replies.scalar_write
        pair.valid, pair.warp, pair.pair, pair.mask = (
            True,
            delivery.warp,
            delivery.register >> 1 & 63,
            cut.mask,
        )
        pair.values[0], pair.values[1] = cut.values[0], cut.values[1]
    elif delivery.target == Target.FETCH:
        replies.line_fill.valid = True
        for lane in range(limits.FETCH_DWORDS):
            replies.line_fill.dwords[lane] = cut.values[lane]
    elif delivery.target == Target.BUS and not cut.updates_l1:
        request = outputs.request
        results.wants_write = request.valid = request.write.valid = True
        request.address, request.write.byte_enables = cut.block * BLOCK_BYTES, cut.byte_enables
        for bank in range(BANKS):
            request.write.block[bank] = cut.values[bank]
