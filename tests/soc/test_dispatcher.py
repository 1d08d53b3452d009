"""The model's dispatcher, among stand-in partitions that check its orders."""

from random import Random

import numpy as np
import pytest

from tests.soc.partitions import Partitions, make_launch, random_launch
from warpsmith_arch.config import Config
from warpsmith_model.soc.dispatcher import Dispatcher, tick


def run(config, launches, **habits):
    stage, record = Dispatcher.new(), config.record()
    partitions = Partitions(stage, config, Random(1), **habits)
    for launch in launches:
        for _ in partitions.run(launch):
            tick(stage, record)
    return partitions


@pytest.mark.parametrize(
    "config",
    [Config(warps=64, vector_registers=2048), Config(warps=3), Config(partitions=4, warps=12, warp_size=64)],
    ids=["most_warps", "three_warps", "four_partitions"],
)
def test_every_warp_starts_once_with_its_ids_and_its_own_storage(config):
    random = Random(config.warps)
    assert run(config, [random_launch(random, config) for _ in range(3)]).releases > 20


@pytest.mark.parametrize(
    ("local_size", "needs", "warps"),
    [
        (32, {}, 16),
        (96, {}, 15),
        (64, {"registers": 96}, 10),
        (64, {"registers": 128}, 8),
        (32, {"lds_bytes": 8192}, 4),
        (32, {"lds_bytes": 8193}, 3),
    ],
)
def test_as_many_groups_are_resident_as_fit(local_size, needs, warps):
    launch = make_launch(Config(), [640], [local_size], ids=0, first_id=2, **needs)
    assert run(Config(), [launch], readiness=1, pause=150).most_resident == warps


def test_a_warp_starts_every_five_cycles():
    launch = make_launch(Config(), [512], [256], ids=1)
    assert set(np.diff(run(Config(), [launch], readiness=1).start_cycles)) == {5}
