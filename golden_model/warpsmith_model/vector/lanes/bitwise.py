"""Moves, selections, logic and shifts."""

from warpsmith_arch.isa.vector_ops import LaneOperation as Op
from warpsmith_arch.ports.lanes import LaneInputs, LaneOutputs
from warpsmith_model.jit import jit
from warpsmith_model.vector.lanes.operands import WORD, extend, modified, words


@jit
def choose(inputs: LaneInputs, outputs: LaneOutputs, count: int) -> None:
    control = inputs.control
    operation = control.operation
    if operation == Op.MOVE or operation == Op.SELECT:
        absolute, negate = control.absolute, control.negate
        conditions = inputs.conditions if operation == Op.SELECT else 0
        for lane in range(count):
            a, _, c = modified(inputs, lane, absolute, negate)
            outputs.results[lane] = c if (conditions >> lane) & 1 else a
    else:
        signed = operation == Op.MIN_I32 or operation == Op.MAX_I32
        largest = operation == Op.MAX_I32 or operation == Op.MAX_U32
        for lane in range(count):
            a, _, c = words(inputs, lane)
            outputs.results[lane] = c if (extend(a, 32, signed) < extend(c, 32, signed)) == largest else a


@jit
def combine(inputs: LaneInputs, outputs: LaneOutputs, count: int) -> None:
    operation = inputs.control.operation
    for lane in range(count):
        a, b, c = words(inputs, lane)
        # The forms with two sources are fed a zero as `c`.
        if operation == Op.AND or operation == Op.AND_OR:
            result = (a & b) | c
        elif operation == Op.OR or operation == Op.OR3:
            result = a | b | c
        elif operation == Op.XNOR:
            result = ~(a ^ b)
        elif operation == Op.ADD3:
            result = a + b + c
        elif operation == Op.ADD_SHIFT:
            result = (a + b) << (c & 31)
        else:  # XOR, NOT and XOR_ADD
            result = (a ^ b) + c
        outputs.results[lane] = result & WORD


@jit
def shift(inputs: LaneInputs, outputs: LaneOutputs, count: int) -> None:
    operation = inputs.control.operation
    if operation >= Op.SHIFT_ADD:
        _shift_and_merge(inputs, outputs, count)
        return
    pair = operation >= Op.SHIFT_LEFT_LOW
    largest_amount = 63 if pair and operation != Op.ALIGN_BIT else 31
    left = operation == Op.SHIFT_LEFT or operation == Op.SHIFT_LEFT_LOW or operation == Op.SHIFT_LEFT_HIGH
    signed = (
        operation == Op.SHIFT_SIGNED or operation == Op.SHIFT_SIGNED_LOW or operation == Op.SHIFT_SIGNED_HIGH
    )
    high = (
        operation == Op.SHIFT_LEFT_HIGH
        or operation == Op.SHIFT_RIGHT_HIGH
        or operation == Op.SHIFT_SIGNED_HIGH
    )
    for lane in range(count):
        a, b, c = words(inputs, lane)
        value = (c << 32) | a if pair else extend(a, 32, signed)
        amount = b & largest_amount
        if left:
            value <<= amount
        elif signed:
            value >>= amount
        else:
            value = (value >> amount) & ~(-2 << (63 - amount))
        outputs.results[lane] = (value >> 32 if high else value) & WORD


@jit
def _shift_and_merge(inputs: LaneInputs, outputs: LaneOutputs, count: int) -> None:
    operation = inputs.control.operation
    for lane in range(count):
        a, b, c = words(inputs, lane)
        if operation == Op.SHIFT_ADD:
            result = (c << (b & 31)) + a
        elif operation == Op.SHIFT_OR:
            result = (c << (b & 31)) | a
        else:
            result = (c >> (b & 31)) & ((1 << (a & 31)) - 1)
        outputs.results[lane] = result & WORD
