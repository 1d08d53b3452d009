"""Fixtures for pytest. Import one into a test module or a conftest.py to use it."""

from collections.abc import Iterator

import pytest

from warpsmith.runtime.device import Device


@pytest.fixture
def lockstep_gpu(request: pytest.FixtureRequest) -> Iterator[Device]:
    """A device whose launches fail the test unless the RTL and the model agree on every cycle.

    `@pytest.mark.parametrize("lockstep_gpu", [{"policy": "lrr"}], indirect=True)` gives `Device` keywords.
    """
    with Device(**{"backend": "lockstep", **getattr(request, "param", {})}) as gpu:
        yield gpu
