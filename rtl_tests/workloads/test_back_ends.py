"""`Workload.run` raises unless the outputs match NumPy, and lock-step unless the RTL matches the model."""

from contextlib import ExitStack

import pytest

import warpsmith
from warpsmith.runtime.device import BACKENDS
from warpsmith.workloads import built_in_workloads, load_workload

FIRST_FIVE = ["saxpy", "reduction", "sgemm", "transpose", "mandelbrot"]
CORES = {
    "gto": {"policy": "gto"},
    "lrr": {"policy": "lrr"},
    "second": {"policy": "lrr", "partitions": 2, "issue_ports": 2, "warp_size": 64, "vector_latency": 4},
}


@pytest.fixture(scope="module", params=CORES)
def devices(request):
    with ExitStack() as stack:
        yield {
            backend: stack.enter_context(warpsmith.Device(backend=backend, **CORES[request.param]))
            for backend in BACKENDS
        }


@pytest.mark.parametrize("name", FIRST_FIVE)
def test_all_back_ends_count_the_same(devices, name):
    workload = load_workload(name)
    model, rtl, lockstep = (workload.run(gpu, workload.small_sizes).launches for gpu in devices.values())
    assert model == rtl == lockstep


@pytest.mark.parametrize("name", [name for name in built_in_workloads() if name not in FIRST_FIVE])
def test_the_other_workloads_pass_in_lockstep(devices, name):
    workload = load_workload(name)
    model, lockstep = (
        workload.run(devices[backend], workload.small_sizes) for backend in ("model", "lockstep")
    )
    assert model.launches == lockstep.launches
