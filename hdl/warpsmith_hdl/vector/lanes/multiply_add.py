"""The middle steps of a lane: the product, the addend's alignment, and their sum."""

from amaranth import Cat, Const, Mux, Value

from warpsmith_arch.fp32 import BIAS
from warpsmith_arch.isa.vector_ops import DIVISION_SCALE
from warpsmith_hdl.vector.lanes.control import Control
from warpsmith_hdl.vector.lanes.gates import above
from warpsmith_hdl.vector.lanes.pipeline import Pipeline
from warpsmith_hdl.vector.lanes.window import (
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
_BYTE = 8
_RING_BYTES = WORD // _BYTE
# The window's bytes by position; the one below position 0 holds the extra bits.
_WINDOW_BYTES = range(-1, SIGN_POSITION // _BYTE + 1)
_LOWEST_BYTE = -8


def multiply(p: Pipeline, control: Control) -> None:
    first_low, first_high = p.first[:_PIECE], p.first[_PIECE:].as_signed()
    second_low, second_high = p.second[:_PIECE], p.second[_PIECE:].as_signed()
    p.outer = Cat(first_low * second_low, first_high * second_high).as_signed()
    p.inner_first = first_high * second_low
    p.inner_second = first_low * second_high


def add_partial_products(p: Pipeline, control: Control) -> None:
    # The padding keeps Yosys from merging the two sums into a carry-save tree, which is larger here.
    inner = Cat(Const(0, _PIECE), p.inner_first + p.inner_second).as_signed()
    p.product = Mux(p.no_product, 0, (p.outer + inner)[: 2 * WORD + 1]).as_signed()


def place_addend(p: Pipeline, control: Control) -> None:
    """The addend is rotated within a word. Repeated along the window, four of its bytes are in place."""
    too_high = ~p.place[-1] & above(p.place[:-1], ANCHOR)
    p.anchored = p.no_product | (too_high & ~p.no_addend)
    # The same as `anchored` whenever there is an addend, but known sooner.
    at_top = too_high | control.extreme | p.a_zero | p.b_zero | p.c_nan | p.c_infinite
    integer_place = Cat(p.rotation, control.addend_high)
    # Anything this far below the window is all sticky.
    far_below = p.place[-1] & ~p.place[6:-1].all()
    float_byte = Mux(at_top, ANCHOR // _BYTE, Mux(far_below, _LOWEST_BYTE, Cat(p.place[3:6], p.place[-1])))
    p.first_byte = Mux(control.floating, float_byte, control.addend_high * _RING_BYTES)[:4].as_signed()
    p.rotation = Mux(control.floating, Mux(at_top, ANCHOR, p.place), integer_place)[:5]

    # Integers are shifted, not rotated: what would wrap round is dropped here and after the multipliers.
    swap, low, high = p.rotation[CHUNK_SHIFT_BITS], p.addend[:CHUNK], p.addend[CHUNK:]
    p.addend_low = Mux(swap, Mux(control.floating, high, 0), low)
    p.addend_high = Mux(swap, low, high)
    p.rotator = Const(1) << p.rotation[:CHUNK_SHIFT_BITS]

    amount = (p.amount + p.dropped)[: len(p.amount)]
    p.base = Mux(
        control.floating,
        Mux(p.anchored, p.c_exponent, p.exponents),
        amount ^ control.shift_right.as_signed(),
    )
    p.large_addend = above(p.c_exponent, BIAS)


def _among(byte: Value, lowest: int, highest: int) -> Value:
    """Listing the values makes one LUT, where two comparisons would make two carry chains."""
    return byte.matches(*range(lowest, min(highest + 1, -_LOWEST_BYTE)))


def rotate_addend(p: Pipeline, control: Control) -> None:
    low, high = p.addend_low * p.rotator, p.addend_high * p.rotator
    p.ring_low = low[:-1]
    p.ring_high = Cat(Mux(control.floating, high[CHUNK:-1], 0), Const(0, 1), high[:CHUNK])
    first = p.first_byte
    p.placed = Mux(p.no_addend, 0, Cat(_among(first, byte - _RING_BYTES + 1, byte) for byte in _WINDOW_BYTES))
    # By byte of the ring: whether it lies wholly below the window.
    below = range(_WINDOW_BYTES[0] - _RING_BYTES, _WINDOW_BYTES[0])
    lost = {byte % _RING_BYTES: _among(first, _LOWEST_BYTE, byte) for byte in below}
    p.lost = Mux(p.no_addend, 0, Cat(lost[byte] for byte in range(_RING_BYTES)))

    extended = control.signed_addend & p.c_sign & ~p.no_addend
    p.invert_high = p.subtract ^ (extended & ~control.addend_high)
    p.invert_top = p.subtract ^ extended
    p.carry_in = p.subtract ^ (control.carry_from_condition & p.condition)

    offset = Mux(control.floating & ~p.anchored, control.product_offset, control.offset)
    p.limit = (p.base + offset)[:LIMIT_BITS].as_signed()
    p.division_scale = Mux(control.undo_division_scale & p.condition, Mux(p.large_addend, 1, -1), 0)


def _inverted(bits: Value, invert: Value) -> Value:
    return Mux(invert, ~bits, bits)


def add(p: Pipeline, control: Control) -> None:
    """The sum is exact and in two's complement, but for the addend's lost bits, which `sticky` stands for."""
    ring = p.ring_low | p.ring_high
    ring_bytes = [ring.word_select(byte, _BYTE) for byte in range(_RING_BYTES)]
    placed = Cat(
        Mux(here, ring_bytes[byte % _RING_BYTES], 0)
        for here, byte in zip(p.placed, _WINDOW_BYTES, strict=True)
    )
    below, extra, whole = placed[: _BYTE - EXTRA_BITS], placed[_BYTE - EXTRA_BITS : _BYTE], placed[_BYTE:]
    p.sticky = below.any() | (Cat(byte.any() for byte in ring_bytes) & p.lost).any()

    # The low pass's carry enters at position 32, as a low word of ones plus one.
    low_pass_carry, leave = p.from_last_pass("carry", control.valid, control.odd_beat)
    carried = control.carry_from_low_pass & low_pass_carry
    carry_in = p.carry_in | carried
    p.aligned = Cat(
        _inverted(extra, carry_in),
        _inverted(whole[:WORD], p.subtract | carried),
        _inverted(whole[WORD : 2 * WORD], p.invert_high),
        _inverted(whole[2 * WORD : SIGN_POSITION], p.invert_top),
        p.invert_top,
    )
    # The carry has a column of its own, which keeps the sum to one carry chain.
    total = Cat(Const(1), p.aligned) + Cat(carry_in & ~p.sticky, Const(0, EXTRA_BITS), p.product).as_signed()
    p.total = total[1 : 1 + len(p.aligned)]
    p.product_carry = p.product[WORD]
    p.drive(leave, p.total[EXTRA_BITS + WORD] ^ p.product_carry)

    low_bits = DIVISION_SCALE.bit_length() - 1
    p.limit = Cat(p.limit[:low_bits], p.limit[low_bits:].as_signed() + p.division_scale)[
        :LIMIT_BITS
    ].as_signed()
