"""The lanes: one pass over one beat of a warp on every cycle."""

from typing import Annotated

from warpsmith_arch import limits
from warpsmith_arch.ports.common import LANES, Denormals, Operation, Variant
from warpsmith_arch.ports.instruction import PerSource
from warpsmith_arch.record import Bits, Record, Words

LaneSet = Annotated[int, Bits("lanes")]


class LaneControl(Record):
    """An even beat is followed at once by its odd beat. Their second pass comes 2 or 3 cycles after."""

    valid: bool
    operation: Operation
    variant: Variant
    odd_beat: bool
    # Bit `n` is for operand `n`, after the sources have been arranged.
    negate: PerSource
    absolute: PerSource
    clamp: bool
    scale: Annotated[int, Bits(2)]
    denormals: Denormals


class LaneInputs(Record):
    # The RTL gets this one cycle ahead of the operands, to decode it once for all lanes.
    control: LaneControl
    operands: Annotated[Words, limits.SOURCES, LANES]
    # Each thread's bit of the mask source: a carry, a selector, or VCC for `v_div_fmas_f32`.
    conditions: LaneSet


class LaneOutputs(Record):
    """`config.lane_registers` cycles after the operands."""

    results: Annotated[Words, LANES]
    # Each thread's bit of a mask result.
    conditions: LaneSet
