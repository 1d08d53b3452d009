"""The queue in which loads from the L1 wait, in order, until their lines have come. LDS work passes it by."""

from typing import Annotated

from warpsmith_arch.limits import MAX_LOAD_QUEUE_DEPTH
from warpsmith_arch.record import Ints, Record
from warpsmith_model.jit import jit
from warpsmith_model.memory.records import EMPTY, Passes


class LoadQueue(Record):
    entries: Annotated[Ints, MAX_LOAD_QUEUE_DEPTH]
    pushed: int
    popped: int
    # The oldest pass, once it has been read from the RAM, and the one that has the banks in this cycle.
    head: int
    leaving: int
    # Misses whose first pass has left.
    fills_used: int
    # The head waits only for stores to reach the L1, so no more of them may start.
    held_up: bool


@jit
def push(queue: LoadQueue, index: int) -> None:
    queue.entries[queue.pushed % MAX_LOAD_QUEUE_DEPTH] = index
    queue.pushed += 1


@jit
def tick(queue: LoadQueue, passes: Passes, stored: int, filled: int, updating: bool, crowded: bool) -> None:
    """`stored` is `pushed` as the cycle began."""
    queue.leaving, queue.held_up = EMPTY, False
    if queue.head != EMPTY:
        awaits_fill = passes.pool[queue.head].awaits_fill
        if awaits_fill and filled == queue.fills_used:
            return
        queue.held_up = updating
        if updating or crowded:
            return
        queue.leaving, queue.head = queue.head, EMPTY
        queue.popped += 1
        if awaits_fill:
            queue.fills_used += 1
    if queue.popped < stored:
        queue.head = queue.entries[queue.popped % MAX_LOAD_QUEUE_DEPTH]
