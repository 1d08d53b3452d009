"""A barrier holds each warp until the rest of its group, and only that, has arrived or ended."""

import numpy as np
import pytest

from tests.execution.programs import kernel, run_assembly
from warpsmith import Local


@pytest.mark.parametrize(("threads", "group"), [(512, 512), (768, 96), (600, 160), (130, 129), (40, 8)])
def test_values_pass_between_warps_in_every_round(gpu, threads, group):
    values = np.random.default_rng(1).integers(2**32, size=threads, dtype=np.uint32)
    expected = np.split(values.copy(), range(group, threads, group))
    for _ in range(3):
        expected = [3 * np.roll(part, -67) + np.arange(len(part), dtype=np.uint32) for part in expected]
    kernel(gpu, "pass_round").launch(values, Local(4 * group), 3, global_size=threads, local_size=group)
    assert (values == np.concatenate(expected)).all()


def test_barriers_back_to_back_keep_the_warps_in_step(gpu):
    """The group's last warp is late for each."""
    size = gpu.config.warp_size
    rounds = "".join(
        f"""s_cmp_lt_u32 s10, {3 * size}
        s_cbranch_scc1 1f
        s_sleep 2
        v_mad_u32_u24 v10, s2, 16, {n}
        ds_store_b32 v9, v10 offset:{4 * n}
        s_waitcnt lgkmcnt(0)
        1: s_barrier
        ds_load_b32 v{n}, v9 offset:{4 * n}
        .rept {n - 1}
        s_barrier
        .endr
        """
        for n in range(1, 5)
    )
    result = run_assembly(gpu, f"v_readfirstlane_b32 s10, v0\nv_mov_b32 v9, 0\n{rounds}", warps=4, groups=6)
    for n in range(1, 5):
        assert (result.v[n] == np.repeat(16 * np.arange(6) + n, 4 * size)).all()


def test_a_warp_that_ends_is_not_waited_for(gpu):
    """Warp 0 ends at once. Warp 1 ends, after a store to LDS, when the others are already waiting."""
    size = gpu.config.warp_size
    result = run_assembly(
        gpu,
        f"""v_readfirstlane_b32 s10, v0
        v_mov_b32 v9, 0
        s_cmp_gt_u32 s10, {size}
        s_cbranch_scc1 2f
        s_cmp_eq_u32 s10, 0
        s_cbranch_scc1 1f
        s_sleep 5
        v_add_nc_u32 v10, s2, 50
        ds_store_b32 v9, v10
        1: s_endpgm
        2: s_barrier
        ds_load_b32 v1, v9
        s_barrier""",
        warps=4,
        groups=6,
    )
    assert (result.v[1] == np.where(result.ids < 2 * size, 0, np.repeat(50 + np.arange(6), 4 * size))).all()


def test_a_group_does_not_wait_for_another(gpu):
    """Group 0 spins before its barrier until group 1 has passed its own."""
    result = run_assembly(
        gpu,
        """v_mov_b32 v9, 0
        v_mov_b32 v1, 1
        s_cmp_eq_u32 s2, 1
        s_cbranch_scc1 2f
        1: global_load_b32 v1, v9, s[6:7] glc
        s_waitcnt vmcnt(0)
        v_cmp_eq_u32 VCC, 0, v1
        s_cbranch_vccnz 1b
        2: s_barrier
        global_store_b32 v9, v1, s[6:7]""",
        warps=2,
        groups=2,
    )
    assert (result.v[1] == 1).all()
