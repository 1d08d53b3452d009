"""Divergent: the iterations until each point escapes from the Mandelbrot set."""

import numpy as np

SIZES = {"width": 128, "height": 96, "iterations": 64}
SMALL = {"width": 19, "height": 13, "iterations": 20}


def inputs(size, rng):
    pixel = max(3.2 / size.width, 2.4 / size.height)
    view = {"left": -0.7 - pixel * size.width / 2, "top": pixel * size.height / 2, "pixel": pixel}
    return {name: np.float32(value) for name, value in view.items()}


def run(gpu, kernels, size, data):
    counts = np.zeros((size.height, size.width), np.uint32)
    kernels["mandelbrot"].launch(
        *(counts, data.left, data.top, data.pixel, size.iterations),
        global_size=(size.width, size.height),
        local_size=(8, 8),
    )
    return {"counts": counts}


def reference(size, data):
    rows, columns = np.indices((size.height, size.width), np.float32)
    real, imaginary = data.left + columns * data.pixel, data.top - rows * data.pixel
    x, y, counts = np.zeros_like(real), np.zeros_like(real), np.zeros(real.shape, np.uint32)
    for _ in range(size.iterations):
        inside = x * x + y * y <= 4
        x, y = np.where(inside, x * x - y * y + real, x), np.where(inside, (x + x) * y + imaginary, y)
        counts += inside
    return {"counts": counts}
