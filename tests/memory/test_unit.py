"""The model of the memory unit: its results, its documented timing, and its faults."""

from math import gcd

import pytest

from tests.memory.harness import PART_BYTES, Harness
from tests.memory.programs import random_programs
from tests.memory.reference import OPCODES, Instruction
from tests.memory.scenarios import (
    CRAMPED,
    FAULTS,
    FAULTY_THREAD,
    MINI,
    SCENARIOS,
    UNEVEN,
    WIDE,
    faulty,
    random_mix,
    strided,
)
from warpsmith_arch.config import Config
from warpsmith_arch.limits import L1_LINE_BYTES
from warpsmith_arch.ports.common import Cause

OCTETS = 4


@pytest.mark.parametrize("scenario", SCENARIOS[1:])
def test_scenario(scenario):
    harness = Harness(MINI, seed=1)
    assert harness.play(scenario(harness)).done


@pytest.mark.parametrize("config", [WIDE, UNEVEN], ids=["wide", "uneven"])
def test_random_instructions(config):
    harness = Harness(config, seed=2, gaps=0.1, refusals=0.1, fetches=0.01)
    assert len(harness.play(random_mix(harness, 60)).done) == 60


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("config", [MINI, CRAMPED, WIDE, UNEVEN])
def test_many_random_instructions(config, seed):
    harness = Harness(config, seed, gaps=0.1 * seed, refusals=0.15 * seed, fetches=0.01)
    harness.play(random_mix(harness, 800))
    assert {pending.instruction.name for pending in harness.done} == set(OPCODES)


def test_the_harness_notices_a_wrong_value():
    harness = Harness(MINI)
    harness.memory[4] ^= 1
    with pytest.raises(AssertionError, match="global_load_b32"):
        harness.run([strided(harness, "global_load_b32", 0, 4)])


def interval(name, stride, **fields):
    """Cycles between the retirements of like instructions, once the first have warmed the L1."""
    harness = Harness(Config(memory_latency=2))
    first = PART_BYTES if name.startswith("global_") else 0
    program = [strided(harness, name, first, stride, warp, **fields) for warp in range(12)]
    done = harness.run(program).done
    return (done[-1].retired - done[-5].retired) / 4


def latency(harness, instruction):
    last = harness.run([instruction]).done[-1]
    return last.retired - last.sent


@pytest.mark.parametrize("words", [1, 2, 3, 4, 6, 16, 32])
def test_an_lds_stride_costs_its_gcd_with_the_banks(words):
    assert interval("ds_load_b32", 4 * words) == OCTETS * gcd(words, 8)


@pytest.mark.parametrize(
    ("name", "stride", "fields", "cycles"),
    [
        ("ds_load_b32", 0, {}, 4),
        ("ds_load_b128", 0, {}, 16),
        ("ds_load_b128", 16, {}, 64),
        ("ds_load_b128", 0, {"exec_mask": 0x00FF_0000}, 4),
        ("ds_load_2addr_b32", 4, {"offset": 32 << 8}, 8),
        ("ds_store_b32", 4, {}, 8),
        ("ds_add_u32", 4, {}, 32 * 8),
        ("ds_bpermute_b32", 4, {}, 20),
        ("ds_permute_b32", 4, {}, 36),
        ("ds_swizzle_b32", 4, {"values": []}, 64),
        ("global_load_b32", 4, {}, 4),
        ("global_load_b32", 4, {"upper": [0] * 32}, 8),
        ("global_load_b32", 32, {}, 32),
        ("global_store_b32", 4, {}, 8),
        ("global_atomic_add_u32", 4, {}, 32 * 10),
    ],
)
def test_throughput(name, stride, fields, cycles):
    assert interval(name, stride, **fields) == cycles


def test_latencies():
    harness = Harness(Config(), pause=200)
    names = ("ds_load_b32", "global_load_b32", "global_load_b32")
    done = harness.run([*(strided(harness, name, 0, 4) for name in names), Instruction("s_load_b64")]).done
    assert [pending.retired - pending.sent for pending in done] == [17, 129, 20, 17]


def test_lds_work_passes_a_miss_and_a_hit_does_not():
    harness = Harness(Config(memory_latency=500))
    miss, hit = (strided(harness, "global_load_b32", 0, 4, warp) for warp in (0, 1))
    lds = [strided(harness, "ds_load_b32", 0, 4, 2) for _ in range(20)]
    order = [pending.instruction for pending in harness.run([miss, hit, *lds]).done]
    assert order == [*lds, miss, hit]
    assert (harness.hits, harness.misses) == (1, 1)


@pytest.mark.parametrize("slots", [2, 8, 32])
def test_misses_overlap_as_far_as_the_slots_allow(slots):
    harness = Harness(Config(miss_slots=slots, memory_latency=400))
    assert latency(harness, strided(harness, "global_load_b32", 0, L1_LINE_BYTES)) // 400 == 32 // slots


@pytest.mark.parametrize(("lines", "misses"), [(32, 32), (64, 128)])
def test_the_l1_holds_its_size_and_no_more(lines, misses):
    harness = Harness(Config(l1_bytes=32 * L1_LINE_BYTES))
    harness.run([strided(harness, "global_load_b32", n * L1_LINE_BYTES, 4) for n in range(lines)] * 2)
    assert (harness.misses, harness.hits) == (misses, 2 * lines - misses)


def test_timing_does_not_depend_on_earlier_launches():
    harness, cycles = Harness(CRAMPED.changed(warp_size=32)), []
    programs = random_programs(harness, 16)
    for _ in range(2):
        before = harness.cycle
        cycles.append(harness.run(*programs).cycle - before)
    assert cycles[0] == cycles[1]


@pytest.mark.parametrize(("name", "upper", "address", "own_upper", "cause"), FAULTS)
def test_a_fault_names_its_thread_and_address(name, upper, address, own_upper, cause):
    harness = Harness(Config())
    instruction = faulty(harness, name, upper, address, own_upper)
    later = strided(harness, "global_store_b32", PART_BYTES, 4)
    before = harness.memory[PART_BYTES:].copy()
    harness.run([strided(harness, "ds_load_b32", 0, 4), instruction, later], faults=True)
    fault, access = harness.replies[0].fault, harness.unit.outputs.access
    assert (fault.cause, fault.warp, fault.pc) == (cause, 1, 1)
    assert access.valid and access.mask << 8 * access.octet == 1 << FAULTY_THREAD
    assert access.values[FAULTY_THREAD % 8] == instruction.address[FAULTY_THREAD]
    assert (harness.memory[PART_BYTES : 2 * PART_BYTES] == before[:PART_BYTES]).all()


def test_lds_ends_at_the_exact_byte():
    harness = Harness(Config())
    harness.unit.inputs.launch.lds_bytes = 7
    assert harness.run([strided(harness, "ds_load_u8", 6, 0), strided(harness, "ds_load_u16", 4, 0)]).done
    harness.run([strided(harness, "ds_load_b32", 4, 0)], faults=True)
    assert harness.replies[0].fault.cause == Cause.OUTSIDE_LDS
