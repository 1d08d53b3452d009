kernel void scale(global int *values, int factor) {
    values[get_global_id(0)] *= factor;
}

kernel void store_at(global int *values, int index) {
    if (get_global_id(0) == 37)
        values[index] = 1;
}

kernel void wait_for_zero(volatile global int *flag) {
    while (*flag) {
    }
}

kernel void write_marker(void) {
    __asm volatile("v_mov_b32 v1, 0x600dcafe" ::: "v1");
    // The end of the kernel depends on that result, so keep it away from the write.
    __asm volatile(".rept 6\n s_add_u32 s0, s0, 1\n .endr" ::: "s0", "scc");
}

kernel void use_result(void) {
    __asm volatile("v_mov_b32 v1, 1\n v_add_nc_u32 v2, v1, v1" ::: "v1", "v2");
}
