"""When each pipe can take another instruction, and when the results of those with a fixed latency are due."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.limits import EXPORT_LIMIT, EXPORT_QUEUE_DEPTH, PASSES, RELEASE_LEAD, SCALAR_LATENCY
from warpsmith_arch.ports.common import Release
from warpsmith_arch.ports.scheduler import LaneUse, Pick
from warpsmith_hdl.layouts import layout
from warpsmith_hdl.parts import delayed, named


class Pipes(wiring.Component):
    def __init__(self, config: Config) -> None:
        self.config = config
        pick, release = layout(Pick, config), layout(Release, config)
        super().__init__(
            {
                # A warp that the policy does not hold back is ready for the lanes.
                "vector_wanted": In(1),
                # One cycle after the grant.
                "vector_pick": In(pick),
                "lane_use": In(layout(LaneUse, config)),
                "scalar_pick": In(pick),
                "export_picked": In(1),
                "exported": In(1),
                "export_starved": In(1),
                "scalar_backlog": In(1),
                "vector_free": Out(1),
                # The lanes are free and a warp has waited for them, so their port serves nothing else.
                "vector_turn": Out(1),
                # The lanes would be free but for the register banks.
                "banks_busy": Out(1),
                "scalar_free": Out(1),
                "export_free": Out(1),
                "vector_release": Out(release),
                "scalar_release": Out(release),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._time_lanes(m)
        exports = Signal(range(EXPORT_QUEUE_DEPTH))
        m.d.sync += [
            exports.eq(exports + self.export_picked - self.exported),
            self.export_free.eq(exports < EXPORT_LIMIT),
            self.scalar_free.eq(~self.scalar_backlog),
        ]
        m.d.comb += self.scalar_release.eq(
            delayed(m, self.scalar_pick, SCALAR_LATENCY - RELEASE_LEAD, "scalar")
        )
        return m

    def _time_lanes(self, m: Module) -> None:
        config, use, picked = self.config, self.lane_use, self.vector_pick.valid
        pairs = config.beats // 2
        cycles = range(PASSES * (config.beats + pairs) + config.write_padding + 1)

        def held(value: Any, name: str, next_value: Any = None) -> Any:
            register = Signal(value.shape(), name=f"{name}_held")
            current = Signal(value.shape(), name=name)
            m.d.comb += current.eq(Mux(picked, value, register))
            m.d.sync += register.eq(next_value(current) if next_value else current)
            return current

        hold = Signal(cycles)
        passes = Mux(use.two_passes, PASSES * config.beats + config.write_padding - 1, config.beats - 1)
        m.d.comb += hold.eq(passes + use.conflicts * pairs)
        # The cycles, this one included, until the lanes are free.
        remaining = held(hold, "remaining", lambda left: left - left.any())
        conflicts = held(use.conflicts, "conflicts")
        owner, writes_mask = held(self.vector_pick, "owner"), held(use.writes_mask, "writes_mask")

        # An export that finds no free bank is owed one cycle in which the lanes read nothing.
        owed = Signal()
        # The pick comes too late to wait for, so the lanes are taken to be busy once they have been offered.
        offered = self.vector_free & self.vector_wanted
        ending = named(m, (remaining <= 1) & ~offered, "ending")
        m.d.sync += [
            self.vector_free.eq(ending & ~owed),
            self.vector_turn.eq(ending & ~owed & self.vector_wanted),
            self.banks_busy.eq((remaining <= conflicts * pairs + 1) & ~offered),
            owed.eq(self.export_starved | (owed & ~ending)),
        ]

        # A dependent instruction may start as soon as its last pair of beats cannot overtake this one's.
        release = Signal.like(self.vector_release)
        m.d.comb += [release.eq(owner), release.valid.eq((remaining == config.beats - 1) & ~writes_mask)]
        m.d.comb += self.vector_release.eq(
            delayed(m, release, config.vector_latency - RELEASE_LEAD, "vector")
        )
