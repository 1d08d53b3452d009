"""Barrier-heavy: inclusive prefix sums, in as many levels as the length needs."""

import numpy as np

SIZES = {"n": 40_000}
SMALL = {"n": 301}
GROUP = 128
DEFINES = {"GROUP": GROUP}


def inputs(size, rng):
    return {"values": rng.integers(0, 2**32, size.n, np.uint32)}


def run(gpu, kernels, size, data):
    def scan(values):
        totals = gpu.buffer(np.zeros(-(-len(values) // GROUP), np.uint32))
        kernels["scan_groups"].launch(
            values, totals, len(values), global_size=len(totals) * GROUP, local_size=GROUP
        )
        if len(totals) > 1:
            kernels["add_totals"].launch(values, scan(totals), global_size=len(values), local_size=GROUP)
        return values

    return {"sums": scan(gpu.buffer(data.values))}


def reference(size, data):
    return {"sums": np.cumsum(data.values, dtype=np.uint32)}
