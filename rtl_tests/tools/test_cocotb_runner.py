# amaranth: UnusedElaboratable=no
import cocotb
import pytest
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.sim import Simulator
from cocotb.triggers import ClockCycles

from warpsmith.testing import cocotb_parameters, run_cocotb, start_clock_and_reset
from warpsmith.tools.verilog import convert
from warpsmith_arch.errors import Error
from warpsmith_hdl.shared_module import shared_copies


class Accumulator(wiring.Component):
    step: wiring.In(8)
    total: wiring.Out(8)

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.total.eq(self.total + self.step)
        return m


class ThreeAccumulators(wiring.Component):
    step: wiring.In(8)
    total: wiring.Out(10)

    def elaborate(self, platform):
        m = Module()
        copies = shared_copies("accumulator", Accumulator, 3)
        for index, copy in enumerate(copies):
            m.submodules[f"copy{index}"] = copy
            m.d.comb += copy.step.eq(self.step + index)
        hidden = Signal(10)
        m.d.comb += [hidden.eq(sum(copy.total for copy in copies)), self.total.eq(hidden)]
        return m


@cocotb.test()
async def adds_up(dut):
    dut.step.value = 2
    await start_clock_and_reset(dut)
    await ClockCycles(dut.clk, 4, rising=False)
    assert dut.total.value == cocotb_parameters()["total"], "the total is off"


@cocotb.test()
async def sees_inside(dut):
    dut.step.value = 1
    await start_clock_and_reset(dut)
    await ClockCycles(dut.clk, 2, rising=False)
    assert dut.hidden.value == 12
    assert dut.copy2.total.value == 6


def test_a_passing_test_passes():
    run_cocotb(ThreeAccumulators(), __file__, testcase="adds_up", parameters={"total": 36})


def test_a_failure_carries_its_message():
    with pytest.raises(AssertionError, match="adds_up failed: the total is off"):
        run_cocotb(ThreeAccumulators(), __file__, testcase="adds_up", parameters={"total": 35})


def test_running_nothing_is_a_failure():
    with pytest.raises(AssertionError, match="no cocotb test named adds ran"):
        run_cocotb(ThreeAccumulators(), __file__, testcase="adds")


def test_internal_signals_and_waves_on_request(tmp_path):
    waves = tmp_path / "é wave.vcd"
    run_cocotb(ThreeAccumulators(), __file__, testcase="sees_inside", internals=True, waves=waves)
    assert " hidden " in waves.read_text()


def test_bad_arguments_are_named(tmp_path):
    with pytest.raises(Error, match=r"no file or module .* missing\.py"):
        run_cocotb(ThreeAccumulators(), "missing.py")
    with pytest.raises(Error, match="cannot write the waveform"):
        run_cocotb(ThreeAccumulators(), __file__, waves=tmp_path / "missing" / "a.vcd")


def test_shared_copies_are_one_verilog_module():
    verilog = convert(ThreeAccumulators()).verilog
    assert verilog.count("module top_accumulator") == 1
    assert verilog.count("  top_accumulator copy") == 3


def test_shared_copies_run_under_amaranths_simulator():
    dut = ThreeAccumulators()

    async def bench(context):
        context.set(dut.step, 2)
        await context.tick().repeat(4)
        assert context.get(dut.total) == 36

    simulator = Simulator(dut)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
