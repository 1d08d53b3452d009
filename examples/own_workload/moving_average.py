"""A workload of your own: `warpsmith run moving_average.py --size window=16`."""

import numpy as np

SIZES = {"n": 4096, "window": 8}


def inputs(size, rng):
    return {"samples": rng.random(size.n + size.window - 1, np.float32)}


def run(gpu, kernels, size, data):
    averages = np.zeros(size.n, np.float32)
    kernels["moving_average"].launch(averages, data.samples, size.window, global_size=size.n)
    return {"averages": averages}


def reference(size, data):
    return {"averages": np.convolve(data.samples, np.ones(size.window), "valid") / size.window}
