"""Scalar instructions from their assembly text to their results."""

from random import Random

import numpy as np

from tests.execution.programs import run_assembly
from tests.scalar.reference import compute
from tests.scalar.stimulus import COMPUTING, ROWS, operand
from warpsmith_arch.isa.opcode import Encoding, Trait, Type

# The first registers of the two sources and of the result.
A, B, RESULT = 10, 12, 14
RESULT_WORDS = 5


def assembly(row):
    """The instruction's text, and the registers of its sources, with None for an immediate."""
    places = [A, B][: len(row.sources)]
    if row.encoding is Encoding.SOPK:
        places = [RESULT, None][-len(row.sources) :]
        return f"{row.name} s{RESULT}, {{}}", places
    written = list(zip(places, row.sources, strict=True))
    if Trait.READS_DESTINATION in row.traits:
        places[-1], written = RESULT, written[:-1]
    written = [(RESULT, row.result)] * (row.result is not None) + written
    names = (f"s{n}" if kind is Type.B32 else f"s[{n}:{n + 1}]" for n, kind in written)
    return f"{row.name} {', '.join(names)}", places


def test_every_computing_instruction_gives_the_specified_result(gpu):
    random, size, lines, cases = Random(2), gpu.config.warp_size, ["v_mov_b32 v9, 0"], []
    for name in COMPUTING * 2:
        row = ROWS[name]
        if "exec_b64" in name and size == 32:
            continue
        held = {place: operand(random) for place in (A, B, RESULT)} | {None: random.getrandbits(16)}
        scc, exec_mask = random.getrandbits(1), operand(random) % 2**size
        text, places = assembly(row)
        answer = compute(name, *[*(held[place] for place in places), 0][:2], scc, exec_mask)
        kept = {None: held[RESULT], Type.B32: held[RESULT] >> 32 << 32, Type.B64: 0}[row.result]
        new_exec = exec_mask if answer.exec_mask is None else answer.exec_mask
        new_scc = scc if answer.scc is None else answer.scc
        cases.append((name, kept | (answer.result or 0), new_exec, new_scc))
        lines += [
            f"s_mov_b32 s{n + half}, {held[n] >> 32 * half & 2**32 - 1}"
            for n in (A, B, RESULT)
            for half in (0, 1)
        ]
        lines += [
            f"s_mov_b32 exec_lo, {exec_mask % 2**32}",
            *[f"s_mov_b32 exec_hi, {exec_mask >> 32}"][: size // 64],
        ]
        lines += [f"s_cmp_eq_u32 1, {scc}", text.format(hex(held[None]))]
        lines += [
            "s_cselect_b32 s18, 1, 0",
            "s_mov_b32 s16, exec_lo",
            f"s_mov_b32 s17, {'exec_hi' if size == 64 else 0}",
        ]
        lines += ["s_mov_bN EXEC, 1", *(f"v_mov_b32 v{10 + n}, s{RESULT + n}" for n in range(RESULT_WORDS))]
        lines += ["global_store_b128 v9, v[10:13], s[6:7]", "global_store_b32 v9, v14, s[6:7] offset:16"]
        lines += [f"v_add_nc_u32 v9, {4 * RESULT_WORDS}, v9"]
    words = run_assembly(gpu, "\n".join(lines), spare_words=RESULT_WORDS * len(cases)).spare
    for (name, *expected), (low, high, exec_low, exec_high, scc) in zip(
        cases, words.reshape(len(cases), -1).tolist(), strict=True
    ):
        assert [low | high << 32, exec_low | exec_high << 32, scc] == expected, name


def test_calls_the_mode_register_and_the_cycle_counter(gpu):
    result = run_assembly(
        gpu,
        """s_call_b64 s[10:11], 1f
        v_mov_b32 v1, s12
        s_branch 2f
        1: s_mov_b32 s12, 11
        s_setpc_b64 s[10:11]
        2: v_mul_f32 v2, 1.0, 5
        s_denorm_mode 12
        v_mul_f32 v3, 1.0, 5
        s_getreg_b32 s13, hwreg(HW_REG_MODE)
        v_mov_b32 v4, s13
        s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3
        v_mul_f32 v5, 1.0, 5
        s_mov_b32 s13, 2
        s_setreg_b32 hwreg(HW_REG_MODE, 4, 4), s13
        s_getreg_b32 s13, hwreg(HW_REG_MODE, 4, 5)
        v_mov_b32 v6, s13
        s_getreg_b32 s14, hwreg(HW_REG_SHADER_CYCLES, 0, 20)
        s_sleep 8
        s_getreg_b32 s15, hwreg(HW_REG_SHADER_CYCLES, 0, 20)
        v_mov_b32 v7, s14
        v_mov_b32 v8, s15""",
        warps=2,
    )
    for register, expected in enumerate([11, 5, 0, 0x3C0, 5, 0x12], 1):
        assert (result.v[register] == expected).all(), f"v{register}"
    assert np.all((result.v[8] - result.v[7] > 7 * 64) & (result.v[8] < result.run.cycles))
