"""FP32 arithmetic, minimum and maximum."""

from warpsmith_arch.fp32 import BIAS, FRACTION_BITS, INFINITY, MAGNITUDE, ONE, SIGN, SMALLEST_NORMAL
from warpsmith_arch.isa.vector_ops import DIVISION_SCALE, SCALE_EXPONENTS, Scale
from warpsmith_arch.isa.vector_ops import LaneOperation as Op
from warpsmith_arch.ports.common import KEEP_INPUT_DENORMALS, KEEP_OUTPUT_DENORMALS
from warpsmith_arch.ports.lanes import LaneInputs, LaneOutputs
from warpsmith_model import floats
from warpsmith_model.jit import jit
from warpsmith_model.vector.lanes.operands import modified

_KEEP_DENORMALS = KEEP_INPUT_DENORMALS | KEEP_OUTPUT_DENORMALS
_NEGATE_A, _NEGATE_C = 0b001, 0b100
_FACTORS = tuple(2.0 ** SCALE_EXPONENTS[scale] for scale in Scale)


@jit
def compute(inputs: LaneInputs, outputs: LaneOutputs, count: int) -> None:
    control = inputs.control
    operation, negate = control.operation, control.negate
    if operation == Op.SUB_F32:
        negate ^= _NEGATE_C
    elif operation == Op.SUBREV_F32:
        negate ^= _NEGATE_A
    plain = operation <= Op.MUL_F32 and control.denormals == _KEEP_DENORMALS and not control.clamp
    if plain and _all_finite(inputs, count):
        # The hot case, in a loop without branches that the compiler turns into vector code.
        absolute = control.absolute
        for lane in range(count):
            a, b, c = modified(inputs, lane, absolute, negate)
            outputs.results[lane] = floats.finite_fma(a, b, c, 1.0)
    else:
        _any_case(inputs, outputs, count, negate)


@jit
def _all_finite(inputs: LaneInputs, count: int) -> bool:
    operands = inputs.operands
    finite = True
    for lane in range(count):
        finite &= (
            (operands[0, lane] & MAGNITUDE < INFINITY)
            & (operands[1, lane] & MAGNITUDE < INFINITY)
            & (operands[2, lane] & MAGNITUDE < INFINITY)
        )
    return finite


@jit
def _any_case(inputs: LaneInputs, outputs: LaneOutputs, count: int, negate: int) -> None:
    control = inputs.control
    operation, absolute, clamp = control.operation, control.absolute, control.clamp
    flush_result = not control.denormals & KEEP_OUTPUT_DENORMALS
    scaled = flush_result and control.scale != Scale.NONE
    flush_inputs = scaled or not control.denormals & KEEP_INPUT_DENORMALS
    scale = _FACTORS[control.scale] if scaled else 1.0
    rescaled = inputs.conditions if operation == Op.DIV_FMAS else 0
    extreme = operation == Op.MIN_F32 or operation == Op.MAX_F32
    zero_wins = operation == Op.FMA_DX9 or operation == Op.MUL_DX9

    for lane in range(count):
        a, b, c = modified(inputs, lane, absolute, negate)
        if flush_inputs:
            a, b, c = floats.flush(a), floats.flush(b), floats.flush(c)
        factor = scale
        if (rescaled >> lane) & 1:
            large = (c & MAGNITUDE) >> FRACTION_BITS > BIAS
            factor *= 2.0**DIVISION_SCALE if large else 2.0**-DIVISION_SCALE
        # x * 1 + -0 is x, whatever x is.
        if extreme:
            a, b, c = _extreme(a, c, operation == Op.MAX_F32), ONE, SIGN
        elif zero_wins and (floats.is_zero(a) or floats.is_zero(b)):
            a, b, c = c, ONE, SIGN
        result = floats.fma(a, b, c, factor)
        if flush_result and result & MAGNITUDE < SMALLEST_NORMAL:
            result = 0 if scaled else result & SIGN
        outputs.results[lane] = floats.clamp(result) if clamp else result


@jit
def _extreme(a: int, c: int, largest: bool) -> int:
    """A signalling NaN beats a number, and a number beats a quiet NaN."""
    if floats.is_signalling(a):
        return a
    if floats.is_nan(c):
        return c if floats.is_signalling(c) else a
    if floats.is_nan(a):
        return c
    return c if (floats.order(a) < floats.order(c)) == largest else a
