"""What the scheduler knows of one warp, and whether the warp could issue in the next cycle.

To let a warp issue on consecutive cycles, the slot holds its next two instructions and tests both; the grant
then only chooses between the two answers. Everything else learns of a grant one cycle later.
"""

from typing import Annotated

from warpsmith_arch.isa.opcode import Pipe
from warpsmith_arch.limits import COUNTER_LIMIT, NO_WAIT, TAGS
from warpsmith_arch.ports.scheduler import Summary
from warpsmith_arch.record import Many, Record
from warpsmith_arch.trace import WarpState
from warpsmith_model.jit import jit
from warpsmith_model.primitives import bit


class WarpSlot(Record):
    # An instruction sits in the entry that its tag's lowest bit names.
    entries: Annotated[Many[Summary], 2]
    filled: Annotated[Many[bool], 2]
    # The tags of the next instruction to be summarised, to enter the slot and to issue.
    summary_tag: int
    refill_tag: int
    next_tag: int
    # The tags that have issued and are not complete.
    pending: int
    outstanding_loads: int
    lgkm: int
    stores: int
    exports: int
    ready: bool
    next_pipe: Pipe


@jit
def following(tag: int) -> int:
    return tag + 1 & TAGS - 1


@jit
def wants_refill(slot: WarpSlot) -> bool:
    return slot.summary_tag != slot.refill_tag and (slot.refill_tag - slot.next_tag & TAGS - 1) != 2


@jit
def count_issue(slot: WarpSlot, tag: int) -> None:
    """One cycle after the grant."""
    last = slot.entries[tag & 1]
    if last.pipe != Pipe.MEMORY:
        slot.pending |= bit(tag)
    slot.outstanding_loads += last.counts_vm
    slot.lgkm += last.counts_lgkm
    slot.stores += last.counts_vs
    slot.exports += last.pipe >= Pipe.SPECIAL


@jit
def decide(slot: WarpSlot, granted: bool, issued: bool, suspended: bool) -> int:
    """Sets `ready` for the next cycle, and returns what would keep the head from being so."""
    odd = slot.next_tag & 1
    head, second = slot.entries[odd], slot.entries[1 - odd]
    at_limit = max(slot.outstanding_loads, slot.lgkm, slot.stores) >= COUNTER_LIMIT
    # While `issued` is high the counts lack that instruction, so any wait is taken to be unmet.
    awaits_memory = (
        _exceeds(slot.outstanding_loads, head.waits.vm, issued)
        | (head.waits.stores & ((slot.stores > 0) | issued))
        | ((head.pipe == Pipe.MEMORY) & at_limit)
    )
    awaits_lds = _exceeds(slot.lgkm, head.waits.lgkm, issued)

    if not slot.filled[odd]:
        # The other entry still holds the instruction that issued last.
        stall = (
            WarpState.DRAIN if second.drains else WarpState.BRANCH if second.stops_fetch else WarpState.FETCH
        )
    elif head.drains:
        stall = WarpState.DRAIN
    elif awaits_memory:
        stall = WarpState.WAIT_MEMORY
    elif awaits_lds:
        stall = WarpState.WAIT_LDS
    elif head.overwrites and slot.exports:
        stall = WarpState.PIPE_BUSY
    else:
        stall = WarpState.ALU_DEPENDENCY

    if granted:
        blocked = second.follows | ((second.pipe == Pipe.MEMORY) & at_limit)
        slot.ready = _is_independent(slot, 1 - odd) and not blocked
        slot.next_pipe, slot.next_tag, slot.filled[odd] = second.pipe, following(slot.next_tag), False
    else:
        blocked = awaits_memory | awaits_lds | suspended | (issued & head.follows)
        slot.ready = _is_independent(slot, odd) and not blocked
        slot.next_pipe = head.pipe
    return stall.value


@jit
def _exceeds(count: int, threshold: int, issued: bool) -> bool:
    return (count > threshold) | (issued & (threshold != NO_WAIT))


@jit
def _is_independent(slot: WarpSlot, parity: int) -> bool:
    entry = slot.entries[parity]
    obstacles = entry.depends & slot.pending | entry.overwrites * slot.exports
    return (slot.filled[parity] != 0) & (obstacles == 0)
