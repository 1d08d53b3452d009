"""Barrier-heavy: a bitonic sort, in LDS wherever the pairs are near enough."""

import numpy as np

SIZES = {"n": 8192}
SMALL = {"n": 300}
BLOCK = 256
DEFINES = {"BLOCK": BLOCK}


def inputs(size, rng):
    return {"keys": rng.integers(0, 2**32, size.n, np.uint32)}


def run(gpu, kernels, size, data):
    length = max(BLOCK, 1 << (size.n - 1).bit_length())
    keys = gpu.buffer(np.pad(data.keys, (0, length - size.n), constant_values=2**32 - 1))
    grid = {"global_size": length // 2, "local_size": BLOCK // 2}
    kernels["exchange_near"].launch(keys, 2, BLOCK, **grid)
    for level in range(BLOCK.bit_length(), length.bit_length()):
        for step in reversed(range(BLOCK.bit_length() - 1, level)):
            kernels["exchange_far"].launch(keys, 1 << level, 1 << step, **grid)
        kernels["exchange_near"].launch(keys, 1 << level, 1 << level, **grid)
    return {"keys": keys.read()[: size.n]}


def reference(size, data):
    return {"keys": np.sort(data.keys)}
