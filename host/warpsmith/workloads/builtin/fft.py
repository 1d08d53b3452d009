"""Barrier-heavy: a batch of radix-2 FFTs in LDS, each padded with zeros to a power of two."""

import numpy as np

import warpsmith

SIZES = {"signals": 64, "points": 256}
SMALL = {"signals": 3, "points": 100}
TOLERANCE = 1e-4


def inputs(size, rng):
    signals = np.zeros((size.signals, max(2, 1 << (size.points - 1).bit_length())), np.complex64)
    signals[:, : size.points] = rng.standard_normal((size.signals, 2 * size.points), np.float32).view(
        np.complex64
    )
    return {"signals": signals}


def run(gpu, kernels, size, data):
    butterflies, room = data.signals.shape[1] // 2, warpsmith.Local(data.signals[0].nbytes)
    kernels["fft"].launch(
        data.signals, room, room, global_size=size.signals * butterflies, local_size=butterflies
    )
    return {"spectra": data.signals}


def reference(size, data):
    return {"spectra": np.fft.fft(data.signals.astype(np.complex128))}
