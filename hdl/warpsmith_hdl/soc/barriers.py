"""Releases each group's barrier, and finds the groups that have ended."""

from amaranth import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config


class Barriers(wiring.Component):
    """Each port has a bit for each warp slot. `release` is set for one cycle, the one after the last arrival.

    `alive` has the warps that have not ended, even those yet to start. `empty` follows it within the cycle.
    """

    def __init__(self, config: Config) -> None:
        slots = config.warps
        ports = {"heads": In(slots), "alive": In(slots), "at_barrier": In(slots)}
        super().__init__({**ports, "release": Out(slots), "empty": Out(slots)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # A warp still shows as waiting on the cycle of its release.
        waiting, absent = Signal.like(self.alive), Signal.like(self.alive)
        m.d.comb += [waiting.eq(self.at_barrier & ~self.release), absent.eq(self.alive & ~waiting)]
        m.d.sync += self.release.eq(waiting & ~_any_up_to(absent, self.heads) & ~self._any_from(absent))
        m.d.comb += self.empty.eq(self.heads & ~self._any_from(self.alive))
        return m

    def _any_from(self, bits: Value) -> Value:
        return _any_up_to(bits[::-1], self.heads.rotate_right(1)[::-1])[::-1]


def _any_up_to(bits: Value, starts: Value) -> Value:
    """For each place, whether a bit is set between its segment's start and there: a scan on a carry chain."""
    passes = bits | ~starts
    return ((passes + bits) ^ passes ^ bits)[1:]
