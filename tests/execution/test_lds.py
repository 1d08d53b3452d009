"""Each group has its own LDS, and each address its own word."""

import numpy as np
import pytest

from tests.execution.programs import kernel
from warpsmith import Local


@pytest.mark.parametrize(
    ("words", "groups", "group"), [(8192, 1, 256), (2048, 5, 64), (9, 20, 32), (683, 13, 32)]
)
def test_every_address_of_every_group_keeps_a_unique_value(gpu, words, groups, group):
    out = np.zeros((groups, words), np.uint32)
    kernel(gpu, "fill_lds").launch(out, Local(4 * words), words, global_size=groups * group, local_size=group)
    assert (out[:, ::-1].ravel() == np.arange(out.size)).all()


@pytest.mark.parametrize("stride", [0, 1, 2, 16, 32, 33])
def test_strided_stores_and_loads(gpu, stride):
    out = np.zeros(64, np.uint32)
    kernel(gpu, "stride_through_lds").launch(out, stride, global_size=64, local_size=64)
    assert (out == (163 - np.arange(64) if stride else 105)).all()
