"""Comparisons, and the choice of the `value` and the `other` operand that go down a lane's path."""

from enum import IntEnum, auto
from typing import Any

from amaranth import Cat, Mux, Shape, Value
from amaranth.lib import data

from warpsmith_arch.fp32 import FRACTION_BITS
from warpsmith_arch.isa.special_ops import ByteSelector, Order
from warpsmith_arch.isa.special_ops import SpecialOperation as Op
from warpsmith_arch.isa.vector_ops import Relation
from warpsmith_arch.ports.common import KEEP_INPUT_DENORMALS
from warpsmith_hdl.vector.special.pipeline import Pipeline

_KIND = data.StructLayout(dict.fromkeys(("zero", "tiny", "top", "infinite", "nan", "signalling"), 1))


class _First(IntEnum):
    """The value is the exclusive or of two terms, each of which is one LUT a bit."""

    A = 0
    B = auto()
    A_AND_B = auto()
    NONE = auto()


class _Second(IntEnum):
    NONE = 0
    C = auto()
    C_WITHOUT_A = auto()
    A_XOR_C = auto()


def exponent_of(number: Value) -> Value:
    return number[FRACTION_BITS:-1]


def classify(number: Value, keeps_denormals: Value) -> Any:
    """`tiny` and `top` say that the exponent is the lowest and the highest."""
    tiny, top, plain = ~exponent_of(number).any(), exponent_of(number).all(), ~number[:FRACTION_BITS].any()
    nan = top & ~plain
    zero = tiny & (plain | ~keeps_denormals)
    return _KIND(Cat(zero, tiny, top, top & plain, nan, nan & ~number[FRACTION_BITS - 1]))


def compare(p: Pipeline) -> None:
    def less(x: Value, y: Value) -> Value:
        smaller = (x[:-1] - y[:-1])[-1]
        return Mux(x[-1] != y[-1], Mux(p.signed | p.floating, x[-1], y[-1]), smaller ^ (p.floating & x[-1]))

    p.a_below_b, p.a_below_c, p.b_below_c = less(p.a, p.b), less(p.a, p.c), less(p.b, p.c)
    p.a_is_b = p.a == p.b
    p.keeps_denormals = (p.denormals & KEEP_INPUT_DENORMALS).any()
    p.a_kind, p.b_kind, p.c_kind = (classify(x, p.keeps_denormals) for x in (p.a, p.b, p.c))


def choose(p: Pipeline) -> None:
    m = p.m
    p.declare(first=Shape.cast(_First), second=Shape.cast(_Second), reverses=1, other_is_a=1)

    def take(b: Value, c: Any = 0) -> None:
        m.d.comb += [
            p.first.eq(Mux(c, _First.NONE, Mux(b, _First.B, _First.A))),
            p.second.eq(Mux(c, _Second.C, _Second.NONE)),
        ]

    # With two sources, `c` is a copy of `b`.
    terms = {
        Op.AND: (_First.A_AND_B, _Second.NONE),
        Op.OR: (_First.A, _Second.C_WITHOUT_A),
        Op.XOR: (_First.A, _Second.C),
        Op.XOR3: (_First.B, _Second.A_XOR_C),
        Op.INSERT: (_First.A_AND_B, _Second.C_WITHOUT_A),
        Op.FIELD_MASK: (_First.NONE, _Second.NONE),
        Op.SHIFT_LEFT: (_First.B, _Second.NONE),
        Op.SHIFT_RIGHT: (_First.B, _Second.NONE),
    }
    ordered = _ordered(p)
    with m.Switch(p.operation):
        for operation, (first, second) in terms.items():
            with m.Case(operation):
                m.d.comb += [p.first.eq(first), p.second.eq(second)]
        with m.Case(Op.REVERSE, Op.COUNT_TRAILING):
            m.d.comb += [p.first.eq(_First.NONE), p.reverses.eq(1)]
        with m.Case(Op.CHOOSE_OF_TWO, Op.CHOOSE_OF_THREE):
            take(*ordered)
        with m.Case(Op.DIVIDE_FIXUP):
            take(p.b_kind.nan, p.c_kind.nan)
        with m.Case(Op.PACK):
            take(p.part.any())
        with m.Case(Op.ALIGN_BYTE, Op.PERMUTE_BYTES):
            take(~Mux(p.selector >= ByteSelector.FIRST_SIGN, p.selector[1], p.selector[2]))
        with m.Case(Op.SUBTRACT):
            m.d.comb += [p.first.eq(_First.B), p.other_is_a.eq(1)]
        with m.Case(Op.DISTANCE_ADD):
            take(~p.a_below_b)
            m.d.comb += p.other_is_a.eq(~p.a_below_b)
        with m.Case(Op.FUNCTION):
            m.d.comb += p.other_is_a.eq(1)

    a, b, c = p.a, p.b, p.c
    first = Mux(p.first[1], Mux(p.first[0], 0, a & b), Mux(p.first[0], b, a))
    second = Mux(p.second[1], Mux(p.second[0], a ^ c, c & ~a), Mux(p.second[0], c, 0))
    p.value = first ^ second ^ Mux(p.reverses, a[::-1], 0)
    p.other = Mux(p.other_is_a, a, b)
    p.relation_holds = Mux(
        p.a_is_b, p.mode[Relation.EQUAL], Mux(p.a_below_b, p.mode[Relation.LESS], p.mode[Relation.GREATER])
    )


def _ordered(p: Pipeline) -> tuple[Value, Value]:
    """Whether `b` wins over `a`, and `c` over both. A signalling NaN beats a number, and that a quiet NaN."""
    a_nan, b_nan, c_nan = (p.floating & kind.nan for kind in (p.a_kind, p.b_kind, p.c_kind))
    a_signals, b_signals, c_signals = (
        p.floating & kind.signalling for kind in (p.a_kind, p.b_kind, p.c_kind)
    )
    # The median of three with a NaN among them is their minimum.
    median = (p.mode == Order.MEDIAN) & ~(a_nan | b_nan | c_nan)
    b_wins = ~a_signals & Mux(b_nan, b_signals, a_nan | (p.a_below_b == p.mode[0]))
    winner_is_nan = a_signals | b_signals | (a_nan & b_nan)
    c_wins = Mux(c_nan, c_signals, winner_is_nan | (Mux(b_wins, p.b_below_c, p.a_below_c) == p.mode[1]))
    b_between = p.a_below_b == p.b_below_c
    return Mux(median, b_between, b_wins), Mux(median, ~b_between & (p.a_below_b == p.a_below_c), c_wins)
