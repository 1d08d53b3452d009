"""Helpers for pytest suites, the project's own and its users'."""

from warpsmith.testing.block_bench import BlockBench, History
from warpsmith.testing.cocotb_runner import cocotb_parameters, run_cocotb, start_clock_and_reset
from warpsmith.testing.fixtures import lockstep_gpu

__all__ = [
    "BlockBench",
    "History",
    "cocotb_parameters",
    "lockstep_gpu",
    "run_cocotb",
    "start_clock_and_reset",
]
