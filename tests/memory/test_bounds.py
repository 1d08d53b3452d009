"""The check of accesses against the host's buffers."""

import numpy as np
import pytest

from warpsmith_arch.ports.memory import Access, Space
from warpsmith_model.memory.bounds import first_stray_lane

REGIONS = np.array([[256, 300, 0], [1024, 1030, 1], [2048, 4096, 1]])


@pytest.mark.parametrize(
    ("space", "is_write", "byte_count", "addresses", "stray"),
    [
        (Space.GLOBAL, False, 4, [256, 296, 1024, 4092, 2048], -1),
        (Space.GLOBAL, False, 4, [256, 252], 1),
        (Space.GLOBAL, False, 4, [0], 0),
        (Space.GLOBAL, False, 4, [2048, None, 4096, 300], 2),
        (Space.GLOBAL, True, 2, [1024, 1028], -1),
        (Space.GLOBAL, True, 4, [1024, 1028], 1),
        (Space.GLOBAL, True, 4, [1024, 256], 1),
        (Space.SCALAR, False, 4, [300, 316], -1),
        (Space.SCALAR, False, 4, [316, 320], 1),
        (Space.LDS, True, 4, [0], -1),
        (Space.SCRATCH, True, 4, [0], -1),
    ],
)
def test_first_stray_lane(space, is_write, byte_count, addresses, stray):
    access = Access.new()
    access.valid, access.space, access.is_write, access.byte_count = True, space, is_write, byte_count
    for lane, address in enumerate(addresses):
        if address is not None:
            access.mask |= 1 << lane
            access.values[lane] = address
    assert first_stray_lane(access, REGIONS) == stray
