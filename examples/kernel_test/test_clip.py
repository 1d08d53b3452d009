"""Your own kernel, run on the RTL in lock-step with the model: `pytest test_clip.py`."""

from pathlib import Path

import numpy as np
import pytest


@pytest.mark.parametrize("n", [1, 33, 1000])
def test_clip(lockstep_gpu, n):
    clip = lockstep_gpu.compile(Path(__file__).with_name("clip.cl"))["clip"]
    values = np.random.default_rng(0).standard_normal(n, np.float32)
    expected = values.clip(-0.5, 0.5)

    run = clip.launch(values, -0.5, 0.5, global_size=n)

    assert (values == expected).all()
    assert run.cycles < 5000
