"""The dispatcher: turns a launch into running warps."""

from typing import Annotated

from warpsmith_arch.config import Config
from warpsmith_arch.ports.common import PARTITIONS, SLOTS
from warpsmith_arch.ports.dispatch import AXES, DispatcherInputs, DispatcherOutputs
from warpsmith_arch.record import Ints, Record
from warpsmith_model.floats import widen
from warpsmith_model.jit import jit
from warpsmith_model.primitives import copy, lowest
from warpsmith_model.soc.allocator import Allocator, restart_allocator, visit_slot
from warpsmith_model.soc.barriers import Barriers, scan_groups
from warpsmith_model.soc.grid import Grid, next_group, restart_grid
from warpsmith_model.soc.thread_ids import ThreadIds, begin_group, next_run, write_run
from warpsmith_model.soc.warp_setup import WarpSetup, accept_ticket, set_up_warp


class Dispatcher(Record):
    """Gives each group the lowest free place. Each write waits until its partition takes it."""

    inputs: DispatcherInputs
    outputs: DispatcherOutputs
    allocator: Allocator
    grid: Grid
    threads: ThreadIds
    setup: WarpSetup
    barriers: Barriers
    # Warps that are alive but not yet resident.
    claimed: int
    # While `resting`, nothing can happen until a partition's status differs from these.
    resting: bool
    last_resident: Annotated[Ints, PARTITIONS]
    last_at_barrier: Annotated[Ints, PARTITIONS]
    # No part of the hardware: it lets a fault's message name the thread.
    group_ids: Annotated[Ints, SLOTS, AXES]


@jit
def tick(block: Dispatcher, config: Config) -> None:
    changed = block.inputs.start
    for n in range(config.partitions):
        status = block.inputs.partitions[n]
        changed |= status.resident != block.last_resident[n] or status.at_barrier != block.last_at_barrier[n]
        block.last_resident[n], block.last_at_barrier[n] = status.resident, status.at_barrier
    if changed or not block.resting:
        _work(block, config)


@jit
def _work(block: Dispatcher, config: Config) -> None:
    launch, walk, barriers = block.inputs.launch, block.threads, block.barriers
    was_walking, empty = walk.walking, barriers.empty
    was_active = was_walking or block.allocator.visiting or block.claimed != 0 or barriers.release != 0
    _track_slots(block, config)
    _start_warps(block, config)
    if not was_walking and block.grid.more and empty:
        begin_group(walk, block.grid, launch, lowest(empty))
    if block.inputs.start:
        restart_allocator(block.allocator)
        restart_grid(block.grid)
        barriers.empty = 0
    elif block.allocator.visiting:
        visit_slot(block.allocator, launch, config)
    has_work = block.inputs.start or barriers.release != 0 or (block.grid.more and barriers.empty != 0)
    block.resting = not (was_active or has_work or walk.walking)


@jit
def _track_slots(block: Dispatcher, config: Config) -> None:
    resident, at_barrier = _by_slot(block.last_resident, config), _by_slot(block.last_at_barrier, config)
    alive = block.claimed | resident | (1 << block.threads.slot if block.threads.walking else 0)
    block.claimed = alive & ~resident
    block.outputs.busy = block.inputs.start or block.grid.more or alive != 0
    scan_groups(
        block.barriers, block.allocator.heads, block.inputs.launch.group_warps, alive, at_barrier, config
    )
    for n in range(config.partitions):
        block.outputs.partitions[n].barrier_release = _of_partition(block.barriers.release, n, config)


@jit
def _by_slot(sets: Ints, config: Config) -> int:
    if config.partitions == 1:
        return widen(sets[0])
    slots = widen(0)
    for n in range(config.partitions):
        for warp in range(config.partition_warps):
            slots |= (sets[n] >> warp & 1) << warp * config.partitions + n
    return slots


@jit
def _of_partition(slots: int, partition: int, config: Config) -> int:
    warps = widen(0)
    for warp in range(config.partition_warps if slots else 0):
        warps |= (slots >> warp * config.partitions + partition & 1) << warp
    return warps


@jit
def _start_warps(block: Dispatcher, config: Config) -> None:
    launch, walk, setup, ticket = block.inputs.launch, block.threads, block.setup, block.setup.ticket
    statuses, orders, last = block.inputs.partitions, block.outputs.partitions, config.partitions - 1
    may_finish, home = not setup.active, ticket.slot & last
    orders[home].warp_start.valid = False
    if setup.active and (statuses[home].scalar_write_taken or not orders[home].scalar_write.valid):
        set_up_warp(setup, launch, orders[home], walk.finishing, config)

    waiting = orders[walk.write_slot & last].vector_write
    if statuses[walk.write_slot & last].vector_write_taken:
        waiting.valid = walk.finishing = False
    if waiting.valid or not walk.walking:
        return
    length, ends_warp = next_run(walk, config)
    if ends_warp and not may_finish:
        return
    placement = block.allocator.table[walk.slot]
    if ends_warp:
        ticket.slot, ticket.group, ticket.threads = walk.slot, walk.group, walk.thread + length
        copy(ticket.placement, placement)
        for axis in range(AXES):
            ticket.group_ids[axis] = block.group_ids[walk.slot, axis] = block.grid.ids[axis]
        accept_ticket(setup, launch)
    write_run(walk, orders[walk.slot & last].vector_write, length, ends_warp, placement.first_register)
    if not walk.walking:
        next_group(block.grid, launch)
