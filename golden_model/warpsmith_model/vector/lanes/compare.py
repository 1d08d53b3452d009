"""Comparisons. Each function returns the lanes' answers, a bit a lane."""

from warpsmith_arch.fp32 import MAGNITUDE, SIGN, SMALLEST_NORMAL
from warpsmith_arch.isa.vector_ops import FloatClass, Relation
from warpsmith_arch.isa.vector_ops import LaneOperation as Op
from warpsmith_arch.ports.common import KEEP_INPUT_DENORMALS
from warpsmith_arch.ports.lanes import LaneInputs, LaneOutputs
from warpsmith_model import floats
from warpsmith_model.jit import jit
from warpsmith_model.vector.lanes.operands import extend, modified, words


@jit
def compare(inputs: LaneInputs, outputs: LaneOutputs, count: int, low_answers: int) -> int:
    operation = inputs.control.operation
    for lane in range(count):
        outputs.results[lane] = 0
    if operation == Op.COMPARE_F32:
        return _compare_floats(inputs, count)
    if operation == Op.CLASSIFY:
        return _classify(inputs, count)
    return _compare_integers(inputs, count, low_answers)


@jit
def _compare_integers(inputs: LaneInputs, count: int, low_answers: int) -> int:
    operation, variant = inputs.control.operation, inputs.control.variant
    signed = operation == Op.COMPARE_I32 or operation == Op.COMPARE_HIGH_I32
    less = equal = 0
    for lane in range(count):
        a, _, c = words(inputs, lane)
        less |= floats.widen(extend(a, 32, signed) < extend(c, 32, signed)) << lane
        equal |= floats.widen(a == c) << lane
    greater = ((1 << count) - 1) & ~(less | equal)
    if_equal = low_answers if operation >= Op.COMPARE_HIGH_I32 else _all_if(variant, Relation.EQUAL)
    return (
        (less & _all_if(variant, Relation.LESS))
        | (equal & if_equal)
        | (greater & _all_if(variant, Relation.GREATER))
    )


@jit
def _all_if(variant: int, relation: Relation) -> int:
    return -((variant >> relation.value) & 1)


@jit
def _compare_floats(inputs: LaneInputs, count: int) -> int:
    control = inputs.control
    answers = 0
    for lane in range(count):
        a, _, c = modified(inputs, lane, control.absolute, control.negate)
        if not control.denormals & KEEP_INPUT_DENORMALS:
            a, c = floats.flush(a), floats.flush(c)
        if floats.is_nan(a) or floats.is_nan(c):
            relation = Relation.UNORDERED
        elif a == c or floats.is_zero(a | c):
            relation = Relation.EQUAL
        else:
            relation = Relation.LESS if floats.order(a) < floats.order(c) else Relation.GREATER
        answers |= _all_if(control.variant, relation) & (1 << lane)
    return answers


@jit
def _classify(inputs: LaneInputs, count: int) -> int:
    answers = 0
    for lane in range(count):
        a, _, c = modified(inputs, lane, inputs.control.absolute, inputs.control.negate)
        answers |= ((c >> _class_of(a).value) & 1) << lane
    return answers


@jit
def _class_of(bits: int) -> FloatClass:
    negative = bits & SIGN
    if floats.is_nan(bits):
        return FloatClass.SIGNALLING_NAN if floats.is_signalling(bits) else FloatClass.QUIET_NAN
    if floats.is_infinite(bits):
        return FloatClass.MINUS_INFINITY if negative else FloatClass.INFINITY
    if floats.is_zero(bits):
        return FloatClass.MINUS_ZERO if negative else FloatClass.ZERO
    if bits & MAGNITUDE < SMALLEST_NORMAL:
        return FloatClass.MINUS_DENORMAL if negative else FloatClass.DENORMAL
    return FloatClass.MINUS_NORMAL if negative else FloatClass.NORMAL
