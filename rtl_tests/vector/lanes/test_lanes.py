"""The RTL of the lanes against the model, and against MPFR."""

from functools import cache

import numpy as np
import pytest

from tests.vector.lanes import cases, operands, reference
from warpsmith.testing import BlockBench
from warpsmith_arch import limits
from warpsmith_arch.config import Config
from warpsmith_arch.ports.lanes import LaneInputs, LaneOutputs
from warpsmith_hdl.vector.lanes import Lanes

MINI = Config()


@cache
def bench(config):
    return BlockBench(Lanes(config))


def check(config, passes, outputs):
    """Sends each control a cycle ahead of its operands, and expects results after the lanes' registers."""
    delay = 1 + config.lane_registers
    driven = LaneInputs.array(len(passes) + delay)
    driven[1 : 1 + len(passes)] = passes
    driven["control"] = np.roll(driven["control"], -1)
    expected, care = LaneOutputs.array(len(driven)), LaneOutputs.array(len(driven))
    expected[delay:] = outputs
    counted = delay + np.flatnonzero(passes["control"]["valid"])
    care["results"][counted], care["conditions"][counted] = 0xFFFF_FFFF, -1
    bench(config).compare(driven, expected, care=care)


def random_passes(seed, rounds):
    """Every opcode in random order, with idle cycles between instructions and between passes."""
    rng = np.random.default_rng(seed)
    instructions = [
        instruction
        for name in cases.OPCODES
        for instruction in cases.random_instructions(rng, name, rounds * (1 if "cmp" in name else 8))
    ]
    stream = []
    for n in rng.permutation(len(instructions)):
        for beats in instructions[n].passes():
            stream.append(beats)
            if rng.random() < 0.2:
                # An idle cycle that looks like work must leave the carries alone.
                stream.append(instructions[n - 1].passes()[0][rng.integers(2) :][:1])
                stream[-1]["control"]["valid"] = False
    return np.concatenate(stream)


def check_against_model(config, rounds):
    passes = random_passes(config.vector_latency, rounds)
    passes["conditions"] &= (1 << config.lanes) - 1
    check(config, passes, cases.run_model(passes, config))


@pytest.mark.parametrize("config", [Config(vector_latency=4, lanes=8), MINI], ids=["no registers", "mini"])
def test_every_opcode_matches_the_model(config):
    check_against_model(config, rounds=6)


@pytest.mark.slow
@pytest.mark.parametrize("latency", [*range(5, 17), limits.MAX_VECTOR_LATENCY])
def test_every_arrangement_of_registers_matches_the_model(latency):
    check_against_model(Config(vector_latency=latency, lanes=8), rounds=6)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name in cases.OPCODES if name.endswith("f32") and "cmp" not in name]
)
def test_every_mode_matches_the_model_on_all_corners(name):
    rng = np.random.default_rng(0)
    sources = np.hstack([operands.corner_triples(), operands.floats(rng, 400_000)])
    passes = cases.one_pass(cases.OPCODES[name].operation, sources, reference.Mode())
    for field, choices in (("denormals", 4), ("scale", 4), ("clamp", [0, 0, 0, 1])):
        passes["control"][field] = rng.choice(choices, len(passes))
    passes["conditions"] = rng.integers(0, 1 << cases.LANES, len(passes))
    check(MINI, passes, cases.run_model(passes))


@pytest.mark.parametrize("name", ["v_cmp_eq_f32", "v_cmp_lt_f32", "v_cmp_gt_f32", "v_min_f32", "v_max_f32"])
def test_every_pair_of_corners_is_ordered_as_in_the_model(name):
    pairs = np.array(np.meshgrid(*[operands.FLOAT_CORNERS] * 2)).reshape(2, -1)
    row = cases.OPCODES[name]
    passes = cases.one_pass(row.operation, np.tile(pairs, cases.LANES), reference.Mode(), row.variant)
    passes["control"]["denormals"] = np.arange(len(passes)) * 4 // len(passes)
    check(MINI, passes, cases.run_model(passes))


def test_one_wrong_bit_is_noticed():
    passes = random_passes(0, rounds=1)[:8]
    outputs = cases.run_model(passes)
    outputs["results"][0, cases.LANES - 1] ^= 1
    with pytest.raises(AssertionError, match=f"differ on cycle {1 + MINI.lane_registers}"):
        check(MINI, passes, outputs)


@pytest.mark.parametrize("name", ["v_fma_f32", "v_add_f32", "v_mul_f32"])
def test_bit_exact_against_mpfr(name):
    passes, results = cases.mpfr_cases(name)
    outputs = LaneOutputs.array(len(passes))
    outputs["results"][:, : cases.LANES] = results
    check(MINI, passes, outputs)
