"""The counters of a launch, and that one launch leaves nothing behind for the next."""

import numpy as np
import pytest

from tests.execution.programs import kernel, run_assembly
from warpsmith import KernelFault, Local

# What `run_assembly` adds: before the lines, and after them. Hints take no issue slot and are not counted.
BEFORE, AFTER = 13, 4


def test_instructions_and_threads_are_counted_exactly(gpu):
    size, warps, trips = gpu.config.warp_size, 6, 10
    run = run_assembly(
        gpu,
        f"""s_mov_b32 s10, {trips}
        s_mov_bN EXEC, 7
        1: v_add_nc_u32 v1, 1, v1
        s_nop 0
        s_sub_u32 s10, s10, 1
        s_cmp_lg_u32 s10, 0
        s_cbranch_scc1 1b""",
        warps=3,
        groups=2,
    ).run
    whole, narrow = BEFORE + 2 + AFTER - 1, 4 * trips + 1
    assert run.warp_instructions == run.stalls["issued"] == warps * (whole + narrow)
    assert run.thread_instructions == warps * (whole * size + narrow * 3)
    assert run.lane_cycles >= warps * (BEFORE - 2 + trips) * gpu.config.beats
    assert sum(run.stalls.values()) == gpu.config.warps * run.cycles


def test_a_launch_is_the_same_after_other_kernels_and_after_a_fault(gpu):
    def pass_round():
        values = np.arange(200, dtype=np.uint32)
        run = kernel(gpu, "pass_round").launch(values, Local(384), 2, global_size=200, local_size=96)
        return values.tolist(), run.as_dict()

    first = pass_round()
    run_assembly(gpu, "s_setprio 3\ns_denorm_mode 0\ns_mov_b32 m0, 3\ns_cmp_eq_u32 0, 0\ns_sleep 1", warps=3)
    assert pass_round() == first
    with pytest.raises(KernelFault, match="trap"):
        text = "v_readfirstlane_b32 s10, v0\ns_cmp_lg_u32 s10, 0\ns_cbranch_scc1 1f\ns_trap 2\n1: s_barrier"
        run_assembly(gpu, text, warps=4, groups=8)
    assert pass_round() == first
