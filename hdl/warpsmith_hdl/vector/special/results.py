"""From the sum to the result: saturating an integer, or normalising and rounding an FP32 number."""

from amaranth import Cat, Const, Mux, Signal, Value

from warpsmith_arch.fp32 import BIAS, EXPONENT_BITS, FRACTION_BITS, MAX_EXPONENT
from warpsmith_hdl.vector.special.pipeline import Pipeline
from warpsmith_hdl.vector.special.plan import EXPONENT, SUM_BITS, Constant, Result

# The leading bit, the fraction and the bit that is worth half of its last place.
_KEPT_BITS = FRACTION_BITS + 2
_SHIFT_BITS = SUM_BITS.bit_length()


def check_range(p: Pipeline) -> None:
    def fits(bits: int) -> Value:
        above = p.sum[bits:]
        return Mux(p.signed & p.sum[bits - 1], above.all(), ~above.any())

    p.overflows = p.saturates & ~Mux(p.narrow, fits(16), fits(32))
    p.negative = Mux(p.constant == Constant.INFINITY, p.sign, p.sum[-1])
    p.integer = Cat(p.sum[:16], Mux(p.narrow, p.sum[:16], p.sum[16:32]))


def _normalise(p: Pipeline, *bits: int) -> None:
    """Shifts left by each power of two, if there are so many leading zeros and the exponent can afford it.

    While the shift so far equals the leading bits of `limit`, it is `at_limit`, and may take no bit that is
    not in that. Bits that no later shift can reach go into `sticky`.
    """
    for bit in bits:
        step, window = 1 << bit, p.window
        wanted = ~window[-step:].any()
        shifts = wanted & (~p.at_limit | p.limit[bit])
        p.at_limit = p.at_limit & (wanted | ~p.limit[bit])
        p.shift = Cat(shifts, p.shift)
        moved = Mux(shifts, Cat(Const(0, step), window[:-step]), window)
        p.window = moved[-(_KEPT_BITS + step - 1) :]
        # A shift moves nothing out of reach, since the window has room for all the shifts that are left.
        p.sticky = p.sticky | (~shifts & window[: len(window) - len(p.window)].any())


def normalise_coarsely(p: Pipeline) -> None:
    p.window, p.shift, p.sticky = p.sum, Const(0, 0), Const(0)
    _normalise(p, 5, 4)


def limit_shift(p: Pipeline) -> None:
    """A denormal result stops at an exponent of 1. The sum of a lower one is too small to be more than zero."""
    limit = p.exponent - 1
    p.limit = limit[:_SHIFT_BITS]
    p.at_limit = ~p.unlimited & ~limit[_SHIFT_BITS:].any()
    p.underflows = ~p.unlimited & limit[-1]


def normalise_further(p: Pipeline) -> None:
    _normalise(p, 3, 2)


def normalise_finely(p: Pipeline) -> None:
    _normalise(p, 1, 0)
    p.exponent = (p.exponent - Mux(p.keeps_exponent, 0, p.shift))[: EXPONENT.width].as_signed()


def round_to_nearest(p: Pipeline) -> None:
    half, fraction, leading = p.window[0], p.window[1:-1], p.window[-1]
    # The fraction of a tiny negative number would round to 1.
    rounds_up = half & (p.sticky | fraction[0]) & ~(p.below_one & fraction.all())
    packed = Cat(fraction, Mux(leading, p.exponent[:-1], 0))
    p.rounded = (packed + rounds_up)[: len(packed)]

    from_exponent = p.result.matches(Result.EXPONENT, Result.COMPLEMENT)
    complement = p.result == Result.COMPLEMENT
    exponent = Signal(32)
    p.m.d.comb += exponent.eq(Mux(complement, ~p.exponent, p.exponent))
    p.integer = Mux(p.result == Result.FLOAT, 0, Mux(from_exponent, exponent, p.integer))
    # Zero has the exponent 0, and no count of leading zeros: all ones say so.
    nothing = from_exponent & ~leading
    p.all_ones = nothing & complement
    p.constant = Mux(nothing & ~complement, Constant.ZERO, p.constant)


def assemble(p: Pipeline) -> Value:
    return Mux(p.result == Result.FLOAT, _float(p), _integer(p))


def _integer(p: Pipeline) -> Value:
    saturated = p.overflows | (p.constant == Constant.INFINITY)
    rest, top = ~p.negative, ~p.negative ^ p.signed
    extreme = Cat(rest.replicate(15), Mux(p.narrow, top, rest), rest.replicate(15), top)
    forced = Mux(p.constant == Constant.ZERO, 0, Mux(saturated, extreme, p.integer))
    return forced | p.all_ones.replicate(32)


def _float(p: Pipeline) -> Value:
    fraction, exponent = p.rounded[:FRACTION_BITS], p.rounded[FRACTION_BITS:]
    computed = p.constant == Constant.NONE
    invalid, nan = p.constant == Constant.INVALID, computed & p.is_nan
    number = computed & ~p.is_nan & ~p.underflows
    infinite = (p.constant == Constant.INFINITY) | (number & (exponent >= MAX_EXPONENT))
    finite = number & ~infinite & ~(p.flushes & ~exponent.any())
    zero = ~(invalid | nan | infinite) & (~number | ~exponent.any())
    sign = invalid | (p.sign & ~(zero & p.zero_is_positive))

    to_zero = p.clamp & (invalid | nan | sign)
    to_one = p.clamp & ~to_zero & (infinite | (finite & (exponent >= BIAS)))
    free = ~to_zero & ~to_one
    fraction = Mux(free & (finite | nan), fraction, 0) | (free & (invalid | nan)) << FRACTION_BITS - 1
    field = Mux(free & finite, exponent[:EXPONENT_BITS], 0)
    field |= Mux(to_one, BIAS, 0) | Mux(free & (invalid | nan | infinite), MAX_EXPONENT, 0)
    return Cat(fraction[:FRACTION_BITS], field, free & sign)
