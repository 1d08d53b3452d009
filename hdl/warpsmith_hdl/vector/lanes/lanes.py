"""The lanes side by side, under one control word."""

from typing import Any

from amaranth import Cat, Module

from warpsmith_arch.config import Config
from warpsmith_arch.ports.lanes import LaneInputs, LaneOutputs
from warpsmith_hdl.layouts import Block
from warpsmith_hdl.parts import delayed
from warpsmith_hdl.shared_module import shared_copies
from warpsmith_hdl.vector.lanes.control import decode
from warpsmith_hdl.vector.lanes.lane import Lane


class Lanes(Block):
    """`control` comes one cycle before its operands, and results `config.lane_registers` cycles after them.

    It never stalls. The outputs of a cycle that had no valid control mean nothing.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(config, LaneInputs, LaneOutputs)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        lanes = shared_copies("lane", lambda: Lane(self.config), self.config.lanes)
        control = decode(m, self.inputs.control).as_value()
        for cycle in range(len(lanes[0].controls)):
            control = delayed(m, control, name=f"control_{cycle}", reset=False)
            m.d.comb += [lane.controls[cycle].eq(control) for lane in lanes]
        for n, lane in enumerate(lanes):
            m.submodules[f"lane_{n}"] = lane
            m.d.comb += [operand.eq(self.inputs.operands[s][n]) for s, operand in enumerate(lane.operands)]
            m.d.comb += lane.condition_in.eq(self.inputs.conditions[n])
        m.d.comb += [
            self.outputs.results.eq(Cat(lane.result for lane in lanes)),
            self.outputs.conditions.eq(Cat(lane.condition_out for lane in lanes)),
        ]
        return m
