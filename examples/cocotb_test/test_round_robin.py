"""Your own cocotb test of a block, here the scheduler's picker: `pytest test_round_robin.py`."""

import cocotb
from cocotb.triggers import RisingEdge

from warpsmith import Config
from warpsmith.testing import run_cocotb, start_clock_and_reset
from warpsmith_arch.policy import load_policy
from warpsmith_arch.ports.picker import PickerInputs, PickerOutputs
from warpsmith_hdl.layouts import layout
from warpsmith_hdl.scheduler.picker import Picker

CONFIG = Config(warps=4)
INPUTS, OUTPUTS = layout(PickerInputs, CONFIG), layout(PickerOutputs, CONFIG)


@cocotb.test()
async def eligible_warps_take_turns(dut):
    await start_clock_and_reset(dut)
    dut.inputs.value = INPUTS.const({"resident": 0b1111, "eligible": [0b1011]}).as_bits()
    grants = []
    for _ in range(6):
        await RisingEdge(dut.clk)
        grants.append(OUTPUTS.from_bits(dut.outputs.value.to_unsigned()).grants[0])
    assert grants == [0b0001, 0b0010, 0b1000] * 2
    # `internals=True` shows the signals inside, such as the register that holds the last issuer.
    assert dut.last0.value == 0b0010


def test_round_robin(tmp_path):
    run_cocotb(Picker(CONFIG, load_policy("lrr")), __file__, internals=True, waves=tmp_path / "picker.vcd")
