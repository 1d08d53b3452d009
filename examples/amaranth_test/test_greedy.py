"""A test of a small block under Amaranth's own simulator, which needs no build: `pytest test_greedy.py`."""

from amaranth.sim import Simulator

from warpsmith import Config
from warpsmith_arch.policy import load_policy
from warpsmith_hdl.scheduler.picker import Picker


def test_gto_stays_with_a_warp_until_it_stalls():
    picker = Picker(Config(warps=4), load_policy("gto"))

    async def bench(context):
        context.set(picker.inputs.resident, 0b1111)
        for eligible, grant in [(0b0100, 0b0100), (0b1111, 0b0100), (0b1000, 0b1000), (0b1111, 0b1000)]:
            context.set(picker.inputs.eligible[0], eligible)
            assert context.get(picker.outputs.grants[0]) == grant
            await context.tick()

    simulator = Simulator(picker)
    simulator.add_clock(10e-9)
    simulator.add_testbench(bench)
    simulator.run()
