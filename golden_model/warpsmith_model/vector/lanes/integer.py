"""Integer sums and products. The functions that return something return the lanes' carries."""

import numpy as np

from warpsmith_arch.isa.vector_ops import LaneOperation as Op
from warpsmith_arch.ports.lanes import LaneInputs, LaneOutputs
from warpsmith_model.floats import widen
from warpsmith_model.jit import jit
from warpsmith_model.vector.lanes.operands import WORD, extend, words


@jit
def add(inputs: LaneInputs, outputs: LaneOutputs, count: int) -> int:
    operation, clamp = inputs.control.operation, inputs.control.clamp
    signed = operation == Op.ADD_I32 or operation == Op.SUB_I32
    adds = operation == Op.ADD or operation == Op.ADD_CARRY or operation == Op.ADD_I32
    carries_in = inputs.conditions if Op.ADD_CARRY <= operation <= Op.SUBREV_BORROW else 0
    carries = 0
    for lane in range(count):
        a, _, c = words(inputs, lane)
        term = extend(c, 32, signed) + ((carries_in >> lane) & 1)
        total = extend(a, 32, signed) + (term if adds else -term)
        carries |= ((total >> 32) & 1) << lane
        outputs.results[lane] = (_saturate(total, signed) if clamp else total) & WORD
    return 0 if signed else carries


@jit
def multiply(inputs: LaneInputs, outputs: LaneOutputs, count: int) -> None:
    operation = inputs.control.operation
    if operation == Op.MUL_HIGH_U32:
        for lane in range(count):
            a, b, _ = words(inputs, lane)
            outputs.results[lane] = _high_word(a, b)
        return
    # The low word of a product is the same signed and unsigned, and the signed one cannot overflow here.
    signed = not (operation == Op.MUL_U24 or operation == Op.MAD_U24 or operation == Op.MUL_HIGH_U24)
    bits = 32 if operation <= Op.MUL_HIGH_I32 else 24
    drop = 32 if operation == Op.MUL_HIGH_I32 or operation >= Op.MUL_HIGH_U24 else 0
    clamp = inputs.control.clamp and Op.MUL_U24 <= operation <= Op.MAD_I24
    for lane in range(count):
        a, b, c = words(inputs, lane)
        total = extend(a, bits, signed) * extend(b, bits, signed) + extend(c, 32, signed)
        outputs.results[lane] = (_saturate(total, signed) if clamp else total >> drop) & WORD


@jit
def multiply_wide(inputs: LaneInputs, outputs: LaneOutputs, count: int, carries_in: int) -> int:
    """A pass of a 32 x 32 + 64-bit multiply-add. The carry of the high pass is bit 64 of the exact result."""
    operation = inputs.control.operation
    carries = 0
    for lane in range(count):
        a, b, c = words(inputs, lane)
        signed_product = extend(a, 32, True) * extend(b, 32, True)
        carry = (carries_in >> lane) & 1
        if operation == Op.MAD_LOW:
            total = (signed_product & WORD) + c
        elif operation == Op.MAD_HIGH_I32:
            total = (signed_product >> 32) + extend(c, 32, True) + carry
        else:
            total = _high_word(a, b) + c + carry
        carries |= ((total >> 32) & 1) << lane
        outputs.results[lane] = total & WORD
    return carries


@jit
def _high_word(a: int, b: int) -> int:
    return widen((np.uint64(a) * np.uint64(b)) >> np.uint64(32))


@jit
def _saturate(value: int, signed: bool) -> int:
    lowest = -(1 << 31) if signed else 0
    return min(max(value, lowest), lowest + WORD)
