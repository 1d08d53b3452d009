"""The pipeline of one lane."""

from amaranth import Module, Mux, Signal, Value

from warpsmith_hdl import pipeline
from warpsmith_hdl.vector.lanes.control import Control


class Pipeline(pipeline.Pipeline):
    """Besides the values that travel with an operation, it keeps bits from one pass for the next."""

    def __init__(self, m: Module) -> None:
        super().__init__(m)
        vars(self)["_left"] = {}

    def from_last_pass(self, name: str, control: Control) -> Value:
        """A bit that outlives its operation: what the last pass over this beat left in this step."""
        even, odd, left = (Signal(name=f"{name}_{part}") for part in ("even", "odd", "left"))
        self._left[name] = left
        with self.m.If(control.valid & control.odd_beat):
            self.m.d.sync += odd.eq(left)
        with self.m.Elif(control.valid):
            self.m.d.sync += even.eq(left)
        return Mux(control.odd_beat, odd, even)

    def leave_for_next_pass(self, name: str, bit: Value) -> None:
        self.m.d.comb += self._left[name].eq(bit)
