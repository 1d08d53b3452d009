"""The part of a scheduler that a policy defines."""

from typing import Annotated

from warpsmith_arch.isa.opcode import Pipe
from warpsmith_arch.ports.common import PORTS, WARPS, Slot, WarpEvent, WarpSet
from warpsmith_arch.ports.instruction import Threshold
from warpsmith_arch.ports.scalar import Priority
from warpsmith_arch.record import Many, Record


class WarpFacts(Record):
    next_pipe: Pipe
    outstanding_loads: Threshold
    priority: Priority
    group: Slot


class PickerInputs(Record):
    start: bool
    warp_start: WarpEvent
    resident: WarpSet
    at_barrier: WarpSet
    facts: Annotated[Many[WarpFacts], WARPS]
    # For each port, the warps that it could issue in this cycle. No warp is in two sets.
    eligible: Annotated[Many[WarpSet], PORTS]


class PickerOutputs(Record):
    """The only outputs in the core that follow the inputs within the cycle."""

    # For each port, one warp or none.
    grants: Annotated[Many[WarpSet], PORTS]
    # Warps that the policy holds back.
    throttled: WarpSet
