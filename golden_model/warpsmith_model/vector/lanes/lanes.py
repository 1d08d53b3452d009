"""One pass of the lanes over one beat."""

from typing import Annotated

from warpsmith_arch.config import Config
from warpsmith_arch.isa.vector_ops import LaneOperation as Op
from warpsmith_arch.ports.lanes import LaneInputs, LaneOutputs
from warpsmith_arch.record import Ints, Record
from warpsmith_model.jit import jit
from warpsmith_model.vector.lanes import bitwise, compare, floating, integer


class Lanes(Record):
    # What a first pass leaves for the second, a bit a lane: for the even beat and for the odd beat.
    carries: Annotated[Ints, 2]


@jit
def execute(lanes: Lanes, inputs: LaneInputs, outputs: LaneOutputs, config: Config) -> None:
    """An operation that has no word or no condition as its result gives zeros there."""
    if not inputs.control.valid:
        return
    operation, parity, count = inputs.control.operation, int(inputs.control.odd_beat), config.lanes
    conditions = 0
    # Each family is a run of `LaneOperation`.
    if operation <= Op.MAX_F32:
        floating.compute(inputs, outputs, count)
    elif operation <= Op.SELECT:
        bitwise.choose(inputs, outputs, count)
    elif operation <= Op.SUB_I32:
        conditions = integer.add(inputs, outputs, count)
    elif operation <= Op.MUL_HIGH_I24:
        integer.multiply(inputs, outputs, count)
    elif operation <= Op.MAD_HIGH_I32:
        conditions = integer.multiply_wide(inputs, outputs, count, lanes.carries[parity])
    elif operation <= Op.ADD_SHIFT:
        bitwise.combine(inputs, outputs, count)
    elif operation <= Op.EXTRACT:
        bitwise.shift(inputs, outputs, count)
    else:
        conditions = compare.compare(inputs, outputs, count, lanes.carries[parity])
    outputs.conditions = conditions
    lanes.carries[parity] = conditions
