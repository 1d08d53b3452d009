"""The value of a table's curve, by Horner's rule in fixed point. It is zero for a plan that has no table."""

from amaranth import Cat, Const, Mux, Value, signed
from amaranth.lib import data, memory

from warpsmith_arch.function_tables import (
    COEFFICIENT_BITS,
    COEFFICIENT_POINTS,
    COEFFICIENTS,
    OFFSET_BITS,
    SUM_POINT,
    VALUE_POINT,
)
from warpsmith_hdl.pipeline import Pipeline

_NAMES = ("constant_term", "linear_term", "square_term", "cube_term")
_ROW = data.StructLayout(
    {
        name: signed(bits) if degree else bits
        for degree, (name, bits) in enumerate(zip(_NAMES, COEFFICIENT_BITS, strict=True))
    }
)
_OFFSET_POINT = OFFSET_BITS - 1


def look_up(p: Pipeline) -> None:
    rows = [dict(zip(_NAMES, row, strict=True)) for row in COEFFICIENTS.tolist()]
    p.m.submodules.tables = tables = memory.Memory(
        shape=_ROW, depth=len(rows), init=rows, attrs={"no_rw_check": 1}
    )
    port = tables.read_port()
    p.m.d.comb += [port.en.eq(p.advance), port.addr.eq(Cat(p.argument[OFFSET_BITS:], p.table))]
    p.from_middle = Cat(p.argument[:_OFFSET_POINT], ~p.argument[_OFFSET_POINT]).as_signed()
    p.define_next(row=port.data)


def hold(p: Pipeline) -> None:
    """A block RAM is too slow for a multiplier to follow it."""
    for name in _NAMES:
        setattr(p, name, Mux(p.times_table, p.row[name], Const(0, p.row[name].shape())))


def _term(p: Pipeline, degree: int) -> Value:
    return getattr(p, _NAMES[degree]).shift_left(SUM_POINT - COEFFICIENT_POINTS[degree])


def _step(p: Pipeline, degree: int, total: Value) -> Value:
    term = _term(p, degree)
    return (term + (total * p.from_middle).shift_right(_OFFSET_POINT))[: len(term) + 1].as_signed()


def curvature(p: Pipeline) -> None:
    p.curvature = _step(p, 2, _term(p, 3))


def slope(p: Pipeline) -> None:
    p.slope = _step(p, 1, p.curvature)


def rise(p: Pipeline) -> None:
    p.rise = (p.slope * p.from_middle).shift_right(_OFFSET_POINT)


def finish(p: Pipeline) -> None:
    p.curve = (_term(p, 0) + p.rise)[SUM_POINT - VALUE_POINT : SUM_POINT + 2]
