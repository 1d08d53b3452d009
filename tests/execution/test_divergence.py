"""Threads of one warp that go different ways."""

import numpy as np
import pytest

from tests.execution.programs import TABLE, UNTOUCHED, kernel, run_assembly


def branch_deeply(value, visits):
    total = 0
    for trip in range(value & 7):
        if value >> 3 + trip & 1:
            if value >> 11 + trip & 1:
                visits[0] += 1
                continue
            visits[1] += 1
            total += trip
        elif value >> 19 + trip & 7 == 0:
            visits[2] += 1
            break
        total = 3 * total + 1
    return value if value >> 31 else total


@pytest.mark.parametrize("busy", ["all", "low half", "high half", "last thread", "none"])
def test_nested_branches_with_a_trip_count_for_each_thread(gpu, busy):
    size = gpu.config.warp_size
    values = np.random.default_rng(5).integers(2**32, size=3 * size, dtype=np.uint32)
    lane = np.arange(len(values)) % size
    loops = {"all": lane >= 0, "low half": lane < size // 2, "high half": lane >= size // 2}
    loops |= {"last thread": lane == size - 1, "none": lane < 0}
    values[~loops[busy]] &= ~np.uint32(7)
    visits, expected_visits = np.zeros(3, np.uint32), [0, 0, 0]
    expected = [branch_deeply(value, expected_visits) for value in values.tolist()]
    kernel(gpu, "branch_deeply").launch(values, visits, global_size=len(values), local_size=size)
    assert (values.tolist(), visits.tolist()) == (expected, expected_visits)


def test_idle_threads_keep_their_registers_and_their_memory(gpu):
    """Warp 0 has no thread active, 1 only its low half, 2 only its high half, and 3 every third thread."""
    size = gpu.config.warp_size
    lane, warp = np.arange(4 * size) % size, np.arange(4 * size) // size
    active = np.choose(warp, [lane < 0, lane < size // 2, lane >= size // 2, lane % 3 == 0])
    choices = "\n".join(
        f"s_cmp_eq_u32 s10, {n * size}\n"
        + "\n".join(f"s_cmov_b32 s{12 + half}, {mask >> 32 * half & 0xFFFF_FFFF}" for half in (0, 1))
        for n, mask in enumerate(sum(1 << int(n) for n in lane[active & (warp == w)]) for w in range(4))
    )
    result = run_assembly(
        gpu,
        f"""v_readfirstlane_b32 s10, v0
        {choices}
        ds_store_b32 v30, v1
        s_mov_bN EXEC, {"s12" if size == 32 else "s[12:13]"}
        v_add_nc_u32 v1, 1, v0
        v_lshlrev_b64 v[2:3], 32, v[0:1]
        v_bfrev_b32 v4, 1
        global_load_b32 v5, v30, s[4:5]
        global_store_b32 v30, v1, s[6:7]
        ds_store_b32 v30, v0
        ds_load_b32 v6, v30
        v_cmp_eq_u32 VCC, v0, v0
        s_waitcnt vmcnt(0) lgkmcnt(0)
        s_mov_bN EXEC, -1
        ds_load_b32 v7, v30
        v_cndmask_b32 v8, 0, 1, VCC""",
        warps=4,
    )
    ids = result.ids
    for register, value in enumerate([ids + 1, 0, ids, 2**31, TABLE[ids], ids, ids], 1):
        assert (result.v[register] == np.where(active, value, UNTOUCHED)).all(), f"v{register}"
    assert (result.v[8] == active).all()
    assert (result.spare[ids] == np.where(active, ids + 1, 0)).all()
