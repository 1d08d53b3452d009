"""Natural slips in calls give an Error that names the cause."""

from pathlib import Path

import pytest

import warpsmith
from warpsmith.workloads import load_workload

KERNEL = "kernel void fill(global int *out) { out[0] = 1; }\n"
WORKLOAD = """
import numpy as np
SIZES = {{"n": 1}}
def inputs(size, rng): return {{}}
def run(gpu, kernels, size, data):
    out = np.zeros(1, np.int32)
    kernels["fill"].launch(out, global_size=1)
    return {{"out": {output}}}
def reference(size, data): return {{"out": {reference}}}
def flops(size): return {flops}
"""


def test_load_points_to_compile_for_a_file():
    with pytest.raises(warpsmith.Error, match="use compile"):
        warpsmith.Device().load("kernel.hsaco")


@pytest.mark.parametrize("folders", [None, [3]])
def test_include_dirs_must_be_folders(folders):
    with pytest.raises(warpsmith.Error, match="include_dirs"):
        warpsmith.Device().compile("kernel.cl", include_dirs=folders)


@pytest.mark.parametrize("dtype", ["flaot32", "S", object])
def test_a_variable_is_read_as_a_real_type(tmp_path, dtype):
    source = tmp_path / "k.cu"
    source.write_text("__device__ int counts[4];\n__global__ void bump() { counts[threadIdx.x]++; }\n")
    with pytest.raises(warpsmith.Error, match="counts"):
        warpsmith.Device().compile(source).read("counts", dtype)


@pytest.mark.parametrize(
    ("slip", "culprit"),
    [({"flops": None}, "flops"), ({"output": [[1], [1, 2]]}, "run"), ({"reference": None}, "reference")],
)
def test_a_workload_s_functions_return_numbers(tmp_path, slip, culprit):
    Path(tmp_path, "mine.cl").write_text(KERNEL)
    Path(tmp_path, "mine.py").write_text(
        WORKLOAD.format(**{"output": "out", "reference": [1], "flops": 2} | slip)
    )
    with pytest.raises(warpsmith.Error, match=f"`{culprit}`"):
        load_workload(tmp_path / "mine.py").run(warpsmith.Device())
