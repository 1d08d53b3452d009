"""Persistent threads: tasks of uneven length, handed out by an atomic counter."""

import numpy as np

SIZES = {"tasks": 8000, "threads": 512, "length": 16}
SMALL = {"tasks": 150, "threads": 70, "length": 3}


def inputs(size, rng):
    return {"lengths": rng.geometric(1 / size.length, size.tasks).astype(np.uint32)}


def run(gpu, kernels, size, data):
    results, claims = np.zeros((2, size.tasks), np.uint32)
    next_task = np.zeros(1, np.uint32)
    kernels["work"].launch(
        results, claims, data.lengths, size.tasks, next_task, global_size=size.threads, local_size=64
    )
    return {"results": results, "claims": claims}


def reference(size, data):
    states = np.arange(1, size.tasks + 1, dtype=np.uint32)
    for step in range(data.lengths.max()):
        stepped = states ^ states << 13
        stepped ^= stepped >> 17
        states = np.where(step < data.lengths, stepped ^ stepped << 5, states)
    return {"results": states, "claims": np.ones(size.tasks)}
