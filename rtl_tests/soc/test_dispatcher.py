"""The dispatcher's RTL against its model."""

from random import Random

import pytest

from tests.soc.partitions import Partitions, make_launch, random_launch
from warpsmith.testing import BlockBench
from warpsmith_arch.config import Config
from warpsmith_hdl.soc import dispatcher as hdl
from warpsmith_model.soc.dispatcher import Dispatcher, tick

CONFIGS = {"mini": Config(), "wide": Config(partitions=2, warp_size=64)}
EXTREMES = {
    "smallest": Config(warps=3, vector_registers=256, lds_bytes=1024),
    "largest": Config(partitions=4, warps=64, vector_registers=2048, lds_bytes=65536),
}


def compare(config, launches):
    stage, random = Dispatcher.new(), Random(launches)

    def stimulus():
        yield from Partitions(stage, config, random).run(make_launch(config, [2100], [96]))
        for _ in range(launches):
            habits = {"readiness": random.choice([0.4, 0.8, 1]), "pace": random.choice([0.05, 0.5, 1])}
            yield from Partitions(stage, config, random, **habits).run(random_launch(random, config))

    orders = BlockBench(hdl.Dispatcher(config)).run(stage, tick, stimulus()).outputs["partitions"]
    assert orders["warp_start"]["valid"].sum() > 5 * launches
    assert orders["barrier_release"].any()


@pytest.mark.parametrize("name", CONFIGS)
def test_the_dispatcher_follows_its_model(name):
    compare(CONFIGS[name], 8)


@pytest.mark.slow
@pytest.mark.parametrize("name", CONFIGS | EXTREMES)
def test_the_dispatcher_follows_its_model_for_long(name):
    compare((CONFIGS | EXTREMES)[name], 40)
