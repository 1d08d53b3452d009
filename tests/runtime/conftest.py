from pathlib import Path

import pytest

import warpsmith


@pytest.fixture(scope="module")
def gpu():
    return warpsmith.Device(max_cycles=1_000_000)


@pytest.fixture(scope="module")
def kernels(gpu):
    return gpu.compile(Path(__file__).with_name("kernels.cl"))


@pytest.fixture
def cuda(gpu):
    return gpu.compile(Path(__file__).with_name("kernels.cu"))
