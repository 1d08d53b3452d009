"""Takes turns among a set of warps."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from warpsmith_hdl.parts import above_lowest, named
from warpsmith_hdl.shared_module import shared_copies


class RoundRobin(wiring.Component):
    """`chosen` is one of `requests`: the first after the one chosen before, or the lowest after `restart`."""

    def __init__(self, width: int) -> None:
        super().__init__({"requests": In(width), "restart": In(1), "chosen": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        requests, after_last = self.requests, Signal.like(self.requests, name="after_last")
        later = named(m, requests & after_last, "later")
        above_later, above_any = (named(m, above_lowest(bits), "above") for bits in (later, requests))
        m.d.comb += self.chosen.eq(Mux(later.any(), later & ~above_later, requests & ~above_any))
        with m.If(self.restart):
            m.d.sync += after_last.eq(0)
        with m.Elif(requests.any()):
            m.d.sync += after_last.eq(Mux(later.any(), above_later, above_any))
        return m


def round_robin(m: Module, requests: Value, restart: Value, name: str) -> Value:
    """As a module of its own it is mapped for its own depth, and not that of the longest path round it."""
    (turns,) = shared_copies("round_robin", lambda: RoundRobin(len(requests)), 1)
    m.submodules[name] = turns
    m.d.comb += [turns.requests.eq(requests), turns.restart.eq(restart)]
    return turns.chosen
