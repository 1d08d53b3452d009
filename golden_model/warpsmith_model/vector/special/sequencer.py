"""Steps through an instruction's active threads, in groups of `special_lanes`."""

import numpy as np

from warpsmith_arch import limits
from warpsmith_arch.config import Config
from warpsmith_arch.isa.special_ops import PARTS, SpecialOperation
from warpsmith_arch.ports.export import Export
from warpsmith_arch.record import Record
from warpsmith_model.jit import jit
from warpsmith_model.primitives import lowest
from warpsmith_model.vector.special import operands

_PARTS = np.array([PARTS.get(operation, 1) for operation in SpecialOperation])


class Sequencer(Record):
    busy: bool
    # The active threads of this group and of those after it.
    remaining: int
    cycles_left: int
    group_cycles: int


@jit
def start(sequencer: Sequencer, instruction: Export) -> None:
    """A group reads one source a cycle. Only the first group reads the scalar ones."""
    sources = operands.source_count(instruction.operation)
    vectors = 0
    for source in range(sources):
        vectors += instruction.words >> limits.PASSES * source & 1
    more_parts = _PARTS[instruction.operation] - 1
    sequencer.busy = True
    sequencer.remaining = instruction.exec_mask
    sequencer.cycles_left = sources + more_parts
    sequencer.group_cycles = max(vectors, 1) + more_parts


@jit
def completes_group(sequencer: Sequencer) -> bool:
    if not sequencer.busy:
        return False
    sequencer.cycles_left -= 1
    return sequencer.cycles_left == 0


@jit
def next_group(sequencer: Sequencer, instruction: Export, config: Config) -> int:
    """Returns the first active thread of the group that is complete, or 0 if the warp has none."""
    thread = lowest(sequencer.remaining) if sequencer.remaining else 0
    lanes = config.special_lanes
    sequencer.remaining &= ~((1 << lanes) - 1 << (thread & -lanes))
    if operands.reads_thread(instruction.operation) or operands.names_thread(instruction.operation):
        sequencer.remaining = 0
    sequencer.busy = sequencer.remaining != 0
    sequencer.cycles_left = sequencer.group_cycles
    return thread
