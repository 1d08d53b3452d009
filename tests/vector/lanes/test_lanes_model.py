import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.vector.lanes import cases, reference
from warpsmith_arch.isa.vector_ops import FEEDS, VECTOR_OPCODES, LaneOperation


def results_of(instruction):
    """Each thread's vector result and mask result."""
    outputs = cases.run_model(np.concatenate(instruction.passes())).reshape(-1, cases.BEATS)
    halves = outputs["results"][:, :, : cases.LANES].reshape(len(outputs), -1).tolist()
    vectors = [sum(half << 32 * n for n, half in enumerate(thread)) for thread in zip(*halves, strict=True)]
    flags = [mask >> lane & 1 for mask in outputs[-1]["conditions"].tolist() for lane in range(cases.LANES)]
    return zip(vectors, flags, strict=True)


def check_against_reference(name, count):
    for instruction in cases.random_instructions(np.random.default_rng(1), name, count):
        for thread, got in enumerate(results_of(instruction)):
            sources, flag = list(instruction.sources(thread)), instruction.flags[thread]
            expected = reference.evaluate(name, sources, flag, instruction.mode)
            got = tuple(None if wanted is None else mine for mine, wanted in zip(got, expected, strict=True))
            assert got == expected, f"{name} {[hex(s) for s in sources]} flag={flag} {instruction.mode}"


@pytest.mark.parametrize("name", cases.OPCODES)
def test_instruction_matches_the_reference(name):
    check_against_reference(name, 5 if "cmp" in name else 60 if "f32" in name else 16)


@pytest.mark.parametrize("name", ["v_fma_f32", "v_add_f32", "v_mul_f32"])
def test_bit_exact_against_mpfr(name):
    inputs, expected = cases.mpfr_cases(name)
    assert expected.size > cases.MILLION
    np.testing.assert_array_equal(cases.run_model(inputs)["results"][:, : cases.LANES], expected)


@pytest.mark.parametrize(
    ("name", "sources", "expected"),
    [
        ("v_add_f32", (0x4100_0001, 0xBF80_0004, 0), 0x40E0_0001),
        # (1 + 2**-12)**2 is a tie, which 2**-80 breaks. Rounding to a double first would lose it.
        ("v_fma_f32", (0x3F80_0800, 0x3F80_0800, 0x1780_0000), 0x3F80_1001),
    ],
)
def test_known_rounding_traps(name, sources, expected):
    threads = np.repeat(np.array(sources, np.uint32)[:, None], cases.LANES, axis=1)
    inputs = cases.one_pass(cases.OPCODES[name].operation, threads, reference.Mode())
    assert cases.run_model(inputs)["results"][0, 0] == expected


def test_every_operation_is_fed_and_used():
    used = {operation for row in VECTOR_OPCODES for operation in (row.operation, row.second_operation)}
    assert used - {None} == set(FEEDS) == set(LaneOperation)


def test_plain_python_matches_the_reference_without_a_warning():
    script = f"from {__name__} import *\nfor name in cases.OPCODES: check_against_reference(name, 2)"
    subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", script],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=Path(__file__).parents[3],
        check=True,
    )
