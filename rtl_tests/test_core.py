"""A cocotb test of the whole core, as docs/testing.md shows it."""

import cocotb
import pytest

from warpsmith.testing import run_cocotb, start_clock_and_reset
from warpsmith_arch.config import Config
from warpsmith_arch.policy import load_policy
from warpsmith_arch.trace import CoreOutputs
from warpsmith_hdl.core import ComputeUnit
from warpsmith_hdl.layouts import layout


@cocotb.test()
async def is_idle_after_reset(dut):
    await start_clock_and_reset(dut)
    outputs = layout(CoreOutputs, Config()).from_bits(dut.outputs.value.to_unsigned())
    assert not outputs.busy


@pytest.mark.slow
def test_core():
    run_cocotb(ComputeUnit(Config(), load_policy("gto")), __file__)
