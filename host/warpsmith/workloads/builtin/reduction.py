"""Streaming, then barriers: the sum of an array, by a tree in LDS."""

import numpy as np

import warpsmith

SIZES = {"n": 327_680}
SMALL = {"n": 2_501}
TOLERANCE = 0
GROUP = 128
VALUES_PER_THREAD = 16


def inputs(size, rng):
    # Whole numbers add up exactly in any order, so one value lost or counted twice shows.
    return {"values": rng.integers(-50, 51, size.n).astype(np.float32)}


def run(gpu, kernels, size, data):
    values, partial = gpu.buffer(data.values), warpsmith.Local(4 * GROUP)
    while True:
        groups = -(-len(values) // (GROUP * VALUES_PER_THREAD))
        sums = gpu.buffer(np.zeros(groups, np.float32))
        kernels["reduce"].launch(
            sums, values, len(values), partial, global_size=groups * GROUP, local_size=GROUP
        )
        if groups == 1:
            return {"sum": sums}
        values = sums


def reference(size, data):
    return {"sum": data.values.sum(dtype=np.float64, keepdims=True)}


def flops(size):
    return size.n - 1
