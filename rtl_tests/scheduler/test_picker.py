from pathlib import Path

import cocotb
import pytest
from cocotb.triggers import FallingEdge, ReadOnly

from warpsmith.testing import cocotb_parameters, run_cocotb, start_clock_and_reset
from warpsmith_arch.config import Config

EVERY_FEATURE = Path(__file__).parents[2] / "tests/policy/every_feature.py"


@cocotb.test()
async def follows_the_model(dut):
    await start_clock_and_reset(dut)
    for cycle, (inputs, outputs) in enumerate(cocotb_parameters()["cycles"]):
        dut.inputs.value = inputs
        await ReadOnly()
        assert int(dut.outputs.value) == outputs, f"cycle {cycle}"
        await FallingEdge(dut.clk)


def _bits(layout, value):
    if not hasattr(layout, "const"):
        return int(value) % (1 << layout.width)
    return sum(_bits(field.shape, value[key]) << field.offset for key, field in layout)


@pytest.mark.parametrize(
    ("policy", "config"),
    [
        pytest.param("gty", Config(starvation_limit=16), id="gty"),
        pytest.param(EVERY_FEATURE, Config(warps=7, issue_ports=2, starvation_limit=32), id="every_feature"),
        pytest.param("gto", Config(starvation_limit=16), id="gto", marks=pytest.mark.slow),
        pytest.param("oldest", Config(warps=2, starvation_limit=16), id="oldest", marks=pytest.mark.slow),
        pytest.param("lrr", Config(warps=64, starvation_limit=16), id="lrr", marks=pytest.mark.slow),
    ],
)
def test_picker_follows_the_model(policy, config):
    # The simulator imports this file too, and needs none of these.
    from tests.policy.traffic import Bench
    from warpsmith_arch.policy import load_policy
    from warpsmith_hdl.scheduler.picker import Picker

    picker, bench = Picker(config, load_policy(policy)), Bench(policy, config)
    cycles = [
        (_bits(picker.inputs.shape(), bench.inputs), _bits(picker.outputs.shape(), bench.outputs))
        for _ in bench.random_cycles(seed=2, cycles=1500)
    ]
    run_cocotb(picker, __file__, parameters={"cycles": cycles})
