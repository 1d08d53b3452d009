"""Checks a random OpenCL C program on the device against the same text compiled for the host."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from warpsmith.compiler.library import OPENCL
from warpsmith.compiler.toolchain import ZIG, clang
from warpsmith.runtime.device import Device
from warpsmith.runtime.run import Run
from warpsmith_arch.cache import cache_folder, content_key
from warpsmith_arch.errors import Error

from .opencl_source import INPUTS, OUTPUTS, generate

THREADS = 70  # More than a warp of either size, and a multiple of neither
_OPTIMIZATIONS = "2232102"
_AS_ONE_THREAD = ("-Dkernel=", "-Dglobal=", "-Dget_global_id(axis)=0")

Words = NDArray[np.uint64]


class WrongResult(Error):
    """The device and the host disagree about a program."""


def check_program(device: Device, seed: int) -> Run:
    """Raises `WrongResult` if any output differs. The seed picks the program, its inputs and its -O level."""
    optimization = _OPTIMIZATIONS[seed % len(_OPTIMIZATIONS)]
    # Unoptimized code keeps everything in scratch, and nested loops of it take millions of cycles.
    text = generate(seed, nesting=1 if optimization == "0" else 3)
    source = cache_folder("fuzz", f"program-{seed}-{content_key(text)}.cl")
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(text)
    inputs = _inputs(seed)
    expected = _on_host(source, inputs)
    results = np.zeros_like(expected)
    kernel = device.compile(source, optimization=optimization)["program"]
    run = kernel.launch(inputs, results, global_size=THREADS, local_size=64)
    for thread, word in np.argwhere(results != expected)[:1]:
        raise WrongResult(
            f"seed {seed}, -O{optimization}: thread {thread} wrote {results[thread, word]:#x} "
            f"to out[{word}], and the host {expected[thread, word]:#x}. The program is {source}"
        )
    source.unlink()
    return run


def _inputs(seed: int) -> Words:
    """Random words, small numbers of either sign, and the ends of each type's range."""
    rng, shape = np.random.default_rng(seed), (THREADS, INPUTS)
    powers = np.uint64(1) << rng.choice(np.array([7, 8, 15, 16, 31, 32, 63], np.uint64), shape)
    ends = powers - rng.integers(2, size=shape, dtype=np.uint64)
    words = rng.integers(1 << 64, size=shape, dtype=np.uint64)
    small = rng.integers(-9, 10, shape).astype(np.uint64)
    return np.choose(rng.integers(4, size=shape), [words, words, small, ends])


def _on_host(source: Path, inputs: Words) -> Words:
    """Unoptimized, so that the two sides share as little of the compiler as they can."""
    relocatable, shared = source.with_suffix(".o"), source.with_suffix(".so")
    clang(
        *OPENCL,
        *_AS_ONE_THREAD,
        "-O0",
        "-w",
        "-fPIC",
        "-fno-stack-protector",
        "-c",
        source,
        "-o",
        relocatable,
    )
    subprocess.run([ZIG, "cc", "-shared", "-nostdlib", "-rtlib=none", relocatable, "-o", shared], check=True)
    program = ctypes.CDLL(str(shared)).program
    outputs = np.zeros((THREADS, OUTPUTS), np.uint64)
    for thread in range(THREADS):
        program(inputs[thread].ctypes, outputs[thread].ctypes)
    relocatable.unlink()
    shared.unlink()
    return outputs
