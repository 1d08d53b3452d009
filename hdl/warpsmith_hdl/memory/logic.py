"""Small pieces of logic that the memory unit's stages share."""

from collections.abc import Iterable, Sequence

from amaranth import Array, Cat, Module, Mux, Value
from amaranth.lib import data

from warpsmith_arch.ports.memory_stages import BANKS, STAMP_BITS
from warpsmith_hdl.parts import above_lowest, index_of, named

# One of eight lanes, decoded for `choose`. It belongs in a register, or Yosys loses the saving.
Choice = data.StructLayout({"odd": 1, "pair": BANKS // 2})


def choice(lane: Value) -> Value:
    """`lane` has one bit set, or none: then `choose` gives zero."""
    pairs = [lane.word_select(pair, 2).any() for pair in range(BANKS // 2)]
    return Cat(lane[1::2].any(), *pairs)


def lane_of(chosen: data.View) -> Value:
    return Cat(chosen.odd, index_of(chosen.pair))


def choose(m: Module, chosen: data.View, items: Sequence[Value]) -> Value:
    """An 8-to-1 multiplexer in four LUTs a bit, where a tree takes five or more.

    Each link of the chain passes its input on, except that of the chosen pair. There the input is still
    `odd`, and picks one of the two.
    """
    link = named(m, chosen.odd.replicate(len(Value.cast(items[0]))), "odd")
    for pair, is_chosen in enumerate(chosen.pair):
        even, odd = Value.cast(items[2 * pair]), Value.cast(items[2 * pair + 1])
        link = named(m, Mux(is_chosen, link & odd | ~link & even, link), f"link_{pair}")
    return link


def pick(items: Iterable[Value], index: Value) -> Value:
    return Value.cast(Array([Value.cast(item) for item in items])[index])


def lowest_bit(m: Module, mask: Value) -> Value:
    mask = named(m, mask, "candidates")
    return named(m, mask & ~above_lowest(mask), "lowest_bit")


def lowest_index(m: Module, mask: Value) -> Value:
    """Zero for an empty mask."""
    return named(m, index_of(lowest_bit(m, mask)), "lowest_index")


def count(m: Module, counter: Value, up: Value, down: Value) -> None:
    """Late signals only choose between sums that are ready."""
    with m.If(up != down):
        m.d.sync += counter.eq(Mux(up, counter + 1, counter - 1))


def is_outstanding(stamp: Value, latest: Value, outstanding: Value) -> Value:
    """Whether `stamp` is, as far as its bits tell, among the `outstanding` serial numbers up to `latest`."""
    return (latest - stamp)[:STAMP_BITS] < outstanding
