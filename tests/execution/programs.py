"""Ways to run a few lines of assembly, or a kernel of kernels.cl."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np

from warpsmith.compiler import assemble
from warpsmith.fuzz.machine_kernel import KERNEL, kernel_text

LDS_BYTES = 1024
# What v1 to v8 hold until the lines write them.
UNTOUCHED = 0xDEAD
TABLE = (np.arange(4096, dtype=np.uint32) * np.uint32(0x9E37_79B9)) ^ np.uint32(0x1234)


def kernel(gpu, name, **options):
    return gpu.compile(Path(__file__).with_name("kernels.cl"), **options)[name]


def run_assembly(gpu, text, *, warps=1, groups=1, spare_words=1024):
    """Gives each thread's `v[1]` to `v[8]` at the end, the `spare` buffer, and the `run`.

    s[4:5] points to TABLE and s[6:7] to the spare buffer. v0 is the thread's id in its group, v30 four times
    that, and s2 the group's id. `VCC`, `EXEC` and `_bN` take the form that suits the warp's size.
    """
    size = gpu.config.warp_size
    text = f"""
        s_load_b128 s[4:7], s[0:1], 0
        s_load_b64 s[8:9], s[0:1], 16
        v_mad_u32_u24 v31, s2, {warps * size}, v0
        v_lshlrev_b32 v31, 5, v31
        v_lshlrev_b32 v30, 2, v0
        .irp register, v1, v2, v3, v4, v5, v6, v7, v8
        v_mov_b32 \\register, {UNTOUCHED}
        .endr
        s_waitcnt lgkmcnt(0)
        {text}
        s_waitcnt vmcnt(0) lgkmcnt(0)
        s_mov_bN EXEC, -1
        global_store_b128 v31, v[1:4], s[8:9]
        global_store_b128 v31, v[5:8], s[8:9] offset:16
        s_endpgm"""
    for name in ("VCC", "EXEC"):
        text = text.replace(name, name.lower() + ("_lo" if size == 32 else ""))
    listing = SimpleNamespace(lines=[text.replace("_bN", f"_b{size}")])
    program = gpu.load(assemble(kernel_text(listing, size, LDS_BYTES, 3), size))
    spare, results = np.zeros(spare_words, np.uint32), np.zeros((groups * warps * size, 8), np.uint32)
    run = program[KERNEL].launch(
        TABLE.copy(), spare, results, global_size=len(results), local_size=warps * size
    )
    registers = dict(enumerate(results.T.astype(np.int64), 1))
    return SimpleNamespace(v=registers, spare=spare, run=run, ids=np.arange(len(results)) % (warps * size))
