#define BINS 256

// Each group counts in LDS, then adds its counts to the whole.
kernel void histogram(global uint *counts, global const uchar *values, uint n) {
    local uint bins[BINS];
    for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        bins[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&bins[values[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        if (bins[bin])
            atomic_add(&counts[bin], bins[bin]);
}
