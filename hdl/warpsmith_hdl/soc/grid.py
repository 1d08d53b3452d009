"""Walks over the groups of a launch."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.launch import Launch
from warpsmith_arch.ports.dispatch import AXES
from warpsmith_hdl.layouts import layout


class Grid(wiring.Component):
    """Shows one group, x fastest, while `more` is set. `advance` may not come on consecutive cycles."""

    def __init__(self, config: Config) -> None:
        launch = layout(Launch, config)
        super().__init__(
            {
                "start": In(1),
                "launch": In(launch),
                "advance": In(1),
                "more": Out(1),
                "ids": Out(data.ArrayLayout(32, AXES)),
                "sizes": Out(launch["local_size"].shape),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        carry = self.advance
        for axis in range(AXES):
            left, was_last = Signal(32, name=f"threads_left_{axis}"), Signal(name=f"was_last_{axis}")
            local = self.launch.local_size[axis]
            is_last = ~left[len(local) :].any() & (left[: len(local)] <= local)
            m.d.comb += self.sizes[axis].eq(Mux(is_last, left, local))
            m.d.sync += was_last.eq(is_last)
            with m.If(self.start | (carry & was_last)):
                m.d.sync += [left.eq(self.launch.global_size[axis]), self.ids[axis].eq(0)]
            with m.Elif(carry):
                m.d.sync += [left.eq(left - local), self.ids[axis].eq(self.ids[axis] + 1)]
            carry &= was_last
        m.d.sync += self.more.eq(self.start | (self.more & ~carry))
        return m
