kernel void moving_average(global float *averages, global const float *samples, uint window) {
    uint i = get_global_id(0);
    float sum = 0.0f;
    for (uint offset = 0; offset < window; offset++)
        sum += samples[i + offset];
    averages[i] = sum / window;
}
