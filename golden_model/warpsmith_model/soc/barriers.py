"""Releases each group's barrier, and finds the groups that have ended."""

from warpsmith_arch.config import Config
from warpsmith_arch.record import Record
from warpsmith_model.floats import widen
from warpsmith_model.jit import jit
from warpsmith_model.primitives import low_bits


class Barriers(Record):
    """Each field has a bit for each warp slot."""

    release: int
    empty: int


@jit
def scan_groups(
    barriers: Barriers, heads: int, group_warps: int, alive: int, at_barrier: int, config: Config
) -> None:
    """`alive` has the warps that have not ended, even those yet to start."""
    # A warp still shows as waiting on the cycle of its release.
    waiting = at_barrier & ~barriers.release
    release = empty = widen(0)
    for head in range(0, config.warps, max(group_warps, 1)):
        members = low_bits(group_warps) << head
        if not alive & members:
            empty |= heads & members
        elif not alive & members & ~waiting:
            release |= waiting & members
    barriers.release, barriers.empty = release, empty
