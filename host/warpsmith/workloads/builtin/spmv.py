"""Cache-sensitive: a sparse matrix times a vector, with rows of uneven length."""

import numpy as np

SIZES = {"rows": 2048, "row_length": 16}
SMALL = {"rows": 75, "row_length": 3}


def inputs(size, rng):
    lengths = rng.integers(0, 2 * size.row_length + 1, size.rows)
    return {
        "starts": np.cumsum([0, *lengths], dtype=np.uint32),
        "columns": rng.integers(0, size.rows, lengths.sum(), np.uint32),
        "values": rng.standard_normal(lengths.sum(), np.float32),
        "x": rng.standard_normal(size.rows, np.float32),
    }


def run(gpu, kernels, size, data):
    y = np.full(size.rows, np.nan, np.float32)
    kernels["spmv"].launch(
        y, data.starts, data.columns, data.values, data.x, global_size=size.rows, local_size=64
    )
    return {"y": y}


def reference(size, data):
    rows = np.repeat(np.arange(size.rows), np.diff(data.starts))
    return {"y": np.bincount(rows, data.values.astype(np.float64) * data.x[data.columns], size.rows)}
