"""Atomic-heavy: a histogram of bytes that crowd round a mean."""

import numpy as np

SIZES = {"n": 32_768}
SMALL = {"n": 501}
GROUP = 128
VALUES_PER_THREAD = 32


def inputs(size, rng):
    return {"values": rng.normal(128, 24, size.n).clip(0, 255).astype(np.uint8)}


def run(gpu, kernels, size, data):
    counts, groups = np.zeros(256, np.uint32), -(-size.n // (GROUP * VALUES_PER_THREAD))
    kernels["histogram"].launch(counts, data.values, size.n, global_size=groups * GROUP, local_size=GROUP)
    return {"counts": counts}


def reference(size, data):
    return {"counts": np.bincount(data.values, minlength=256)}
