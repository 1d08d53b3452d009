"""The middle steps of a lane: the product, the addend's alignment, and their sum.

Two multipliers rotate the addend within a word, the ring. The ring is repeated along the window, and a mask
keeps the four bytes that are in the right place. A significand fits in four bytes wherever it starts.
"""

from amaranth import Cat, Const, Mux
from amaranth.utils import exact_log2

from warpsmith_arch.fp32 import BIAS
from warpsmith_arch.isa.vector_ops import DIVISION_SCALE
from warpsmith_hdl.vector.lanes.control import Control
from warpsmith_hdl.vector.lanes.gates import above, inverted_if
from warpsmith_hdl.vector.lanes.pipeline import Pipeline
from warpsmith_hdl.vector.lanes.window import (
    AMOUNT_BITS,
    ANCHOR,
    CHUNK,
    CHUNK_SHIFT_BITS,
    EXTRA_BITS,
    LIMIT_BITS,
    SIGN_POSITION,
    WORD,
)

# The widest unsigned piece that a signed 18-bit multiplier takes.
_PIECE = 17
_BYTE_BITS = 3
_BYTE = 1 << _BYTE_BITS
_RING_BYTES = WORD // _BYTE
# Bytes are numbered from position -64, well below the window: an addend that is lower still is all sticky.
_DEPTH_BITS = 6
_BYTE_AT_ZERO = (1 << _DEPTH_BITS) // _BYTE
_WINDOW_BYTES = range(_BYTE_AT_ZERO - 1, _BYTE_AT_ZERO + SIGN_POSITION // _BYTE + 1)


def multiply(p: Pipeline, control: Control) -> None:
    first_low, first_high = p.first[:_PIECE], p.first[_PIECE:].as_signed()
    second_low, second_high = p.second[:_PIECE], p.second[_PIECE:].as_signed()
    p.low_by_low, p.high_by_high = first_low * second_low, first_high * second_high
    p.high_by_low, p.low_by_high = first_high * second_low, first_low * second_high


def add_partial_products(p: Pipeline, control: Control) -> None:
    # The sums start at different bits. Otherwise Yosys makes one carry-save tree of them, which is larger.
    inner = Cat(Const(0), p.high_by_low + p.low_by_high).as_signed()
    outer = Cat(p.low_by_low[_PIECE - 1 :], p.high_by_high).as_signed()
    p.product_low = Mux(p.no_product, 0, p.low_by_low[: _PIECE - 1])
    p.product_high = Mux(p.no_product, 0, outer + inner)


def place_addend(p: Pipeline, control: Control) -> None:
    place, below_zero = p.place[:-1], p.place[-1]
    too_high = ~below_zero & above(place, ANCHOR)
    too_low = below_zero & ~place[_DEPTH_BITS:].all()
    p.anchored = p.no_product | (too_high & ~p.no_addend)
    # The same as `anchored` whenever there is an addend, but known sooner.
    at_top = too_high | control.extreme | p.a_zero | p.b_zero | p.c_nan
    # A comparison takes an infinity for a large number, so that two of them cancel.
    at_top |= p.c_infinite & ~control.compare
    byte = Mux(too_low, 0, Cat(place[_BYTE_BITS:_DEPTH_BITS], ~below_zero))
    p.first_byte = Mux(
        control.floating,
        Mux(at_top, _BYTE_AT_ZERO + ANCHOR // _BYTE, byte),
        Mux(control.addend_high, _BYTE_AT_ZERO + _RING_BYTES, _BYTE_AT_ZERO),
    )
    p.rotation = Mux(control.floating, Mux(at_top, ANCHOR, place), p.rotation)[:AMOUNT_BITS]

    # Integers are shifted, not rotated: what would wrap round is dropped here and after the multipliers.
    swap, low, high = p.rotation[CHUNK_SHIFT_BITS], p.addend[:CHUNK], p.addend[CHUNK:]
    p.addend_low = Mux(swap, Mux(control.floating, high, 0), low)
    p.addend_high = Mux(swap, low, high)
    p.rotator = Const(1) << p.rotation[:CHUNK_SHIFT_BITS]


def rotate_addend(p: Pipeline, control: Control) -> None:
    # The top bit of each product is always zero.
    low, high = (p.addend_low * p.rotator)[:-1], (p.addend_high * p.rotator)[:-1]
    p.ring_low = low
    p.ring_high = Cat(Mux(control.floating, high[CHUNK:], 0), Const(0), high[:CHUNK])

    occupied = Mux(p.no_addend, 0, Const((1 << _RING_BYTES) - 1) << p.first_byte)
    p.placed = occupied[_WINDOW_BYTES.start : _WINDOW_BYTES.stop]
    p.lost = occupied[:_RING_BYTES] | occupied[_RING_BYTES : _WINDOW_BYTES.start]

    # Inverting the zeros above a negative integer extends its sign.
    extended = control.signed_addend & p.c_sign & ~p.no_addend
    p.invert_high = p.subtract ^ (extended & ~control.addend_high)
    p.invert_top = p.subtract ^ extended
    p.carry_in = p.subtract ^ (control.carry_from_condition & p.condition)


def add(p: Pipeline, control: Control) -> None:
    """The sum is exact and in two's complement, but for the addend's lost bits, which `sticky` stands for."""
    ring = p.ring_low | p.ring_high
    ring_bytes = [ring.word_select(byte, _BYTE) for byte in range(_RING_BYTES)]
    lowest, *others = (
        Mux(here, ring_bytes[byte % _RING_BYTES], 0)
        for here, byte in zip(p.placed, _WINDOW_BYTES, strict=True)
    )
    p.sticky = lowest[:-EXTRA_BITS].any() | (Cat(byte.any() for byte in ring_bytes) & p.lost).any()

    # The low pass's carry enters at position 32, as a low word of ones plus one.
    low_pass_carry = p.from_last_pass("carry", control)
    carried = control.carry_from_low_pass & low_pass_carry
    carry_in = p.carry_in | carried
    low_word, high_word, top = (Cat(others[n : n + _RING_BYTES]) for n in range(0, len(others), _RING_BYTES))
    aligned = Cat(
        inverted_if(carry_in, lowest[-EXTRA_BITS:]),
        inverted_if(p.subtract | carried, low_word),
        inverted_if(p.invert_high, high_word),
        inverted_if(p.invert_top, Cat(top[: SIGN_POSITION % WORD], Const(0))),
    )
    product = Cat(p.product_low, p.product_high)[: 2 * WORD + 1]
    # The carry has a column of its own, which keeps the sum to one carry chain.
    total = Cat(Const(1), aligned) + Cat(carry_in & ~p.sticky, Const(0, EXTRA_BITS), product).as_signed()
    p.total = total[1 : 1 + len(aligned)]
    p.carry = p.total[EXTRA_BITS + WORD] ^ product[WORD]
    p.leave_for_next_pass("carry", p.carry)


def choose_limit(p: Pipeline, control: Control) -> None:
    """The normaliser's limit is made beside the sum, over three steps. This is its largest term."""
    amount = (p.amount + p.dropped)[: len(p.amount)]
    signed_amount = Cat(inverted_if(control.shift_right, amount), control.shift_right).as_signed()
    p.limit = Mux(control.floating, Mux(p.anchored, p.c_exponent, p.exponents), signed_amount)
    p.large_addend = above(p.c_exponent, BIAS)


def offset_limit(p: Pipeline, control: Control) -> None:
    offset = Mux(control.floating & ~p.anchored, control.product_offset, control.offset)
    p.limit = (p.limit + offset)[:LIMIT_BITS]
    p.scale = Mux(control.undo_division_scale & p.condition, Mux(p.large_addend, 1, -1), 0)


def scale_limit(p: Pipeline, control: Control) -> None:
    p.limit = (p.limit + p.scale.shift_left(exact_log2(DIVISION_SCALE)))[:LIMIT_BITS]
