"""Steps of logic with optional registers between them."""

from typing import Any

from amaranth import Module, Mux, Signal, Value

from warpsmith_hdl.parts import delayed, named
from warpsmith_hdl.vector.lanes.control import Control


class Pipeline:
    """Named values that travel with an operation.

    `p.name = value` makes a signal in the current step, and `p.name` in a later step is that signal behind
    as many registers as lie between the two. A value that no later step reads costs no register.
    """

    def __init__(self, m: Module) -> None:
        self._m = m
        self._step = "input"
        self._cycle = 0
        self._values: dict[str, tuple[Value, int]] = {}
        self._left: dict[str, Signal] = {}

    def begin(self, step: str, cycle: int) -> None:
        """What follows happens `cycle` cycles after the pipeline's input."""
        self._step, self._cycle = step, cycle

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
            return
        self._values[name] = named(self._m, value, f"{self._step}_{name}"), self._cycle

    def __getattr__(self, name: str) -> Value:
        value, cycle = self._values[name]
        value = delayed(self._m, value, self._cycle - cycle, f"{self._step}_{name}", reset=False)
        self._values[name] = value, self._cycle
        return value

    def from_last_pass(self, name: str, control: Control) -> Value:
        """A bit that outlives its operation: what the last pass over this beat left in this step."""
        even, odd, left = (Signal(name=f"{name}_{part}") for part in ("even", "odd", "left"))
        self._left[name] = left
        with self._m.If(control.valid & control.odd_beat):
            self._m.d.sync += odd.eq(left)
        with self._m.Elif(control.valid):
            self._m.d.sync += even.eq(left)
        return Mux(control.odd_beat, odd, even)

    def leave_for_next_pass(self, name: str, bit: Value) -> None:
        self._m.d.comb += self._left[name].eq(bit)
