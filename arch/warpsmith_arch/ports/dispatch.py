"""The dispatcher, which starts warps and counts barriers."""

from typing import Annotated

from warpsmith_arch.launch import Launch, LdsBytes
from warpsmith_arch.ports.common import (
    PARTITIONS,
    Register,
    ScalarWrite,
    Slot,
    VectorWrite,
    Warp,
    WarpSet,
)
from warpsmith_arch.record import Many, Record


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
