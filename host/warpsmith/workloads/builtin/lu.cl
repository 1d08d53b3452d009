// One group factors one matrix in LDS, without pivoting. L, whose diagonal is 1, replaces the lower triangle.
kernel void lu(global float *matrices, uint order, local float *a) {
    uint x = get_local_id(0), y = get_local_id(1), width = get_local_size(0), height = get_local_size(1);
    uint thread = y * width + x, threads = width * height;
    global float *matrix = matrices + get_group_id(0) * order * order;
    for (uint i = thread; i < order * order; i += threads)
        a[i] = matrix[i];
    for (uint pivot = 0; pivot < order; pivot++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint row = pivot + 1 + thread; row < order; row += threads)
            a[row * order + pivot] /= a[pivot * order + pivot];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint row = pivot + 1 + y; row < order; row += height)
            for (uint column = pivot + 1 + x; column < order; column += width)
                a[row * order + column] -= a[row * order + pivot] * a[pivot * order + column];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = thread; i < order * order; i += threads)
        matrix[i] = a[i];
}
