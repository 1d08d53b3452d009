"""The counters' RTL against their model, and the model against NumPy."""

import numpy as np
import pytest

from warpsmith.testing import BlockBench
from warpsmith_arch.config import Config
from warpsmith_arch.limits import SETTLE_CYCLES
from warpsmith_arch.trace import CounterInputs, Counters, WarpState
from warpsmith_hdl.soc import counters as hdl
from warpsmith_model.soc.counters import CounterBank, tick


def kernel(random, config, cycles, full):
    """A start, `cycles` of running and the wait for the sums. A `full` one makes carries come fastest."""
    inputs = CounterInputs.array(cycles + SETTLE_CYCLES + 2)
    inputs["start"][0], inputs["running"][1 : cycles + 1] = True, True
    trace = inputs["traced"]
    partitions = trace["partitions"][:, : config.partitions]
    issues = partitions["issues"][:, :, : config.issue_ports]
    states = trace["states"][:, : config.warps]
    states[:] = random.integers(len(WarpState), size=() if full else states.shape)
    for flags in (issues["valid"], partitions["lanes_busy"], trace["l1_hit"], trace["l1_miss"]):
        flags[:] = full | (random.random(flags.shape) < 0.6)
    masks = random.integers(2**config.warp_size, size=issues.shape, dtype=np.uint64)
    issues["exec_mask"] = (masks | np.uint64(2**config.warp_size - 1 if full else 0)).view(np.int64)
    return inputs


def check_sums(counters, trace, config):
    issues = trace["partitions"]["issues"]
    threads = np.bitwise_count(issues["exec_mask"][issues["valid"]].view(np.uint64))
    assert (counters.cycles, counters.lane_cycles) == (len(trace), trace["partitions"]["lanes_busy"].sum())
    assert (counters.warp_instructions, counters.thread_instructions) == (len(threads), threads.sum())
    assert (counters.l1_hits, counters.l1_misses) == (trace["l1_hit"].sum(), trace["l1_miss"].sum())
    states = trace["states"][:, : config.warps]
    assert counters.states.tolist() == [(states == state).sum() for state in WarpState]


@pytest.mark.parametrize(
    "config", [Config(), Config(partitions=2, issue_ports=2, warp_size=64)], ids=["mini", "wide"]
)
def test_settled_counters_hold_the_sums_of_the_trace(config):
    random, stage, record = np.random.default_rng(1), CounterBank.new(), config.record()
    # The lengths in a row end with the ring of high bits in every position.
    lengths = [(1, False), (9000, False), *((cycles, True) for cycles in range(120, 165))]
    kernels = [kernel(random, config, cycles, full) for cycles, full in lengths]
    ends = np.cumsum([len(each) for each in kernels]) - 1
    inputs, outputs, care = (kind.array(ends[-1] + 1) for kind in (CounterInputs, Counters, Counters))
    for each, end in zip(kernels, ends, strict=True):
        inputs[end + 1 - len(each) : end + 1] = each
        for stage.inputs in each:
            tick(stage, record)
        check_sums(stage.outputs, each["traced"][each["running"]], config)
        outputs[end], care[end] = stage.outputs, -1
    BlockBench(hdl.CounterBank(config)).compare(inputs, outputs, care=care)
