"""The first steps of a lane: what the operands are, and which of them go into the sum."""

from amaranth import Cat, Mux, Value

from warpsmith_arch.fp32 import EXPONENT_BITS, FRACTION_BITS
from warpsmith_arch.isa.vector_ops import FloatClass, Relation
from warpsmith_hdl.vector.lanes.control import Control, Logic
from warpsmith_hdl.vector.lanes.gates import spread
from warpsmith_hdl.vector.lanes.pipeline import Pipeline
from warpsmith_hdl.vector.lanes.window import AMOUNT_BITS, LIMIT_BITS, PLACE_BIAS, SIGNIFICAND_BITS, WORD


def modify(p: Pipeline, control: Control) -> None:
    """Operands arrive late in their cycle, so this step is one LUT deep."""
    p.a, p.b, p.c = (
        Cat(word[:-1], (word[-1] & ~control.absolute[n]) ^ control.negate[n])
        for n, word in enumerate((p.a, p.b, p.c))
    )
    # Cleared here, where the reset input of a flip-flop can do it.
    p.b_term = Mux(control.add_b, p.b, 0)


def _exponent(word: Value) -> Value:
    return word[FRACTION_BITS : FRACTION_BITS + EXPONENT_BITS]


def classify(p: Pipeline, control: Control) -> None:
    """An integer is never zero, infinite or a NaN here. `place` is the position of the addend's last bit."""
    for name in "abc":
        word = getattr(p, name)
        exponent, has_fraction = _exponent(word), word[:FRACTION_BITS].any()
        normal, special = exponent.any(), control.floating & exponent.all()
        flags = {
            "sign": word[-1],
            "quiet": word[FRACTION_BITS - 1],
            "normal": normal,
            "zero": control.floating & ~normal & (control.flush_inputs | ~has_fraction),
            "infinite": special & ~has_fraction,
            "nan": special & has_fraction,
            "exponent": Cat(exponent[0] | ~normal, exponent[1:]),
        }
        for flag, value in flags.items():
            setattr(p, f"{name}_{flag}", value)
    p.exponents = p.a_exponent + p.b_exponent
    p.place = ((p.c_exponent + PLACE_BIAS) - p.exponents)[: LIMIT_BITS - 1].as_signed()
    p.smaller = (p.a[:-1] - p.c[:-1])[-1]


def _factor(word: Value, normal: Value, control: Control) -> Value:
    """A significand or an integer, as a signed number one bit wider than a word."""
    last = SIGNIFICAND_BITS - 1
    short = control.floating | control.narrow
    sign = control.signed_factors & Mux(control.narrow, word[last], word[-1])
    upper = Mux(short, spread(sign, WORD - SIGNIFICAND_BITS), word[SIGNIFICAND_BITS:])
    return Cat(word[:last], Mux(control.floating, normal, word[last]), upper, sign)


def form_terms(p: Pipeline, control: Control) -> None:
    """The terms of `first * second + addend`."""
    a, b, c = p.a, p.b, p.c
    p.combined = Mux(
        control.logic == Logic.PASS,
        a,
        Mux(control.logic == Logic.AND, a & b, Mux(control.logic == Logic.OR, a | b, a ^ b)),
    )
    first = _factor((p.combined + p.b_term)[:WORD], p.a_normal, control)
    second = _factor(b, p.b_normal, control)
    # A NaN factor is multiplied by 1.0, which carries its payload to the result.
    first_is_one, second_is_one = p.b_nan & ~p.a_nan, p.a_nan | control.times_one
    p.first = Cat(
        Mux(first_is_one, 0, first[:FRACTION_BITS]),
        first[FRACTION_BITS] | first_is_one,
        first[SIGNIFICAND_BITS:],
    )
    cleared = Mux(second_is_one, 0, second)
    p.second = Cat(
        cleared[0] | control.times_one,
        cleared[1:FRACTION_BITS],
        cleared[FRACTION_BITS] | p.a_nan,
        cleared[SIGNIFICAND_BITS:],
    )
    p.addend = Cat(
        c[:FRACTION_BITS],
        Mux(control.floating, p.c_normal, c[FRACTION_BITS]),
        Mux(control.floating, 0, c[SIGNIFICAND_BITS:]),
    )


def form_amounts(p: Pipeline, control: Control) -> None:
    """How far an integer operation shifts the addend (`rotation`) and the sum (`amount`)."""
    b = p.b[:AMOUNT_BITS]
    above_field = WORD - (p.a[:AMOUNT_BITS] + b)
    p.dropped = Mux(control.extract & ~above_field[-1], above_field[: AMOUNT_BITS + 1], 0)
    p.rotation = p.dropped[:AMOUNT_BITS] | Mux(control.shift_addend, b, 0)
    p.amount = Cat(
        Mux(control.amount_from_b, b, 0) | Mux(control.amount_from_c, p.c[:AMOUNT_BITS], 0),
        control.long_amount & p.b[AMOUNT_BITS],
    )


def choose_terms(p: Pipeline, control: Control) -> None:
    """An infinity, a NaN or a selected operand goes through the sum alone."""
    by_sign = control.floating | control.signed_addend
    p.less = Mux(p.a_sign ^ p.c_sign, p.a_sign == by_sign, p.smaller ^ (control.floating & p.a_sign))
    # A signalling NaN beats a number, and a number beats a quiet NaN.
    extreme_is_c = ~(p.a_nan & ~p.a_quiet) & Mux(p.c_nan, ~p.c_quiet, p.a_nan | (p.less == control.largest))

    product_nan, product_zero = p.a_nan | p.b_nan, p.a_zero | p.b_zero
    product_infinite = (p.a_infinite | p.b_infinite) & ~control.compare
    c_special = p.c_nan | (p.c_infinite & ~product_infinite & ~control.compare)
    p.only_c = Mux(
        control.extreme,
        extreme_is_c,
        (control.select & p.condition)
        | (control.zero_wins & product_zero)
        | (c_special & ~product_nan)
        | control.extract,
    )
    p.only_product = ~p.only_c & (control.extreme | control.select | product_nan | product_infinite)
    p.no_product = p.only_c | (product_zero & ~product_nan)
    p.no_addend = p.only_product | p.c_zero

    product_sign = Mux(p.a_nan, p.a_sign, p.b_sign ^ (p.a_sign & ~p.b_nan))
    opposite = product_sign ^ p.c_sign
    p.sign = Mux(p.only_c, p.c_sign, product_sign)
    p.subtract = control.subtract ^ (control.floating & opposite & ~p.only_c & ~p.only_product)
    p.nan = Mux(p.only_c, p.c_nan, product_nan)
    p.infinite = Mux(p.only_c, p.c_infinite, product_infinite)
    p.invalid = (
        ~p.only_c
        & ~product_nan
        & product_infinite
        & (product_zero | (p.c_infinite & opposite & ~control.extreme))
    )


def compare(p: Pipeline, control: Control) -> None:
    """The answer unless the operands are equal, which the sum will show by being zero."""
    mask = p.addend

    def by_sign(negative: FloatClass, positive: FloatClass) -> Value:
        return Mux(p.a_sign, mask[negative], mask[positive])

    finite = Mux(
        p.a_normal,
        by_sign(FloatClass.MINUS_NORMAL, FloatClass.NORMAL),
        Mux(
            p.a_zero,
            by_sign(FloatClass.MINUS_ZERO, FloatClass.ZERO),
            by_sign(FloatClass.MINUS_DENORMAL, FloatClass.DENORMAL),
        ),
    )
    in_class = Mux(
        p.a_nan,
        Mux(p.a_quiet, mask[FloatClass.QUIET_NAN], mask[FloatClass.SIGNALLING_NAN]),
        Mux(p.a_infinite, by_sign(FloatClass.MINUS_INFINITY, FloatClass.INFINITY), finite),
    )
    relations, unordered = control.relations, p.a_nan | p.c_nan
    related = Mux(
        unordered,
        relations[Relation.UNORDERED],
        Mux(p.less, relations[Relation.LESS], relations[Relation.GREATER]),
    )
    p.answer = Mux(control.classify, in_class, related)
    p.answer_stands = control.classify | unordered
