"""The dispatcher, which starts warps and counts barriers."""

from typing import Annotated

from warpsmith_arch.launch import Launch, LdsBytes
from warpsmith_arch.limits import MAX_USER_REGISTERS, MAX_WARP_SIZE
from warpsmith_arch.ports.common import (
    PARTITIONS,
    Register,
    ScalarWrite,
    Slot,
    VectorWrite,
    Warp,
    WarpSet,
)
from warpsmith_arch.record import Bits, Many, Record, Word

AXES = 3
USER_PAIRS = MAX_USER_REGISTERS // 2
# v0 holds a thread's id along each axis in this many bits, x lowest.
THREAD_ID_BITS = 10


class WarpStart(Record):
    """The warp's registers (EXEC too) have been written, and it may fetch from the kernel's entry."""

    valid: bool
    warp: Warp
    first_register: Register
    lds_address: LdsBytes
    # The slot of the group's first warp.
    group: Slot


class PartitionStatus(Record):
    # From the cycle after a warp's start until it has ended and drained.
    resident: WarpSet
    # From a warp's arrival until the cycle after its release.
    at_barrier: WarpSet
    vector_write_taken: bool
    scalar_write_taken: bool


class PartitionOrders(Record):
    warp_start: WarpStart
    barrier_release: WarpSet
    vector_write: VectorWrite
    scalar_write: ScalarWrite


class DispatcherInputs(Record):
    start: bool
    launch: Launch
    partitions: Annotated[Many[PartitionStatus], PARTITIONS]


class DispatcherOutputs(Record):
    partitions: Annotated[Many[PartitionOrders], PARTITIONS]
    # From the cycle after `start` until the last warp has ended.
    busy: bool


class Placement(Record):
    """What a warp slot is given for as long as a kernel runs."""

    first_register: Register
    lds_address: LdsBytes


class Ticket(Record):
    """A warp whose thread ids are on their way, and whose scalar registers are still to be written."""

    slot: Slot
    group: Slot
    placement: Placement
    threads: Annotated[int, Bits(MAX_WARP_SIZE.bit_length())]
    group_ids: Annotated[Many[Word], AXES]
