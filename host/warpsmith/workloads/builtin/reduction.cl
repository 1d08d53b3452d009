// Each group adds up its share of the values. The group's size is a power of two.
kernel void reduce(global float *sums, global const float *values, uint n, local float *partial) {
    uint thread = get_local_id(0);
    float sum = 0.0f;
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        sum += values[i];
    partial[thread] = sum;
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (thread < stride)
            partial[thread] += partial[thread + stride];
    }
    if (thread == 0)
        sums[get_group_id(0)] = partial[0];
}
