"""Barrier-heavy, with shrinking work: LU factors of a batch of matrices."""

import numpy as np

import warpsmith

SIZES = {"matrices": 16, "order": 32}
SMALL = {"matrices": 2, "order": 7}
GROUP = 16, 8


def inputs(size, rng):
    # A dominant diagonal makes pivoting needless.
    matrices = rng.uniform(-1, 1, (size.matrices, size.order, size.order)) + size.order * np.eye(size.order)
    return {"matrices": matrices.astype(np.float32)}


def run(gpu, kernels, size, data):
    room, grid = warpsmith.Local(data.matrices[0].nbytes), (size.matrices * GROUP[0], GROUP[1])
    kernels["lu"].launch(data.matrices, size.order, room, global_size=grid, local_size=GROUP)
    return {"factors": data.matrices}


def reference(size, data):
    a = data.matrices.astype(np.float64)
    for pivot in range(size.order):
        rest = slice(pivot + 1, None)
        a[:, rest, pivot] /= a[:, pivot, pivot, None]
        a[:, rest, rest] -= a[:, rest, pivot, None] * a[:, None, pivot, rest]
    return {"factors": a}
