// One thread a row, in compressed sparse row form.
kernel void spmv(global float *y, global const uint *starts, global const uint *columns,
                 global const float *values, global const float *x) {
    uint row = get_global_id(0), end = starts[row + 1];
    float sum = 0.0f;
    for (uint entry = starts[row]; entry < end; entry++)
        sum += values[entry] * x[columns[entry]];
    y[row] = sum;
}
