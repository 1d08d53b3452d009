"""Streaming through LDS: a matrix transpose."""

import numpy as np

SIZES = {"rows": 512, "columns": 384}
SMALL = {"rows": 37, "columns": 45}
TOLERANCE = 0
TILE, GROUP_ROWS = 32, 4
DEFINES = {"TILE": TILE, "GROUP_ROWS": GROUP_ROWS}


def inputs(size, rng):
    return {"matrix": rng.standard_normal((size.rows, size.columns), np.float32)}


def run(gpu, kernels, size, data):
    output = np.full((size.columns, size.rows), np.nan, np.float32)
    grid = -(-size.columns // TILE) * TILE, -(-size.rows // TILE) * GROUP_ROWS
    kernels["transpose"].launch(
        output, data.matrix, size.rows, size.columns, global_size=grid, local_size=(TILE, GROUP_ROWS)
    )
    return {"transposed": output}


def reference(size, data):
    return {"transposed": data.matrix.T}
