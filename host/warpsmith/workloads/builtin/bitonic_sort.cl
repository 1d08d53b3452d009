// A thread compares one pair of keys, `distance` apart. Runs of `run` keys rise and fall in turn.
inline uint lower_index(uint thread, uint distance) {
    return 2 * thread - (thread & (distance - 1));
}

kernel void exchange_far(global uint *keys, uint run, uint distance) {
    uint i = lower_index(get_global_id(0), distance), a = keys[i], b = keys[i + distance];
    if ((a > b) == !(i & run)) {
        keys[i] = b;
        keys[i + distance] = a;
    }
}

// For each run length from `first_run` to `last_run`, all the steps whose pairs lie within one block.
kernel void exchange_near(global uint *keys, uint first_run, uint last_run) {
    local uint block[BLOCK];
    uint thread = get_local_id(0), start = get_group_id(0) * BLOCK;
    block[thread] = keys[start + thread];
    block[thread + BLOCK / 2] = keys[start + thread + BLOCK / 2];
    for (uint run = first_run; run <= last_run; run *= 2)
        for (uint distance = min(run, (uint)BLOCK) / 2; distance > 0; distance /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint i = lower_index(thread, distance), a = block[i], b = block[i + distance];
            if ((a > b) == !((start + i) & run)) {
                block[i] = b;
                block[i + distance] = a;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    keys[start + thread] = block[thread];
    keys[start + thread + BLOCK / 2] = block[thread + BLOCK / 2];
}
