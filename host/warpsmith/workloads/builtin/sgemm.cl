// C = A B, all row-major. A group makes one TILE x TILE block of C, and each thread holds ROWS x COLUMNS of
// it in registers, so that a value read from LDS feeds many FMAs. DEPTH columns of A and rows of B
// are in LDS at a time.

#define THREADS (TILE * TILE / (ROWS * COLUMNS))
#define UNROLL _Pragma("unroll")

// Copies the `height` x `width` block at (top, left) into LDS, with zeros for what lies outside the matrix.
// Neighbouring threads take neighbouring words, which is what both the L1 and LDS serve in one pass.
inline void stage(local float *tile, uint height, uint width,
                  global const float *matrix, uint top, uint left, uint rows, uint columns) {
    uint thread = get_local_id(0);
    global const float *corner = matrix + (top * columns + left);
    if (top + height <= rows && left + width <= columns) {
        // A 32-bit offset in bytes lets the loads use a scalar base, with no 64-bit sum in the lanes.
        uint offset = 4 * (thread / width * columns + thread % width), step = 4 * THREADS / width * columns;
        UNROLL for (uint i = 0; i < height * width; i += THREADS, offset += step)
            tile[i + thread] = *(global const float *)((global const char *)corner + offset);
    } else {
        _Pragma("nounroll") for (uint i = thread; i < height * width; i += THREADS) {
            bool inside = top + i / width < rows && left + i % width < columns;
            tile[i] = inside ? corner[i / width * columns + i % width] : 0.0f;
        }
    }
}

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
void sgemm(global float *restrict c, global const float *restrict a, global const float *restrict b,
           uint m, uint n, uint k) {
    local float a_tile[TILE * DEPTH], b_tile[DEPTH * TILE];
    uint top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;
    // Neighbouring threads take neighbouring columns, so they read B from different banks and share A.
    uint column = get_local_id(0) % (TILE / COLUMNS), row = get_local_id(0) / (TILE / COLUMNS) * ROWS;
    local const float *my_a = a_tile + row * DEPTH;
    local const float *my_b = b_tile + column;
    float sums[ROWS][COLUMNS] = {0};

    for (uint front = 0; front < k; front += DEPTH) {
        stage(a_tile, TILE, DEPTH, a, top, front, m, k);
        stage(b_tile, DEPTH, TILE, b, front, left, k, n);
        barrier(CLK_LOCAL_MEM_FENCE);
        _Pragma("nounroll") for (uint step = 0; step < DEPTH; step++)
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
