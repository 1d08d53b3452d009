"""What a policy may know about a warp."""

from enum import IntEnum

from warpsmith_arch import limits
from warpsmith_arch.ports.picker import WarpFacts
from warpsmith_arch.record import fields


class Feature(IntEnum):
    """A policy reads each under its name in lower case. All but the `LIVE` ones are a cycle old."""

    SLOT = 0
    # Resident warps of the partition that were launched before it: 0 for the oldest.
    AGE = 1
    NEXT_PIPE = 2
    OUTSTANDING_LOADS = 3
    PRIORITY = 4
    GROUP = 5
    # Warps of its group, in its partition, that wait at a barrier.
    BARRIER_ARRIVALS = 6
    IS_LAST = 7
    FOLLOWS_LAST = 8


class Place(IntEnum):
    """Where a slot lies from that of a port's last issuer. Until the first issue, all lie before it."""

    BEFORE = 0
    LAST = 1
    AFTER = 2


LIVE = frozenset({Feature.IS_LAST, Feature.FOLLOWS_LAST})
FACTS = frozenset(Feature[name.upper()] for name in fields(WarpFacts))


def highest_value(feature: Feature) -> int:
    """In any config. The lowest is 0."""
    if feature in LIVE:
        return 1
    if feature in FACTS and isinstance(bits := fields(WarpFacts)[feature.name.lower()].bits, int):
        return (1 << bits) - 1
    return limits.MAX_WARPS if feature == Feature.BARRIER_ARRIVALS else limits.MAX_WARPS - 1
