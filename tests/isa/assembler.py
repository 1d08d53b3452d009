"""Clang's own view of instructions."""

import re
import subprocess

import numpy as np

from warpsmith.compiler.toolchain import PROCESSOR, ZIG

_ENCODED = re.compile(r"^\t(.*?)\s*; encoding: \[(.*)\]", re.MULTILINE)


def encodings(lines, warp_size):
    """For each line that clang takes, its spelling of the instruction and the dwords."""
    target = ["-triple", "amdgcn-amd-amdhsa", "-target-cpu", PROCESSOR]
    features = ["-target-feature", f"+wavefrontsize{warp_size}", "-target-feature", "+real-true16"]
    done = subprocess.run(
        [ZIG, "clang", "-cc1as", *target, *features, "-filetype", "asm", "-show-encoding", "-", "-o", "-"],
        input="\n".join(lines),
        capture_output=True,
        text=True,
    )
    return [
        (text, np.frombuffer(bytes(int(byte, 16) for byte in code.split(",")), np.uint32))
        for text, code in _ENCODED.findall(done.stdout)
    ]
