"""Compute-bound, with the special unit: the gravity of every body on every other."""

import numpy as np

SIZES = {"bodies": 512}
SMALL = {"bodies": 35}
TOLERANCE = 1e-4
SOFTENING = 2**-7


def inputs(size, rng):
    return {"bodies": rng.random((size.bodies, 4), np.float32)}


def run(gpu, kernels, size, data):
    accelerations = np.full_like(data.bodies, np.nan)
    kernels["attract"].launch(
        accelerations, data.bodies, size.bodies, SOFTENING, global_size=size.bodies, local_size=64
    )
    return {"accelerations": accelerations[:, :3]}


def reference(size, data):
    positions, accelerations = data.bodies[:, :3].astype(np.float64), np.zeros((size.bodies, 3))
    for position, mass in zip(positions, data.bodies[:, 3], strict=True):
        offsets = position - positions
        accelerations += mass * offsets / ((offsets**2).sum(axis=1, keepdims=True) + SOFTENING) ** 1.5
    return {"accelerations": accelerations}
