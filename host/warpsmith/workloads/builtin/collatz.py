"""Divergent: the lengths of Collatz sequences, in 64-bit integers."""

import numpy as np

SIZES = {"n": 1536, "highest": 100_000}
SMALL = {"n": 45, "highest": 26}


def inputs(size, rng):
    return {"starts": rng.integers(1, size.highest, size.n, np.uint32, endpoint=True)}


def run(gpu, kernels, size, data):
    steps = np.zeros(size.n, np.uint16)
    kernels["collatz"].launch(steps, data.starts, global_size=size.n, local_size=64)
    return {"steps": steps}


def reference(size, data):
    values, steps = data.starts.astype(np.uint64), np.zeros(size.n, np.uint16)
    while (running := values != 1).any():
        values = np.where(running, np.where(values & 1, 3 * values + 1, values // 2), values)
        steps += running
    return {"steps": steps}
