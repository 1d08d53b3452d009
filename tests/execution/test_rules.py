"""What compiled code relies on, each rule alone. Lock-step cannot catch a mistake that both sides make."""

import numpy as np
import pytest

from tests.execution.programs import TABLE, kernel, run_assembly

WORD = 2**32 - 1


def test_the_halves_of_a_dual_instruction_see_the_old_registers(gpu):
    if gpu.config.warp_size != 32:
        pytest.skip("dual instructions exist only for warps of 32")
    result = run_assembly(
        gpu,
        """v_add_nc_u32 v1, 100, v0
        v_add_nc_u32 v2, 200, v0
        v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1
        v_dual_mov_b32 v3, v1 :: v_dual_mov_b32 v4, v2
        v_dual_mov_b32 v3, v0 :: v_dual_add_nc_u32 v4, v3, v4
        v_dual_mov_b32 v5, v6 :: v_dual_mov_b32 v6, v0""",
    )
    ids, v = result.ids, result.v
    assert (np.array([v[1], v[2], v[3], v[4], v[6]]) == [ids + 200, ids + 100, ids, 2 * ids + 300, ids]).all()
    assert (v[5] == v[7]).all()


def test_both_halves_of_a_64_bit_instruction_see_the_old_registers(gpu):
    result = run_assembly(
        gpu,
        """global_load_b64 v[1:2], v30, s[4:5]
        global_load_b64 v[5:6], v30, s[4:5]
        global_load_b64 v[7:8], v30, s[4:5]
        s_waitcnt vmcnt(0)
        v_lshlrev_b64 v[2:3], 2, v[1:2]
        v_lshrrev_b64 v[4:5], 3, v[5:6]
        v_mad_u64_u32 v[7:8], null, v7, v8, v[7:8]""",
    )
    low, high = TABLE[result.ids].astype(np.uint64), TABLE[result.ids + 1].astype(np.uint64)
    pair = low | high << 32
    for first, expected in {2: pair << 2, 4: pair >> 3, 7: low * high + pair}.items():
        assert (result.v[first] == expected & WORD).all() and (result.v[first + 1] == expected >> 32).all()


def test_every_part_of_a_warp_sees_the_old_masks(gpu):
    result = run_assembly(
        gpu,
        """v_and_b32 v9, 1, v0
        v_cmp_eq_u32 VCC, 1, v9
        v_sub_co_ci_u32 v1, VCC, v0, v0, VCC
        v_add_co_ci_u32 v2, VCC, 0, v0, VCC
        v_cndmask_b32 v3, 5, 6, VCC
        s_mov_b32 vcc_lo, 20
        v_cmp_lt_u32 VCC, vcc_lo, v0
        v_cndmask_b32 v4, 0, 1, VCC
        v_mov_b32 v5, 0
        v_cmpx_ne_u32 exec_lo, v0
        v_cmpx_lt_u32 2, v0
        v_mov_b32 v5, 1""",
    )
    ids, v = result.ids, result.v
    assert (v[1] == ids % 2 * WORD).all() and (v[2] == ids + ids % 2).all() and (v[3] == 5).all()
    assert (v[4] == (ids > 20)).all() and (v[5] == (ids > 2)).all()


def test_loads_retire_in_order_even_a_hit_behind_a_miss(gpu):
    result = run_assembly(
        gpu,
        """global_load_b32 v9, v30, s[4:5]
        ds_store_b32 v30, v0
        v_lshlrev_b32 v10, 7, v0
        v_and_b32 v10, 1023, v10
        s_waitcnt vmcnt(0) lgkmcnt(0)
        global_load_b32 v11, v30, s[4:5] offset:2048
        global_load_b32 v12, v30, s[4:5]
        s_waitcnt vmcnt(1)
        v_mov_b32 v1, v11
        global_load_b32 v2, v30, s[4:5] offset:3072
        global_load_b32 v2, v30, s[4:5]
        ds_load_b32 v13, v10
        ds_load_b32 v14, v30
        ds_load_b32 v15, v30
        s_waitcnt lgkmcnt(1)
        v_mov_b32 v3, v14
        ds_load_b32 v4, v10
        ds_load_b32 v4, v30""",
    )
    ids, v = result.ids, result.v
    assert (np.array([v[1], v[2], v[3], v[4]]) == [TABLE[ids + 512], TABLE[ids], ids, ids]).all()


def test_accesses_to_one_address_stay_in_order_and_may_have_their_sources_overwritten(gpu):
    result = run_assembly(
        gpu,
        """v_add_nc_u32 v9, 10, v0
        v_mov_b32 v10, v30
        s_mov_b64 s[10:11], s[6:7]
        global_load_b32 v1, v30, s[6:7]
        global_store_b32 v10, v9, s[10:11]
        s_mov_b64 s[10:11], 0
        v_mov_b32 v9, 1
        v_mov_b32 v10, -1
        global_load_b32 v2, v30, s[6:7]
        global_atomic_add_u32 v3, v30, v9, s[6:7] glc
        v_mov_b32 v9, 77
        global_load_b32 v4, v30, s[6:7]
        global_store_b32 v30, v9, s[6:7]
        v_mov_b32 v10, v30
        ds_store_b32 v10, v9
        v_mov_b32 v9, v0
        v_mov_b32 v10, -1
        ds_load_b32 v5, v30
        ds_store_b32 v30, v9
        ds_load_b32 v6, v30
        s_mov_b64 s[10:11], s[4:5]
        s_load_b32 s12, s[10:11], 8
        s_mov_b64 s[10:11], 0
        s_waitcnt lgkmcnt(0)
        v_mov_b32 v7, s12""",
        warps=4,
    )
    ids = result.ids
    for register, expected in enumerate([0, ids + 10, ids + 10, ids + 11, 77, ids, TABLE[2]], 1):
        assert (result.v[register] == expected).all(), f"v{register}"
    assert (result.spare[ids] == 77).all()


def test_stores_count_in_vscnt_and_flat_accesses_in_lgkmcnt_too(gpu):
    """Each warp reads what the other has stored. Flat addresses point to global memory, LDS and scratch."""
    size = gpu.config.warp_size
    result = run_assembly(
        gpu,
        f"""v_add_nc_u32 v9, 1, v0
        v_xor_b32 v10, {4 * size}, v30
        global_store_b32 v30, v9, s[6:7]
        s_mov_b64 s[10:11], src_shared_base
        s_mov_b64 s[12:13], src_private_base
        v_mov_b32 v11, s11
        v_mov_b32 v12, v30
        v_mov_b32 v13, s11
        flat_store_b32 v[12:13], v0
        v_mov_b32 v14, 8
        v_mov_b32 v15, s13
        flat_store_b32 v[14:15], v30
        s_waitcnt lgkmcnt(0)
        s_waitcnt_vscnt null, 0
        s_barrier
        buffer_gl0_inv
        v_add_nc_u32 v16, s6, v10
        v_mov_b32 v17, s7
        flat_load_b32 v18, v[16:17]
        flat_load_b32 v19, v[10:11]
        s_waitcnt vmcnt(0) lgkmcnt(0)
        v_mov_b32 v1, v18
        v_mov_b32 v2, v19
        flat_load_b32 v20, v[12:13]
        s_waitcnt lgkmcnt(0)
        v_mov_b32 v3, v20
        ds_load_b32 v4, v10
        scratch_load_b32 v5, off, off offset:8""",
        warps=2,
    )
    ids, other = result.ids, result.ids ^ size
    for register, expected in enumerate([other + 1, other, ids, other, 4 * ids], 1):
        assert (result.v[register] == expected).all(), f"v{register}"


def test_interlocks_cover_scalar_registers_vcc_exec_scc_and_m0(gpu):
    """No hint separates any writer from its reader."""
    result = run_assembly(
        gpu,
        """v_add_nc_u32 v9, 40, v0
        v_readlane_b32 s10, v9, 2
        s_add_u32 s10, s10, -1
        s_addc_u32 s11, s10, 0
        v_mov_b32 v1, s11
        s_mov_b32 s11, 0
        v_cmp_gt_u32 VCC, 5, v0
        s_bcnt1_i32_bN s12, VCC
        v_mov_b32 v2, s12
        v_cmp_gt_u32 VCC, 0, v0
        s_cbranch_vccnz 1f
        v_mov_b32 v3, 3
        1: s_mov_b32 s20, 8
        s_mov_b32 s21, 9
        v_readlane_b32 s13, v0, 1
        s_mov_b32 m0, s13
        s_movrels_b32 s14, s20
        s_movreld_b32 s21, 6
        s_mov_b32 m0, 0
        v_mov_b32 v4, s14
        v_mov_b32 v5, s22
        v_mov_b32 v6, 0
        v_cmpx_gt_u32 4, v0
        s_mov_b32 s15, exec_lo
        v_mov_b32 v6, s15
        s_mov_bN EXEC, -1
        v_mov_b32 v7, 7
        v_cmpx_gt_u32 0, v0
        s_cbranch_execz 2f
        s_trap 2
        2:""",
    )
    for register, expected in enumerate([42, 5, 3, 9, 6, np.where(result.ids < 4, 15, 0), 7], 1):
        assert (result.v[register] == expected).all(), f"v{register}"


def test_a_slot_is_not_reused_until_its_loads_have_come_back(gpu):
    """The even groups end with misses outstanding, which must not land in the next group's registers."""
    result = run_assembly(
        gpu,
        """s_bitcmp1_b32 s2, 0
        s_cbranch_scc1 1f
        s_lshl_b32 s10, s2, 8
        v_add_nc_u32 v9, s10, v30
        global_load_b32 v1, v9, s[4:5]
        s_load_b32 s2, s[4:5], s10
        s_endpgm
        1: v_mov_b32 v1, s2
        s_sleep 3
        v_mov_b32 v2, s2""",
        groups=48,
    )
    group = np.repeat(np.arange(48), gpu.config.warp_size)
    assert (result.v[1] == group * (group % 2)).all() and (result.v[2] == result.v[1]).all()


@pytest.mark.parametrize("optimization", ["0", "2"])
def test_calls_scratch_and_the_dispatch_pointer(gpu, optimization):
    values, expected = TABLE[:70].copy(), []
    for thread, carried in enumerate(values.tolist()):
        own = [thread + n for n in range(5)]
        for _ in range(3):
            old, own[carried % 5] = own[carried % 5], carried
            carried = carried + old & WORD
        expected.append(carried)
    kernel(gpu, "shuffle_private", optimization=optimization).launch(values, global_size=70, local_size=48)
    assert values.tolist() == expected
