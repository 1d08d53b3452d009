kernel void clip(global float *values, float low, float high) {
    uint i = get_global_id(0);
    values[i] = clamp(values[i], low, high);
}
