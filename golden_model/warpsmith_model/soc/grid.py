"""Walks over the groups of a launch."""

from typing import Annotated

from warpsmith_arch.launch import Launch
from warpsmith_arch.ports.dispatch import AXES
from warpsmith_arch.record import Ints, Record
from warpsmith_model.jit import jit


class Grid(Record):
    """Shows one group, x fastest, for as long as `more` is set."""

    more: bool
    ids: Annotated[Ints, AXES]


@jit
def restart_grid(grid: Grid) -> None:
    grid.more = True
    for axis in range(AXES):
        grid.ids[axis] = 0


@jit
def group_size(grid: Grid, launch: Launch, axis: int) -> int:
    return min(launch.local_size[axis], launch.global_size[axis] - grid.ids[axis] * launch.local_size[axis])


@jit
def next_group(grid: Grid, launch: Launch) -> None:
    for axis in range(AXES):
        grid.ids[axis] += 1
        if grid.ids[axis] * launch.local_size[axis] < launch.global_size[axis]:
            return
        grid.ids[axis] = 0
    grid.more = False
