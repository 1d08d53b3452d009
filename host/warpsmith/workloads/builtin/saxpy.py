"""Streaming: y = a * x + y."""

import numpy as np

SIZES = {"n": 131_072}
SMALL = {"n": 333}
A = 2.5


def inputs(size, rng):
    return {"x": rng.standard_normal(size.n, np.float32), "y": rng.standard_normal(size.n, np.float32)}


def run(gpu, kernels, size, data):
    kernels["saxpy"].launch(data.y, data.x, A, size.n, global_size=size.n, local_size=64)
    return {"y": data.y}


def reference(size, data):
    return {"y": A * data.x.astype(np.float64) + data.y}


def flops(size):
    return 2 * size.n
