// Inclusive prefix sums within each group, by doubling the distance at each step.
kernel void scan_groups(global uint *values, global uint *totals, uint n) {
    local uint sums[GROUP];
    uint i = get_global_id(0), thread = get_local_id(0);
    uint sum = i < n ? values[i] : 0;
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        sums[thread] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (thread >= distance)
            sum += sums[thread - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        values[i] = sum;
    if (thread == GROUP - 1)
        totals[get_group_id(0)] = sum;
}

kernel void add_totals(global uint *values, global const uint *scanned_totals) {
    if (get_group_id(0) > 0)
        values[get_global_id(0)] += scanned_totals[get_group_id(0) - 1];
}
