import numpy as np
import pytest

import warpsmith
from tests.compiler.scalar_types import TYPE_NAMES


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes as a file, and gives its path."""

    def save(content, name="kernel.cl"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def gpu():
    return warpsmith.Device()


@pytest.fixture
def evaluate(gpu, write):
    """Runs expressions on the model, one thread for each row of the named arrays, and gives their results.

    A variable's type follows its array: an array of float32 rows of four is a `float4`.
    """

    def run(expressions, dtype, *, prelude="", width=1, optimization=2, **arrays):
        count = len(next(iter(arrays.values())))
        results = np.zeros((len(expressions), count, width), dtype)

        def vector(array):
            return TYPE_NAMES[array.dtype] + (str(array.shape[1]) if array[0].size > 1 else "")

        def load(name, array):
            return f"vload{array.shape[1]}(i, all_{name})" if array[0].size > 1 else f"all_{name}[i]"

        parameters = [f"global {TYPE_NAMES[array.dtype]} *all_{name}" for name, array in arrays.items()]
        lines = [f"{vector(array)} {name} = {load(name, array)};" for name, array in arrays.items()]
        lines.append(prelude)
        for row, text in enumerate(expressions):
            at = f"i + {row * count}"
            lines.append(f"vstore{width}({text}, {at}, out);" if width > 1 else f"out[{at}] = {text};")
        head = f"kernel void k(global {TYPE_NAMES[results.dtype]} *out, {', '.join(parameters)})"
        source = "\n".join([head, "{ int i = get_global_id(0);", *lines, "}"])
        kernel = gpu.compile(write(source), optimization=optimization)["k"]
        kernel.launch(results, *map(np.ascontiguousarray, arrays.values()), global_size=count, local_size=64)
        return dict(zip(expressions, results if width > 1 else results[..., 0], strict=True))

    return run
