"""Barriers and streaming: a five-point stencil, tiled in LDS, one launch a time step."""

import numpy as np

SIZES = {"rows": 128, "columns": 128, "steps": 3}
SMALL = {"rows": 11, "columns": 19, "steps": 2}
WIDTH, HEIGHT, RATE = 16, 8, 0.125
DEFINES = {"WIDTH": WIDTH, "HEIGHT": HEIGHT}


def inputs(size, rng):
    return {"heat": rng.random((size.rows, size.columns), np.float32)}


def run(gpu, kernels, size, data):
    heat, following = gpu.buffer(data.heat), gpu.buffer(np.zeros_like(data.heat))
    grid = -(-size.columns // WIDTH) * WIDTH, -(-size.rows // HEIGHT) * HEIGHT
    for _ in range(size.steps):
        kernels["diffuse"].launch(
            following, heat, size.rows, size.columns, RATE, global_size=grid, local_size=(WIDTH, HEIGHT)
        )
        heat, following = following, heat
    return {"heat": heat}


def reference(size, data):
    heat = data.heat.astype(np.float64)
    for _ in range(size.steps):
        edged = np.pad(heat, 1, "edge")
        heat += RATE * (edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:] - 4 * heat)
    return {"heat": heat}
