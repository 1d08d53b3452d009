"""Finds, once for each instruction, which of its warp's last eight it must wait for.

Hazards handled here: reads of vector and scalar registers, VCC, EXEC and SCC after a write, and writes after
a write by another pipe. Each pipe completes in order, and scalar operands are read in order, so neither needs
more. Loads are not tracked: programs wait for them with `s_waitcnt`.
"""

from typing import Annotated

from warpsmith_arch.config import Config
from warpsmith_arch.isa.opcode import Pipe
from warpsmith_arch.limits import HAZARD_BITS, MAX_WARPS, NO_WAIT, PASSES, SOURCES, TAGS
from warpsmith_arch.ports.frontend import Arrival
from warpsmith_arch.ports.scheduler import Summary
from warpsmith_arch.record import Many, Record
from warpsmith_model.codes import BOTH_HALVES, EXEC_PAIR, VCC_PAIR, halves_of, is_scalar, is_vector
from warpsmith_model.jit import jit
from warpsmith_model.primitives import bit, clear, copy
from warpsmith_model.vector.banks import has_conflict

_KEY = (1 << HAZARD_BITS) - 1


class Registers(Record):
    """Sets of vector registers, by the low bits of their numbers, and of scalar ones, by pair."""

    vectors: int
    even_scalars: int
    odd_scalars: int
    exec_mask: bool
    scc: bool


class History(Record):
    pipe: Pipe
    writes: Registers


class Dependencies(Record):
    history: Annotated[Many[History], MAX_WARPS * TAGS]
    last_exports: Annotated[Many[bool], MAX_WARPS]
    reads: Registers
    writes: Registers


@jit
def summarise(dependencies: Dependencies, arrival: Arrival, summary: Summary, config: Config) -> None:
    decoded, effects, waits = arrival.instruction.decoded, arrival.effects, arrival.waits
    _find_reads(arrival, dependencies.reads)
    _find_writes(arrival, dependencies.writes)
    summary.pipe = decoded.pipe
    summary.depends = _earlier_writers(dependencies, arrival)
    summary.overwrites = decoded.pipe == Pipe.VECTOR and dependencies.writes.vectors != 0
    summary.follows = (
        summary.depends >> (arrival.tag - 1 & TAGS - 1) & 1 != 0
        or (summary.overwrites and dependencies.last_exports[arrival.warp] != 0)
        or waits.vm != NO_WAIT
        or waits.lgkm != NO_WAIT
        or waits.stores
        or effects.drains
    )
    copy(summary.waits, waits)
    summary.drains, summary.stops_fetch = effects.drains, arrival.instruction.stops_fetch
    if effects.drains:
        summary.depends = (1 << TAGS) - 1
        summary.waits.vm, summary.waits.lgkm, summary.waits.stores = 0, 0, True
    summary.counts_vm, summary.counts_lgkm = effects.counts_vm, effects.counts_lgkm
    summary.counts_vs = effects.counts_vs
    summary.lanes.two_passes, summary.lanes.writes_mask = decoded.two_passes, decoded.writes_scalar
    summary.lanes.conflicts = int(has_conflict(decoded.passes[0], config))
    summary.lanes.conflicts += decoded.two_passes and has_conflict(decoded.passes[1], config)

    mine = dependencies.history[arrival.warp * TAGS + arrival.tag]
    mine.pipe = decoded.pipe
    copy(mine.writes, dependencies.writes)
    dependencies.last_exports[arrival.warp] = decoded.pipe >= Pipe.SPECIAL


@jit
def _earlier_writers(dependencies: Dependencies, arrival: Arrival) -> int:
    decoded = arrival.instruction.decoded
    loads_scalars = decoded.pipe == Pipe.MEMORY and decoded.writes_scalar
    tags = bit(arrival.tag)
    for tag in range(TAGS):
        theirs = dependencies.history[arrival.warp * TAGS + tag]
        # A scalar load may write 16 registers; the scalar unit's own writes are long done by then.
        writes_scalars_late = (theirs.writes.even_scalars | theirs.writes.odd_scalars != 0) & (
            theirs.pipe != Pipe.SCALAR
        )
        write_after_write = _overlap(dependencies.writes, theirs.writes) | (
            loads_scalars & writes_scalars_late
        )
        read_after_write = _overlap(dependencies.reads, theirs.writes)
        tags |= bit(tag) * (read_after_write | (write_after_write & (theirs.pipe != decoded.pipe)))
    return tags


@jit
def _overlap(a: Registers, b: Registers) -> bool:
    registers = a.vectors & b.vectors | a.even_scalars & b.even_scalars | a.odd_scalars & b.odd_scalars
    return (registers != 0) | (a.exec_mask & b.exec_mask) | (a.scc & b.scc)


@jit
def _add_scalars(registers: Registers, pair: int, halves: int) -> None:
    registers.even_scalars |= bit(pair) * (halves & 1)
    registers.odd_scalars |= bit(pair) * (halves >> 1)
    registers.exec_mask |= pair == EXEC_PAIR


@jit
def _find_reads(arrival: Arrival, reads: Registers) -> None:
    decoded, effects = arrival.instruction.decoded, arrival.effects
    clear(reads)
    reads.exec_mask, reads.scc = effects.reads_exec, effects.reads_scc
    for index in range(PASSES):
        for source in range(SOURCES):
            code = decoded.passes[index].sources[source]
            if is_vector(code):
                reads.vectors |= bit(code & _KEY)
            elif is_scalar(code):
                _add_scalars(reads, code >> 1, halves_of(code, False))
    if decoded.reads_vcc:
        _add_scalars(reads, VCC_PAIR, BOTH_HALVES)
    # A load's further destinations are checked as reads.
    for offset in range(1, effects.loaded_registers):
        reads.vectors |= bit(decoded.passes[0].destination + offset & _KEY)


@jit
def _find_writes(arrival: Arrival, writes: Registers) -> None:
    decoded = arrival.instruction.decoded
    clear(writes)
    writes.exec_mask, writes.scc = arrival.effects.writes_exec, arrival.effects.writes_scc
    for index in range(PASSES):
        if decoded.passes[index].writes_vector:
            writes.vectors |= bit(decoded.passes[index].destination & _KEY)
    if decoded.writes_scalar:
        code = decoded.scalar_destination
        _add_scalars(writes, code >> 1, halves_of(code, decoded.wide_scalar))
