"""Converts the model's records to the bits of the RTL's ports, many cycles at a time, and back."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import numpy.typing as npt

from warpsmith_arch.config import Config
from warpsmith_arch.record import Record, fields

# One row for each cycle, holding a port's bits from the lowest.
Packed = npt.NDArray[np.uint64]
_WORD_BITS = 64


@dataclass(frozen=True)
class Leaf:
    """One number in a record. It counts only while all of the port's bits at `gates` are set."""

    name: str
    kind: type
    byte_offset: int
    byte_count: int
    bit_offset: int
    width: int
    gates: tuple[int, ...]

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    def extract(self, bits: int) -> int:
        return bits >> self.bit_offset & self.mask

    def counts(self, bits: int) -> bool:
        return all(bits >> gate & 1 for gate in self.gates)

    def show(self, value: int) -> str:
        if issubclass(self.kind, IntEnum) and value in list(self.kind):
            return self.kind(value).name
        return f"{value:#x}" if self.width > 8 else str(value)


class Packing:
    """Where each number of a record lies in the model's bytes and in the port's bits."""

    def __init__(self, declaration: type[Record], config: Config) -> None:
        self.declaration = declaration
        self.leaves = list(_leaves(declaration, config, "", 0, 0, ()))
        self.width = sum(leaf.width for leaf in self.leaves)
        self._words = -(-self.width // _WORD_BITS)
        self._gated_bits: dict[tuple[int, ...], int] = {}
        for leaf in self.leaves:
            bits = self._gated_bits.get(leaf.gates, 0)
            self._gated_bits[leaf.gates] = bits | leaf.mask << leaf.bit_offset

    def pack(self, records: Any, *, truncate: bool = False) -> Packed:
        """Unless `truncate` is set, a number that counts must fit its field: the RTL could not agree."""
        rows = np.ascontiguousarray(records).view(np.uint8).reshape(len(records), -1)
        words = np.zeros((self._words, len(records)), np.uint64)
        for leaf in self.leaves:
            column = rows[:, leaf.byte_offset : leaf.byte_offset + leaf.byte_count]
            values = column.view(f"u{leaf.byte_count}")[:, 0].astype(np.uint64)
            if leaf.width < 8 * leaf.byte_count and values.max() > leaf.mask:
                if not truncate:
                    _check_fit(leaf, values, rows, self)
                values &= np.uint64(leaf.mask)
            word, shift = divmod(leaf.bit_offset, _WORD_BITS)
            words[word] |= values << np.uint64(shift)
            if shift + leaf.width > _WORD_BITS:
                words[word + 1] |= values >> np.uint64(_WORD_BITS - shift)
        return words.T

    def counted_bits(self, packed: Packed) -> Packed:
        """Which bits mean something on each cycle, by the rules of `warpsmith_arch.ports`."""
        counted = np.zeros(packed.T.shape, np.uint64)
        for gates, bits in self._gated_bits.items():
            is_open = np.ones(len(packed), np.uint64)
            for gate in gates:
                is_open &= packed[:, gate // _WORD_BITS] >> np.uint64(gate % _WORD_BITS)
            for word in range(self._words):
                if part := bits >> word * _WORD_BITS & (1 << _WORD_BITS) - 1:
                    counted[word] |= is_open * np.uint64(part)
        return counted.T

    def unpack(self, bits: int) -> Any:
        records = self.declaration.array(1)
        row = records.view(np.uint8).data
        for leaf in self.leaves:
            end = leaf.byte_offset + leaf.byte_count
            row[leaf.byte_offset : end] = leaf.extract(bits).to_bytes(leaf.byte_count, "little")
        return records[0]

    def leaves_in(self, bits: int) -> list[Leaf]:
        return [leaf for leaf in self.leaves if leaf.extract(bits)]

    def describe(self, bits: int) -> str:
        """The numbers that count and are not zero."""
        shown = (leaf for leaf in self.leaves_in(bits) if leaf.counts(bits))
        return " ".join(f"{leaf.name}={leaf.show(leaf.extract(bits))}" for leaf in shown) or "all zero"


def as_int(row: npt.NDArray[Any]) -> int:
    return int.from_bytes(row.tobytes(), "little")


def _check_fit(leaf: Leaf, values: Packed, rows: Any, packing: Packing) -> None:
    too_wide = values > leaf.mask
    for gate in leaf.gates:
        holder = packing.leaves_in(1 << gate)[0]
        byte, bit = divmod(gate - holder.bit_offset, 8)
        too_wide &= rows[:, holder.byte_offset + byte] >> bit & 1 == 1
    if too_wide.any():
        row = int(too_wide.argmax())
        raise OverflowError(
            f"{packing.declaration.__name__}.{leaf.name} is {int(values.view(np.int64)[row]):#x} in row "
            f"{row} of the model's records, which does not fit its {leaf.width} bits"
        )


def _width(declaration: type[Record], config: Config) -> int:
    return sum(_field_widths(declaration, config).values())


def _field_widths(declaration: type[Record], config: Config) -> dict[str, int]:
    return {
        name: int(np.prod(field.lengths(config)))
        * (_width(field.item, config) if issubclass(field.item, Record) else field.width(config))
        for name, field in fields(declaration).items()
    }


def _leaves(
    declaration: type[Record], config: Config, prefix: str, byte: int, bit: int, gates: tuple[int, ...]
) -> Iterator[Leaf]:
    widths = _field_widths(declaration, config)
    starts = dict(zip(widths, (bit + np.cumsum([0, *widths.values()])).tolist(), strict=False))
    for name, field in fields(declaration).items():
        dtype, field_byte = declaration.dtype().fields[name][:2]  # type: ignore[index]
        lengths = field.lengths(config)
        item_width = widths[name] // int(np.prod(lengths))
        field_gates = (*gates, starts["valid"]) if "valid" in starts and name != "valid" else gates
        for number, index in enumerate(np.ndindex(lengths)):
            item_name = prefix + name + "".join(f"[{n}]" for n in index)
            item_byte = byte + field_byte + dtype.base.itemsize * _flat_index(index, dtype.shape)
            item_bit = starts[name] + number * item_width
            masked = name == "values" and "mask" in starts
            item_gates = (*field_gates, starts["mask"] + number) if masked else field_gates
            if issubclass(field.item, Record):
                yield from _leaves(field.item, config, item_name + ".", item_byte, item_bit, item_gates)
            elif item_width:
                size = dtype.base.itemsize
                yield Leaf(item_name, field.item, item_byte, size, item_bit, item_width, item_gates)


def _flat_index(index: tuple[int, ...], shape: tuple[int, ...]) -> int:
    return int(np.ravel_multi_index(index, shape)) if index else 0
