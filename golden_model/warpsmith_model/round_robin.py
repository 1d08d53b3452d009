"""Takes turns among a set of warps."""

from warpsmith_arch.record import Record
from warpsmith_model.jit import jit
from warpsmith_model.primitives import bit, lowest


class RoundRobin(Record):
    after_last: int


@jit
def choose(turns: RoundRobin, requests: int, restart: bool) -> int:
    """A set of one of `requests`: the first after the one chosen before, or the lowest after `restart`."""
    chosen = 0
    if requests:
        later = requests & turns.after_last
        position = lowest(later if later else requests)
        chosen = bit(position)
        turns.after_last = -2 * bit(0) << position
    if restart:
        turns.after_last = 0
    return chosen
