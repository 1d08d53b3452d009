"""The plans of reciprocals, roots, powers, logarithms and sines: each finds the argument of a table."""

from amaranth import Mux, Value

from warpsmith_arch.fp32 import FRACTION_BITS
from warpsmith_arch.function_tables import ARGUMENT_BITS, VALUE_POINT, Table
from warpsmith_arch.isa.special_ops import Function
from warpsmith_arch.isa.special_ops import SpecialOperation as Op
from warpsmith_hdl.pipeline import Pipeline
from warpsmith_hdl.vector.special.conversions import align, negate
from warpsmith_hdl.vector.special.plan import PRODUCT_POINT, Constant, at_least, exponent_for

# The distance of a power whose whole part no longer fits above the argument, with its sign.
_HUGE_POWER = 31 - FRACTION_BITS


def plan(p: Pipeline) -> None:
    """A NaN is left to pass through."""
    m, sign, odd = p.m, p.value[-1], p.distance[0]
    p.upper_half = p.value[FRACTION_BITS - 1]
    with m.If((p.operation == Op.FUNCTION) & ~p.kind.nan):
        m.d.comb += [p.times_table.eq(1), p.only_argument.eq(1), p.offset.eq(exponent_for(VALUE_POINT))]
        with m.Switch(p.mode):
            with m.Case(Function.RECIPROCAL):
                _of_mantissa(p, Table.RECIPROCAL, of_zero=Constant.INFINITY, of_infinity=Constant.ZERO)
                m.d.comb += [p.increments.eq(1), p.inverts_distance.eq(1)]
            with m.Case(Function.RECIPROCAL_ROOT):
                _of_mantissa(
                    p, Table.RECIPROCAL_ROOT | odd, of_zero=Constant.INFINITY, of_infinity=Constant.ZERO
                )
                m.d.comb += [p.increments.eq(1), p.inverts_distance.eq(1), p.halves_distance.eq(1)]
                _refuse_negative(p, sign)
            with m.Case(Function.ROOT):
                _of_mantissa(p, Table.ROOT | odd, of_zero=Constant.ZERO, of_infinity=Constant.INFINITY)
                m.d.comb += [p.increments.eq(1), p.halves_distance.eq(1)]
                _refuse_negative(p, sign)
            with m.Case(Function.LOG2):
                _log2(p)
                _refuse_negative(p, sign)
            with m.Case(Function.EXP2):
                _exp2(p, sign)
            with m.Default():
                _sine(p, sign)


def _of_mantissa(p: Pipeline, table: Value, of_zero: Constant, of_infinity: Constant) -> None:
    p.m.d.comb += [
        p.table.eq(table),
        p.rotation.eq(ARGUMENT_BITS - FRACTION_BITS),
        p.width.eq(ARGUMENT_BITS),
        p.keeps_high.eq(0),
        p.constant.eq(Mux(p.kind.zero, of_zero, Mux(p.kind.infinite, of_infinity, Constant.NONE))),
    ]


def _refuse_negative(p: Pipeline, sign: Value) -> None:
    with p.m.If(sign & ~p.kind.zero):
        p.m.d.comb += p.constant.eq(Constant.INVALID)


def _log2(p: Pipeline) -> None:
    """A mantissa from 1.5 up counts as half as much, so that the logarithm's two parts never cancel."""
    _of_mantissa(p, Table.LOG2, of_zero=Constant.INFINITY, of_infinity=Constant.INFINITY)
    negate(p, p.below_origin)
    p.m.d.comb += [
        p.is_logarithm.eq(1),
        p.only_argument.eq(0),
        p.fill.eq(p.upper_half),
        p.is_signed.eq(1),
        p.sign.eq(p.below_origin),
        p.offset.eq(exponent_for(PRODUCT_POINT)),
        p.adds_distance.eq(0),
    ]


def _exp2(p: Pipeline, sign: Value) -> None:
    m = p.m
    align(p)
    m.d.comb += [
        p.table.eq(Table.EXP2),
        p.is_power.eq(1),
        p.inverts.eq(sign),
        p.increments.eq(1),
        p.sign.eq(0),
    ]
    with m.If(at_least(p.distance, _HUGE_POWER)):
        m.d.comb += p.constant.eq(Mux(sign, Constant.ZERO, Constant.INFINITY))


def _sine(p: Pipeline, sign: Value) -> None:
    """The angle loses bits of a small argument, so the sine of one multiplies by the significand instead."""
    m, cosine = p.m, p.mode == Function.COSINE
    small = p.below_origin & ~cosine
    align(p)
    m.d.comb += [
        p.table.eq(Table.SINE),
        p.is_angle.eq(1),
        p.only_argument.eq(small),
        p.adds_other.eq(small & ~p.kind.zero),
        p.adds_distance.eq(small),
        p.zero_is_positive.eq(~small),
        p.offset.eq(exponent_for(PRODUCT_POINT)),
        p.sign.eq(sign & ~cosine),
        p.constant.eq(Mux(p.kind.infinite, Constant.INVALID, Constant.NONE)),
    ]
