"""The special unit against its model, on every cycle."""

import pytest

from tests.vector.special.traffic import play, random_cases
from warpsmith.testing import BlockBench
from warpsmith_arch.config import Config
from warpsmith_hdl.vector.special import SpecialUnit


def _slow(config, each, name):
    return pytest.param(config, each, id=name, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("config", "each"),
    [
        pytest.param(Config(), 4, id="mini"),
        _slow(Config(), 60, "mini_at_length"),
        _slow(Config(warp_size=64, lanes=32, special_lanes=4), 30, "wide"),
        _slow(Config(warp_size=64, lanes=8, special_lanes=2), 4, "narrow"),
    ],
)
def test_special_unit_follows_the_model(config, each):
    bench = BlockBench(SpecialUnit(config))
    for seed in range(0, each, 10):
        bench.compare(*play(random_cases(seed, config, min(each, 10)), config, seed))
