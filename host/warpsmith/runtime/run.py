"""What the core's counters say of a launch."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from warpsmith_arch.trace import Counters, WarpState


@dataclass(frozen=True)
class Run:
    """The counts of one launch. Runs add up with `+` and `sum(runs, Run())`."""

    cycles: int = 0
    warp_instructions: int = 0
    # Each instruction counts once for each thread in EXEC.
    thread_instructions: int = 0
    # Cycles on which a partition's lanes were busy, summed over the partitions.
    lane_cycles: int = 0
    l1_hits: int = 0
    l1_misses: int = 0
    # Warp-cycles in each state, `issued` and `empty` included, so they add up to warps * cycles.
    stalls: dict[str, int] = field(default_factory=lambda: {state.name.lower(): 0 for state in WarpState})

    @classmethod
    def from_counters(cls, counters: Counters) -> "Run":
        stalls = {state.name.lower(): int(counters.states[state]) for state in WarpState}
        return cls(**{name: int(getattr(counters, name)) for name in _COUNTS}, stalls=stalls)

    def __add__(self, other: "Run") -> "Run":
        stalls = {state: count + other.stalls[state] for state, count in self.stalls.items()}
        return Run(**{name: getattr(self, name) + getattr(other, name) for name in _COUNTS}, stalls=stalls)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


_COUNTS = [count.name for count in fields(Run) if count.name != "stalls"]
