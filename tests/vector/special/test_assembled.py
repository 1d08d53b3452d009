"""Modifiers, from the assembler's own syntax through the decoder to their effect."""

import numpy as np
import pytest

import warpsmith

THREADS = np.arange(32, dtype=np.uint32)
X = 0x0101_0001 * THREADS + 0x0200_0100
OLD = np.full(32, 0xAAAA_5555, np.uint32)
# Every fourth thread is idle.
ACTIVE = THREADS % 4 != 3


def _from(origins, missing):
    return np.where(ACTIVE[origins], X[origins], missing)


_MIRROR = "dpp8:[7,6,5,4,3,2,1,0]"
_NEXT = THREADS & 16 | (THREADS + 1) % 16
CASES = {
    f"v_mov_b32 %0, %1 {_MIRROR}": _from(THREADS ^ 7, 0),
    f"v_mov_b32 %0, %1 {_MIRROR} fi:1": X[THREADS ^ 7],
    "v_mov_b32 %0, %1 row_shl:1": _from(_NEXT, OLD),
    "v_mov_b32 %0, %1 row_shl:1 bound_ctrl:1": _from(_NEXT, 0),
    "v_mov_b32 %0, %1 row_shr:1 fi:1": np.where(THREADS % 16, np.roll(X, 1), OLD),
    "v_mov_b32 %0, %1 quad_perm:[2,0,1,3] row_mask:2 bank_mask:5": np.where(
        THREADS & 20 == 16, X[THREADS & 28 | np.tile([2, 0, 1, 3], 8)], OLD
    ),
    "v_permlane16_b32 %0, %1, %2, %3": _from(_NEXT, OLD),
    "v_permlane16_b32 %0, %1, %2, %3 op_sel:[0,1]": _from(_NEXT, 0),
    "v_permlanex16_b32 %0, %1, %2, %3 op_sel:[1,0]": X[_NEXT ^ 16],
    "v_add_nc_u16 %0, %1, 1": 0xAAAA_0000 | (X + 1) & 0xFFFF,
    "v_sub_nc_u16 %0, %1, %1 op_sel:[1,0,1]": ((X >> 16) - X) << 16 | 0x5555,
    "v_sub_nc_u16 %0, %1, 0x110 clamp": 0xAAAA_0000 | np.maximum(THREADS, 16) - 16,
    "v_mad_u32_u16 %0, %1, 3, %1 op_sel:[1,0,0,0]": 3 * (X >> 16) + X,
    "v_ldexp_f32 %0, -|%1|, 1": (X | 0x8000_0000) + 0x80_0000,
}
_STEP = """
    word = old[i];
    if (i % 4 != 3) __asm volatile("{}" : "+v"(word) : "v"(x), "s"(0x87654321), "s"(0x0FEDCBA9));
    out[{} * 32 + i] = word;"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    steps = "".join(_STEP.format(text, n) for n, text in enumerate(CASES))
    path = tmp_path_factory.mktemp("special") / "modifiers.cl"
    path.write_text(
        "kernel void run(global uint *out, global uint *in, global uint *old) {\n"
        f"    uint i = get_global_id(0), x = in[i], word;{steps}\n}}\n"
    )
    out = np.zeros((len(CASES), 32), np.uint32)
    warpsmith.Device().compile(path)["run"].launch(out, X.copy(), OLD.copy(), global_size=32, local_size=32)
    return dict(zip(CASES, out, strict=True))


@pytest.mark.parametrize("text", CASES)
def test_an_instruction_does_what_its_text_says(results, text):
    np.testing.assert_array_equal(results[text], np.where(ACTIVE, CASES[text], OLD))
