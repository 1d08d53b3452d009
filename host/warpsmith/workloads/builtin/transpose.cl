// A tile passes through LDS, so that both the loads and the stores run along rows.
kernel __attribute__((reqd_work_group_size(TILE, GROUP_ROWS, 1)))
void transpose(global float *output, global const float *input, uint rows, uint columns) {
    // The extra word puts a column's values in different banks.
    local float tile[TILE][TILE + 1];
    uint x = get_local_id(0), top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;
    for (uint y = get_local_id(1); y < TILE; y += GROUP_ROWS)
        if (top + y < rows && left + x < columns)
            tile[y][x] = input[(top + y) * columns + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint y = get_local_id(1); y < TILE; y += GROUP_ROWS)
        if (left + y < columns && top + x < rows)
            output[(left + y) * rows + top + x] = tile[x][y];
}
