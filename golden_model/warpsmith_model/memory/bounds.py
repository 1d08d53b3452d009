"""The check of a kernel's accesses against the host's buffers, which every back end makes."""

import numpy as np

from warpsmith_arch.limits import RETURN_LANES
from warpsmith_arch.ports.memory import Access, Space
from warpsmith_arch.record import Ints
from warpsmith_model.jit import jit

FIRST, END, WRITABLE = range(3)
# Clang widens a scalar load (of 3 dwords to 4, or of a byte to a dword) where its alignment makes that safe.
_WIDEST_SCALAR_LOAD = 64


@jit
def first_stray_lane(access: Access, regions: Ints) -> int:
    """The lowest lane of a global or scalar access that no region allows, or -1 if there is none.

    `regions` has a sorted row (first address, end address, writable) for each range that may be touched.
    """
    if not access.valid or (access.space != Space.GLOBAL and access.space != Space.SCALAR):
        return -1
    first = end = 0
    for lane in range(RETURN_LANES):
        address = np.int64(access.values[lane])
        if access.mask >> lane & 1 and not first <= address <= end - access.byte_count:
            row = _last_region_from(regions, address)
            if row < 0 or (access.is_write and not regions[row, WRITABLE]):
                return lane
            first, end = regions[row, FIRST], regions[row, END]
            if access.space == Space.SCALAR:
                end += -end % _WIDEST_SCALAR_LOAD
            if address + access.byte_count > end:
                return lane
    return -1


@jit
def _last_region_from(regions: Ints, address: np.int64) -> int:
    """The last row that starts at or before `address`, or -1."""
    low, high = 0, len(regions)
    while low < high:
        middle = (low + high) // 2
        if regions[middle, FIRST] <= address:
            low = middle + 1
        else:
            high = middle
    return low - 1
