"""Which warps exist, and what each has asked for: a barrier, a sleep or a priority."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.limits import SLEEP_BITS, SLEEP_UNIT_BITS
from warpsmith_arch.ports.dispatch import WarpStart
from warpsmith_arch.ports.scalar import Action, Resume
from warpsmith_hdl.layouts import layout
from warpsmith_hdl.parts import Ram, named, one_hot


class Residency(wiring.Component):
    def __init__(self, config: Config) -> None:
        self.warps = warps = config.partition_warps
        super().__init__(
            {
                "start": In(1),
                "warp_start": In(layout(WarpStart, config)),
                "resume": In(layout(Resume, config)),
                "barrier_release": In(warps),
                "started": Out(warps),
                "resident": Out(warps),
                "at_barrier": Out(warps),
                "sleeping": Out(warps),
                "priorities": Out(data.ArrayLayout(2, warps)),
                "groups": Out(data.ArrayLayout(config.slot_bits, warps)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        resume = self.resume
        resumed = named(m, one_hot(resume.valid, resume.warp, self.warps), "resumed")
        m.d.comb += self.started.eq(one_hot(self.warp_start.valid, self.warp_start.warp, self.warps))

        def asking(action: Action) -> Any:
            return Mux(resume.action == action, resumed, 0)

        m.d.sync += [
            self.resident.eq(self.resident & ~asking(Action.END) | self.started),
            self.at_barrier.eq(self.at_barrier & ~self.barrier_release | asking(Action.BARRIER)),
        ]
        for warp in range(self.warps):
            with m.If(self.started[warp]):
                m.d.sync += [self.priorities[warp].eq(0), self.groups[warp].eq(self.warp_start.group)]
            with m.Elif(asking(Action.SET_PRIORITY)[warp]):
                m.d.sync += self.priorities[warp].eq(resume.value)
        self._sleep(m, Mux(resume.value[:SLEEP_BITS].any(), asking(Action.SLEEP), 0))
        return m

    def _sleep(self, m: Module, falling_asleep: Any) -> None:
        """One comparator serves all warps: it visits each at least once in every unit of sleep."""
        clock = Signal(SLEEP_UNIT_BITS + SLEEP_BITS)
        m.d.sync += clock.eq(Mux(self.start, 0, clock + 1))
        now, visited = clock[SLEEP_UNIT_BITS:], clock[: len(self.resume.warp)]
        alarms = Ram(m, "alarms", SLEEP_BITS, 1 << len(visited))
        is_sleep = self.resume.valid & (self.resume.action == Action.SLEEP)
        alarms.write(is_sleep, self.resume.warp, now + self.resume.value)
        waking = one_hot(alarms.read_now(visited) == now, visited, self.warps)
        m.d.sync += self.sleeping.eq(self.sleeping & ~waking | falling_asleep)
