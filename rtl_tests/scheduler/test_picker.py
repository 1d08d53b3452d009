from pathlib import Path

import numpy as np
import pytest

from tests.policy.traffic import Bench
from warpsmith.testing import BlockBench
from warpsmith_arch.config import Config
from warpsmith_arch.policy import load_policy
from warpsmith_hdl.scheduler.picker import Picker

EVERY_FEATURE = Path(__file__).parents[2] / "tests/policy/every_feature.py"


@pytest.mark.parametrize(
    ("policy", "config"),
    [
        pytest.param("gty", Config(starvation_limit=16), id="gty", marks=pytest.mark.slow),
        pytest.param(EVERY_FEATURE, Config(warps=7, issue_ports=2, starvation_limit=32), id="every_feature"),
        pytest.param("gto", Config(starvation_limit=16), id="gto", marks=pytest.mark.slow),
        pytest.param("oldest", Config(warps=2, starvation_limit=16), id="oldest", marks=pytest.mark.slow),
        pytest.param("lrr", Config(warps=64, starvation_limit=16), id="lrr", marks=pytest.mark.slow),
    ],
)
def test_picker_follows_the_model(policy, config):
    bench = Bench(policy, config)
    cycles = [
        (bench.inputs.tobytes(), bench.outputs.tobytes()) for _ in bench.random_cycles(seed=2, cycles=1500)
    ]
    inputs, outputs = (b"".join(side) for side in zip(*cycles, strict=True))
    BlockBench(Picker(config, load_policy(policy))).compare(
        np.frombuffer(inputs, bench.inputs.dtype), np.frombuffer(outputs, bench.outputs.dtype)
    )
