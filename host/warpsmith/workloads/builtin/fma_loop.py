"""Compute-bound: FMAs on registers alone, which show the lanes' peak rate."""

import numpy as np

SIZES = {"threads": 512, "rounds": 256}
SMALL = {"threads": 67, "rounds": 3}
CHAINS, STEPS = 8, 4
DEFINES = {"CHAINS": CHAINS, "STEPS": STEPS}
SCALE, OFFSET = 1 - 2**-10, 0.25


def inputs(size, rng):
    return {"values": rng.random(size.threads, np.float32)}


def run(gpu, kernels, size, data):
    kernels["fma_loop"].launch(
        data.values, SCALE, OFFSET, size.rounds, global_size=size.threads, local_size=64
    )
    return {"values": data.values}


def reference(size, data):
    chains = data.values[:, None] + np.arange(CHAINS, dtype=np.float32)
    for _ in range(size.rounds * STEPS):
        chains = (chains.astype(np.float64) * SCALE + OFFSET).astype(np.float32)
    return {"values": chains.sum(axis=1, dtype=np.float64)}


def flops(size):
    return 2 * size.threads * size.rounds * STEPS * CHAINS
