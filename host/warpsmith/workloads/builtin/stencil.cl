// One step of heat diffusion. A group stages its tile with a border of one cell; the plate's edge is insulated.
kernel __attribute__((reqd_work_group_size(WIDTH, HEIGHT, 1)))
void diffuse(global float *next, global const float *heat, int rows, int columns, float rate) {
    local float tile[HEIGHT + 2][WIDTH + 2];
    int x = get_local_id(0), y = get_local_id(1), top = get_group_id(1) * HEIGHT, left = get_group_id(0) * WIDTH;
    for (int i = y; i < HEIGHT + 2; i += HEIGHT)
        for (int j = x; j < WIDTH + 2; j += WIDTH)
            tile[i][j] = heat[clamp(top + i - 1, 0, rows - 1) * columns + clamp(left + j - 1, 0, columns - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float here = tile[y + 1][x + 1];
    float around = tile[y][x + 1] + tile[y + 2][x + 1] + tile[y + 1][x] + tile[y + 1][x + 2];
    if (top + y < rows && left + x < columns)
        next[(top + y) * columns + left + x] = here + rate * (around - 4.0f * here);
}
