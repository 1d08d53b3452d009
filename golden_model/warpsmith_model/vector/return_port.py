"""Lets one of the other units write eight threads of a bank that the lanes are not writing."""

from warpsmith_arch.config import Config
from warpsmith_arch.limits import RETURN_LANES
from warpsmith_arch.ports.operands import RETURNS
from warpsmith_arch.ports.vector import ReturnPortInputs, ReturnPortOutputs
from warpsmith_arch.record import Record
from warpsmith_model.jit import jit
from warpsmith_model.primitives import copy
from warpsmith_model.vector.banks import bank_of


class ReturnPort(Record):
    inputs: ReturnPortInputs
    outputs: ReturnPortOutputs


@jit
def settle(port: ReturnPort, config: Config) -> None:
    inputs, outputs = port.inputs, port.outputs
    outputs.write.valid = False
    for source in range(RETURNS):
        write = inputs.returns[source]
        outputs.taken[source] = False
        if write.valid and not outputs.write.valid:
            bank = bank_of(write.register, int(write.octet * RETURN_LANES & config.lanes != 0), config)
            if not inputs.lanes_write or bank != bank_of(inputs.lane_register, inputs.lane_beat, config):
                outputs.taken[source] = True
                copy(outputs.write, write)
