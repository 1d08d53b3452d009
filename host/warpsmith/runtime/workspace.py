"""The memory that one launch may touch, and how a user's arrays get there and back."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import numpy.typing as npt
from numpy.lib.array_utils import byte_bounds

from warpsmith.runtime.memory import Buffer, Memory, device_dtype
from warpsmith_arch.errors import Error
from warpsmith_arch.record import Bytes, Ints


@dataclass(frozen=True)
class HostArray:
    name: str
    array: npt.NDArray[Any]
    # The kernel takes it through a pointer to const.
    is_const: bool

    @property
    def may_change(self) -> bool:
        return self.array.flags.writeable and not self.is_const


class Workspace:
    """A context. Its block ends either with the arrays updated, or with an exception and nothing changed."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._regions: dict[tuple[int, int], bool] = {}
        self._temporary: list[range] = []
        self._results: list[tuple[npt.NDArray[Any], int]] = []
        self._saved: list[tuple[range, Bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            for span, content in self._saved:
                self.memory[span][:] = content
        else:
            for array, address in self._results:
                array[...] = self._view(array, address)
        for span in self._temporary:
            self.memory.free(span)

    def allocate(self, size: int, what: str, code: range = range(0)) -> range:
        """Zeroed bytes that last as long as the launch, and are not yet mapped."""
        self._temporary.append(self.memory.allocate(size, what, code))
        return self._temporary[-1]

    def map(self, span: range, *, writable: bool) -> None:
        if span:
            self._regions[span.start, span.stop] = writable

    def add(self, size: int, what: str, *, writable: bool) -> range:
        span = self.allocate(size, what)
        self.map(span, writable=writable)
        return span

    def protect(self, span: range) -> None:
        """Puts these bytes back if the launch fails."""
        self._saved.append((span, self.memory[span].copy()))

    def add_buffer(self, buffer: Buffer) -> int:
        self.map(buffer.span, writable=True)
        self.protect(buffer.span)
        return buffer.span.start

    def add_arrays(self, arrays: list[HostArray]) -> list[int]:
        """Copies the arrays in and returns their addresses. Those that overlap do so on the device too."""
        addresses = [0] * len(arrays)
        families = list(_families(arrays))
        _check_apart(families)
        for family in families:
            members = [member.array for member in family.values()]
            offsets = _offsets(members)
            size = max(offset + array.nbytes for offset, array in zip(offsets, members, strict=True))
            span = self.allocate(size, f"argument {next(iter(family.values())).name}")
            writable = any(array.flags.writeable for array in members)
            self.map(span[min(offsets) :], writable=writable)
            for index, array, offset in zip(family, members, offsets, strict=True):
                addresses[index] = span.start + offset
                self._view(array, addresses[index])[...] = array
                if array.flags.writeable:
                    self._results.append((array, addresses[index]))
        return addresses

    def regions(self) -> Ints:
        return np.array(sorted((*span, writable) for span, writable in self._regions.items()), np.int64)

    def _view(self, array: npt.NDArray[Any], address: int) -> npt.NDArray[Any]:
        content = self.memory[range(address, address + array.nbytes)]
        return content.view(device_dtype(array)).reshape(array.shape)


def _is_plain(array: npt.NDArray[Any]) -> bool:
    """Its bytes lie on the host as they will on the device."""
    return array.flags.c_contiguous and array.dtype == device_dtype(array)


def _share_allocation(one: npt.NDArray[Any], other: npt.NDArray[Any]) -> bool:
    if not np.may_share_memory(one, other):
        return False
    if _is_plain(one) and _is_plain(other):
        return True
    return len({(array.ctypes.data, array.shape, array.strides, array.dtype) for array in (one, other)}) == 1


def _families(arrays: list[HostArray]) -> Iterator[dict[int, HostArray]]:
    """The sets of arrays that go into one allocation, each array under its index."""
    left = dict(enumerate(arrays))
    while left:
        found = [min(left)]
        family: dict[int, HostArray] = {}
        while found:
            family |= {index: left.pop(index) for index in found}
            found = [
                index
                for index, candidate in left.items()
                if any(_share_allocation(candidate.array, member.array) for member in family.values())
            ]
        yield family


def _check_apart(families: list[dict[int, HostArray]]) -> None:
    for one_family, other_family in combinations(families, 2):
        for one in one_family.values():
            for other in other_family.values():
                if (one.may_change or other.may_change) and np.shares_memory(one.array, other.array):
                    raise Error(
                        f"arguments {one.name} and {other.name} overlap and are not both contiguous, so the "
                        "kernel cannot see them overlap; pass a copy of one"
                    )


def _offsets(members: list[npt.NDArray[Any]]) -> list[int]:
    """Where each lies in the shared allocation; the one with the widest items keeps its alignment."""
    if len(members) == 1 or not _is_plain(members[0]):
        return [0] * len(members)
    starts = [byte_bounds(array)[0] for array in members]
    start, widest = max(zip(starts, members, strict=True), key=lambda pair: pair[1].dtype.alignment)
    origin = min(starts) - (min(starts) - start) % widest.dtype.alignment
    return [start - origin for start in starts]
