import pytest

import warpsmith

WIDE = {"partitions": 2, "issue_ports": 2, "warp_size": 64, "vector_latency": 4, "memory_jitter": 40}


@pytest.fixture(scope="module", params=[{}, WIDE], ids=["mini", "wide"])
def gpu(request):
    """rtl_tests/execution runs the same tests on a device in lock-step."""
    with warpsmith.Device(max_cycles=500_000, **request.param) as device:
        yield device
