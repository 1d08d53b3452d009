"""Lets one of the other units write eight threads of a bank that the lanes are not writing."""

from typing import Any

from amaranth import Cat, Module

from warpsmith_arch.config import Config
from warpsmith_arch.ports.vector import ReturnPortInputs, ReturnPortOutputs
from warpsmith_hdl.layouts import Block
from warpsmith_hdl.parts import named, select
from warpsmith_hdl.vector.banks import bank_of, beat_of_octet


class ReturnPort(Block):
    """The lanes change banks from an even beat to an odd one, so they never keep a return out for long."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, ReturnPortInputs, ReturnPortOutputs)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, inputs = self.config, self.inputs
        lanes_bank = bank_of(inputs.lane_register, inputs.lane_beat, config)
        able, taken = [], []
        for write in inputs.returns:
            bank = bank_of(write.register, beat_of_octet(write.octet, config), config)
            able.append(write.valid & ~(inputs.lanes_write & (bank == lanes_bank)))
            taken.append(named(m, able[-1] & ~Cat(able[:-1]).any(), "taken"))
        m.d.comb += self.outputs.write.eq(select(taken, list(inputs.returns)))
        m.d.comb += [flag.eq(value) for flag, value in zip(self.outputs.taken, taken, strict=True)]
        return m
