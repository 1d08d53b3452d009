"""Runs the clang and lld that come in the `ziglang` wheel."""

import subprocess
from pathlib import Path

import ziglang  # type: ignore[import-untyped]

from warpsmith_arch.errors import Error

PROCESSOR = "gfx1100"
TRIPLE = "--target=amdgcn-amd-amdhsa"
# Version 5 puts the launch's shape among the kernel's arguments, one scalar load away.
ABI = ("-nogpulib", "-mcode-object-version=5")
# Features of the processor that this hardware lacks: half-registers, misaligned access and dot products.
_ABSENT = ("real-true16", "unaligned-access-mode", *(f"dot{number}-insts" for number in (5, 7, 8, 9, 10, 12)))
_LONGEST_LINE = 400  # Of a diagnostic, which may quote a whole expanded macro
ZIG = Path(ziglang.__file__).with_name("zig")


class CompileError(Error):
    """A source file that cannot be compiled. The message holds the compiler's own diagnostics."""


def feature_flags(warp_size: int) -> list[str]:
    return [
        "-mcumode",
        "-mwavefrontsize64" if warp_size == 64 else "-mno-wavefrontsize64",
        *(word for feature in _ABSENT for word in front_end("-target-feature", f"-{feature}")),
    ]


def target_flags(warp_size: int) -> list[str]:
    return [TRIPLE, f"-mcpu={PROCESSOR}", *ABI, *feature_flags(warp_size)]


def front_end(*flags: str | Path) -> list[str]:
    """Flags that clang's driver does not know, to be handed on as they are."""
    return [word for flag in flags for word in ("-Xclang", str(flag))]


def clang(*arguments: str | Path) -> None:
    _run("clang", "-fno-color-diagnostics", "-fshow-overloads=best", "-Qunused-arguments", *arguments)


def link(relocatable: Path, *flags: str) -> bytes:
    """The code object made of one object file, or of one file of bitcode."""
    linked = relocatable.with_suffix(".hsaco")
    # Nothing is paged, so segments need no more than a kernel's own alignment.
    layout = ("-shared", "--no-undefined", "-zmax-page-size=256")
    _run("ld.lld", *layout, "--threads=1", *flags, relocatable, "-o", linked)
    return linked.read_bytes()


def _run(*arguments: str | Path) -> None:
    done = subprocess.run(
        [ZIG, *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        message = "\n".join(line[:_LONGEST_LINE].rstrip() for line in done.stderr.strip().splitlines())
        raise CompileError(message or f"{arguments[0]} ended with status {done.returncode}")
