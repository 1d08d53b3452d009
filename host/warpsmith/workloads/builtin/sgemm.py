"""Compute-bound: a matrix product, tiled in LDS and in registers."""

import numpy as np

SIZES = {"m": 128, "n": 128, "k": 192}
SMALL = {"m": 67, "n": 65, "k": 9}
TILE, DEPTH, ROWS, COLUMNS = 64, 8, 8, 8
THREADS = TILE * TILE // (ROWS * COLUMNS)
DEFINES = {"TILE": TILE, "DEPTH": DEPTH, "ROWS": ROWS, "COLUMNS": COLUMNS}


def inputs(size, rng):
    return {
        "a": rng.standard_normal((size.m, size.k), np.float32),
        "b": rng.standard_normal((size.k, size.n), np.float32),
    }


def run(gpu, kernels, size, data):
    c = np.full((size.m, size.n), np.nan, np.float32)
    grid = -(-size.n // TILE) * THREADS, -(-size.m // TILE)
    kernels["sgemm"].launch(
        c, data.a, data.b, size.m, size.n, size.k, global_size=grid, local_size=(THREADS, 1)
    )
    return {"c": c}


def reference(size, data):
    return {"c": data.a.astype(np.float64) @ data.b}


def flops(size):
    return 2 * size.m * size.n * size.k
