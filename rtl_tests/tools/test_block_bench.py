import random
from typing import Annotated

import numpy as np
import pytest
from amaranth.hdl import Module

from warpsmith.testing import BlockBench
from warpsmith_arch.config import Config
from warpsmith_arch.ports.common import PARTITIONS, Double, VectorWrite
from warpsmith_arch.record import Many, Record
from warpsmith_hdl.layouts import Block

CONFIG = Config(partitions=2)


class Ports(Record):
    writes: Annotated[Many[VectorWrite], PARTITIONS]
    wide: Double


class Stage(Record):
    inputs: Ports
    outputs: Ports


class Delay(Block):
    """`wide` passes straight through."""

    def __init__(self):
        super().__init__(CONFIG, Ports, Ports)

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.outputs.writes.eq(self.inputs.writes)
        m.d.comb += self.outputs.wide.eq(self.inputs.wide)
        return m


def settle(stage, config):
    stage.outputs.wide = stage.inputs.wide


def tick(stage, config):
    stage.outputs.writes[:] = stage.inputs.writes


@pytest.fixture(scope="module")
def bench():
    return BlockBench(Delay())


@pytest.fixture(scope="module")
def history(bench):
    stage, rng = Stage.new(), random.Random(1)

    def stimulus():
        for cycle in range(9000):
            write = stage.inputs.writes[cycle % 2]
            write.valid, write.mask = rng.random() < 0.5, rng.getrandbits(8)
            write.values[cycle % 8] = rng.getrandbits(32)
            stage.inputs.wide = rng.getrandbits(64) - 2**63
            yield

    return bench.run(stage, tick, stimulus(), settle=settle)


def last_value(history, outputs, *, valid, enabled):
    writes = history.outputs["writes"][:, 1]
    cycle = np.flatnonzero((writes["valid"] == valid) & (writes["mask"] >> 5 & 1 == enabled))[-1]
    return cycle, outputs["writes"]["values"][cycle, 1, 5:6]


def test_one_wrong_bit_is_named_with_its_cycle(bench, history):
    outputs = history.outputs.copy()
    cycle, value = last_value(history, outputs, valid=True, enabled=True)
    right = int(value[0])
    value ^= 1 << 31
    with pytest.raises(AssertionError) as failure:
        bench.compare(history.inputs, outputs)
    assert f"cycle {cycle}:\n  outputs.writes[1].values[5]: RTL {right:#x}, model {value[0]:#x}\n" in str(
        failure.value
    )


def test_bits_that_mean_nothing_are_not_compared(bench, history):
    outputs = history.outputs.copy()
    for valid, enabled in ((False, True), (True, False)):
        last_value(history, outputs, valid=valid, enabled=enabled)[1][:] ^= 1
    bench.compare(history.inputs, outputs)


def test_a_model_value_too_wide_for_its_port_is_refused(bench, history):
    outputs = history.outputs.copy()
    outputs["writes"]["register"][:, 0] = 1024
    with pytest.raises(OverflowError, match=r"writes\[0\]\.register is 0x400"):
        bench.compare(history.inputs, outputs)
