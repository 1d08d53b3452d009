"""The last steps of a lane: exceptional results, rounding and the condition."""

from amaranth import Cat, Const, Mux

from warpsmith_arch.fp32 import BIAS, EXPONENT_BITS, FRACTION_BITS, MAX_EXPONENT
from warpsmith_arch.isa.vector_ops import Relation
from warpsmith_hdl.vector.lanes.control import Control
from warpsmith_hdl.vector.lanes.gates import above
from warpsmith_hdl.vector.lanes.pipeline import Pipeline
from warpsmith_hdl.vector.lanes.window import CHUNK, WORD


def find_exceptions(p: Pipeline, control: Control) -> None:
    """Whether the shifted sum is the result (`passes`), and what takes its place if not."""
    floating, nan = control.floating, p.nan | p.invalid
    # Terms that cancel exactly give +0.
    sign = p.invalid | Mux(p.zero, p.sign & ~p.subtract, p.sign ^ p.negative)
    vanishes = ~p.invalid & (p.zero | p.underflow)
    p.to_zero = control.compare | (floating & (vanishes | (control.clamp & (sign | nan))))
    p.numeric = floating & ~p.to_zero
    p.special = nan | p.infinite
    p.quiet = p.numeric & nan
    p.payload = p.quiet & ~p.invalid
    p.sign = Mux(floating, sign & ~control.clamp & ~control.compare, 0)
    p.flip = Mux(floating, p.negative, Mux(p.saturate, ~p.negative, control.invert))


def assemble(p: Pipeline, control: Control) -> None:
    too_large = p.special | Mux(
        control.clamp, above(p.exponent, BIAS - 2), above(p.exponent, MAX_EXPONENT - 2)
    )
    p.rounds = p.numeric & ~too_large
    p.passes = p.rounds | p.payload | (~control.floating & ~p.saturate & ~p.to_zero)
    flip = p.flip & (p.rounds | ~control.floating)

    shifted = Cat(p.shifted_low[CHUNK:], Const(0, 1), p.shifted_high) | p.shifted_middle
    word = Mux(p.passes, shifted, 0) ^ flip.replicate(WORD)
    largest = Mux(control.clamp, BIAS, MAX_EXPONENT)
    exponent = Mux(p.rounds, p.exponent[:EXPONENT_BITS], Mux(p.numeric, largest, 0))
    p.unrounded = Cat(
        word[: FRACTION_BITS - 1],
        word[FRACTION_BITS - 1] | p.quiet,
        Mux(control.floating, exponent, word[FRACTION_BITS:-1]),
    )
    p.sign = Mux(control.floating, p.sign, word[-1] ^ (p.saturate & control.signed_addend))
    p.leading_one = p.rounds & (shifted[FRACTION_BITS] ^ p.flip)
    p.flushes = control.flush_result & (p.to_zero | (p.rounds & ~p.leading_one))

    # Rounding to even is symmetric, so a negative sum is rounded as it is: -(x + up) = ~x + (1 - up).
    guard, sticky = p.shifted_low[CHUNK - 1], p.sticky | p.shifted_low[: CHUNK - 1].any()
    p.increment = p.rounds & ((guard & (sticky | shifted[0])) ^ p.flip)


def round_result(p: Pipeline, control: Control) -> None:
    rounded = p.unrounded + Cat(p.increment, Const(0, FRACTION_BITS - 1), p.leading_one)
    flushed = p.flushes & ~rounded[FRACTION_BITS]
    p.result = Cat(
        Mux(flushed, 0, rounded[:FRACTION_BITS]),
        rounded[FRACTION_BITS : WORD - 1],
        p.sign & ~(flushed & control.scaled),
    )


def decide_condition(p: Pipeline, control: Control) -> None:
    low_pass_answer, leave = p.from_last_pass("answer", control.valid, control.odd_beat)
    if_equal = Mux(control.tie_from_low_pass, low_pass_answer, control.relations[Relation.EQUAL])
    p.condition = Mux(control.compare, Mux(p.zero & ~p.answer_stands, if_equal, p.answer), p.carry)
    p.drive(leave, p.condition)
