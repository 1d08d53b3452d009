// C = A B, all row-major. A group makes one TILE x TILE block of C, and each thread holds ROWS x COLUMNS of
// it in registers, so that a value read from LDS feeds many FMAs.

#define DEPTH 16
#define THREADS (TILE * TILE / (ROWS * COLUMNS))
#define UNROLL _Pragma("unroll")

// Copies the `height` x `width` block at (top, left) into LDS, with zeros for what lies outside the matrix.
inline void stage(local float4 *tile, uint height, uint width,
                  global const float *matrix, uint top, uint left, uint rows, uint columns) {
    uint thread = get_local_id(0);
    global const float *corner = matrix + (top * columns + left);
    if (top + height <= rows && left + width <= columns) {
        uint offset = 4 * thread / width * columns + 4 * thread % width, rows_a_pass = 4 * THREADS / width;
        UNROLL for (uint pass = 0; pass < height / rows_a_pass; pass++)
            tile[pass * THREADS + thread] = vload4(0, corner + (pass * rows_a_pass * columns + offset));
    } else {
        _Pragma("nounroll") for (uint i = thread; i < height * width; i += THREADS) {
            bool inside = top + i / width < rows && left + i % width < columns;
            ((local float *)tile)[i] = inside ? corner[i / width * columns + i % width] : 0.0f;
        }
    }
}

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
void sgemm(global float *restrict c, global const float *restrict a, global const float *restrict b,
           uint m, uint n, uint k) {
    local float4 a_tile[TILE * DEPTH / 4], b_tile[DEPTH * TILE / 4];
    uint top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;
    // Neighbouring threads take neighbouring columns, so they read B from different banks and share A.
    uint column = get_local_id(0) % (TILE / COLUMNS), row = get_local_id(0) / (TILE / COLUMNS) * ROWS;
    local const float *my_a = (local const float *)a_tile + row * DEPTH;
    local const float *my_b = (local const float *)b_tile + column;
    float sums[ROWS][COLUMNS] = {0};

    for (uint front = 0; front < k; front += DEPTH) {
        stage(a_tile, TILE, DEPTH, a, top, front, m, k);
        stage(b_tile, DEPTH, TILE, b, front, left, k, n);
        barrier(CLK_LOCAL_MEM_FENCE);
        _Pragma("unroll 2") for (uint step = 0; step < DEPTH; step++)
            UNROLL for (uint i = 0; i < ROWS; i++)
                UNROLL for (uint j = 0; j < COLUMNS; j++)
                    sums[i][j] = fma(my_a[i * DEPTH + step], my_b[step * TILE + j * (TILE / COLUMNS)], sums[i][j]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLL for (uint i = 0; i < ROWS; i++)
        UNROLL for (uint j = 0; j < COLUMNS; j++)
            if (top + row + i < m && left + column + j * (TILE / COLUMNS) < n)
                (c + ((top + row + i) * n + left + column))[j * (TILE / COLUMNS)] = sums[i][j];
}
