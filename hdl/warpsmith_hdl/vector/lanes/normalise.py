"""A lane's funnel shifter, which takes one word from the sum.

It shifts left by `limit`. For FP32 it stops sooner if it finds the leading digit, and `limit` is the shift
at which the result becomes denormal. It works on two's complement, so the leading digit is the first bit
that differs from the sign.
"""

from functools import reduce
from operator import or_

from amaranth import Cat, Const, Mux, Value

from warpsmith_hdl.vector.lanes.control import Control
from warpsmith_hdl.vector.lanes.gates import below, differs, leading_zeros
from warpsmith_hdl.vector.lanes.pipeline import Pipeline
from warpsmith_hdl.vector.lanes.window import (
    CHOICES,
    CHUNK,
    CHUNK_SHIFT_BITS,
    CHUNKS,
    EXTRA_BITS,
    SIGN_POSITION,
    SIGNIFICAND_BITS,
    WORD,
)

_PICKED = 3
# A significand starts this far below the top of a word, so the search is that much lower than the chunks.
_HEADROOM = WORD - SIGNIFICAND_BITS
_LOW_WORD, _HIGH_WORD = 1, 3


def _positions(total: Value, start: int, stop: int) -> Value:
    """Those of the positions from `start` up to `stop` that the window has, without its sign."""
    return total[max(start + EXTRA_BITS, 0) : min(stop, SIGN_POSITION) + EXTRA_BITS]


def bound_search(p: Pipeline, control: Control) -> None:
    """Bit `n` of `reach` says that the top chunk must be chunk `n` or a higher one."""
    chunks = p.limit[CHUNK_SHIFT_BITS:]
    within = ~chunks[3:].any()
    p.reach = Cat(within & chunks[:3].matches(*range(CHOICES - top)) for top in range(CHOICES))
    p.underflow = p.limit[-1]


def search(p: Pipeline, control: Control) -> None:
    total = p.total
    p.negative = total[-1]
    p.digits = Cat(
        Const(1),
        *(
            differs(_positions(total, CHUNK * top - _HEADROOM, CHUNK * (top + 1) - _HEADROOM), p.negative)
            for top in range(1, CHUNKS + 1)
        ),
    )
    p.at_least = p.reach | Mux(control.floating, Cat(p.digits[top:].any() for top in range(len(p.digits))), 0)
    # The top chunk is chosen in two moves: a word of the sum, and then that word's upper or lower chunk.
    words_at_least = p.at_least[::2]
    p.word = (words_at_least & ~(words_at_least >> 1)) | (control.merge << 1)
    p.at_limit = p.at_least == p.reach
    p.upper_chunk = (p.at_least[1::2] & ~(words_at_least >> 1)).any()

    # Chunk -1 holds the extra bits.
    p.occupied = Cat(_positions(total, CHUNK * n, CHUNK * (n + 1)).any() for n in range(-1, CHUNKS))
    p.zero = ~p.occupied.any() & ~p.sticky
    beyond_signed = (
        differs(_positions(total, WORD - 1, _HIGH_WORD * CHUNK - _HEADROOM), p.negative)
        | p.digits[_HIGH_WORD:CHUNKS].any()
    )
    beyond_unsigned = p.occupied[_HIGH_WORD : _HIGH_WORD + 2].any()
    p.saturate = (
        control.clamp & ~control.floating & Mux(control.signed_addend, beyond_signed, beyond_unsigned)
    )
    p.carry = (control.carry_low & (total[EXTRA_BITS + WORD] ^ p.product_carry)) | (
        control.carry_high & total[EXTRA_BITS + 2 * WORD]
    )


def shift_chunks(p: Pipeline, control: Control) -> None:
    """Choosing both words of an integer sum at once gives their OR."""
    padded = Cat(Const(0, WORD - EXTRA_BITS), p.total[:-1], Const(0, CHOICES * CHUNK))
    p.words = reduce(
        or_, (Mux(chosen, padded[WORD * n : WORD * (n + 2)], 0) for n, chosen in enumerate(p.word))
    )
    picked = Mux(p.upper_chunk, p.words[CHUNK:], p.words[:-CHUNK])
    # The sign is filled in afterwards, where the set input of a flip-flop can do it.
    parts, in_last_chunk = [], SIGN_POSITION % CHUNK
    for n in range(_PICKED):
        chunk, last = picked.word_select(n, CHUNK), CHUNKS - 1 + (_PICKED - 1 - n)
        for part, first_filled in ((chunk[:in_last_chunk], last + 1), (chunk[in_last_chunk:], last)):
            parts.append(Mux(p.negative & p.at_least[first_filled], (1 << len(part)) - 1, part))
    p.picked = Cat(parts)
    p.sticky = p.sticky | (p.occupied & p.at_least[_PICKED - 1 :]).any()
    p.chunks_shifted = ~Cat(p.upper_chunk, p.word[1] | p.word[3], p.word[2] | p.word[3])


def count(p: Pipeline, control: Control) -> None:
    searched = p.picked[-_HEADROOM - CHUNK : -_HEADROOM]
    p.leading = leading_zeros(Mux(p.negative, ~searched, searched))
    rest = p.limit[:CHUNK_SHIFT_BITS]
    p.bits_shifted = Mux(~control.floating | (p.at_limit & below(rest, p.leading)), rest, p.leading)


def shift_bits(p: Pipeline, control: Control) -> None:
    p.shifter = Const(1) << p.bits_shifted
    p.shifted_low, p.shifted_middle, shifted_high = (
        (p.picked.word_select(n, CHUNK) * p.shifter)[:-1] for n in range(_PICKED)
    )
    p.shifted_high = shifted_high[:CHUNK]
    # One less than the exponent: the leading digit adds the one, if there is one.
    p.exponent = (p.limit - Cat(p.bits_shifted, p.chunks_shifted))[: len(p.limit) - 1]
