"""The steps from source text to a code object.

C-like source goes to LLVM IR first. There the launch limits are set and the built-in library is linked in,
so neither touches the user's text: no macro, name or define of theirs can collide with ours.
"""

import os
import re
from pathlib import Path

from . import ir
from .options import Options
from .store import cached
from .toolchain import ABI, PROCESSOR, TRIPLE, clang, feature_flags, front_end, link, target_flags

INCLUDE = Path(__file__).with_name("include")
LIBRARY = Path(__file__).with_name("library")
LANGUAGES = {".cl": "opencl", ".cu": "hip", ".hip": "hip", ".s": "assembly"}

_OPENCL = ("-x", "cl", "-cl-std=CL1.2", "-cl-no-stdinc", "-cl-single-precision-constant")
_OPENCL_HEADER = (*front_end("-fdeclare-opencl-builtins"), "-include", INCLUDE / "opencl.h")
_UNOPTIMIZED_IR = ("-emit-llvm", *front_end("-disable-llvm-passes"))
# Published kernels were written for compilers that only warned of these.
_LENIENT = ("-w", "-Wno-incompatible-pointer-types", "-Wno-int-conversion", "-Wno-implicit-int")


def build(source: Path, options: Options, scratch: Path) -> tuple[bytes, set[Path]]:
    """The code object, and every path whose content or absence it depends on."""
    language = LANGUAGES[source.suffix.lower()]
    defines, rule, output = scratch / "defines.h", scratch / "kernel.d", scratch / "kernel.txt"
    defines.write_text(options.define_lines(), encoding="utf-8")
    # The defines follow our header, which they would otherwise rewrite.
    common: list[str | Path] = ["-nostdinc", "-include", defines, "-MD", "-MT", "kernel", "-MF", rule]
    common += [f"-I{folder}" for folder in (*options.include_dirs, source.parent)]
    clang(*_language_flags(language, options), *common, source, "-o", output)
    text = output.read_text(encoding="utf-8", errors="surrogateescape")
    if language == "assembly":
        elf = assemble(text, options, scratch)
    else:
        elf = _generate_code(ir.prepare(text, language, options), options, scratch)
    return elf, _dependencies(rule, options)


def assemble(text: str, options: Options, scratch: Path) -> bytes:
    source, relocatable = scratch / "kernel.s", scratch / "kernel.o"
    source.write_text(text, encoding="utf-8", errors="surrogateescape")
    clang(*target_flags(options.warp_size), "-g", "-c", source, "-o", relocatable)
    return link(relocatable)


def _language_flags(language: str, options: Options) -> list[str | Path]:
    if language == "assembly":
        return [*target_flags(options.warp_size), "-x", "assembler-with-cpp", "-E"]
    common = ["-S", f"-O{options.optimization}", *_UNOPTIMIZED_IR, *_LENIENT]
    if language == "opencl":
        # With C99's rule, an `inline` function that is not inlined has no body to call.
        extras = ["-cl-kernel-arg-info", "-fgnu89-inline", "-gline-tables-only"]
        return [*target_flags(options.warp_size), *_OPENCL, *_OPENCL_HEADER, *common, *extras]
    return [
        *("-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", f"--offload-arch={PROCESSOR}"),
        *(*ABI, *feature_flags(options.warp_size), *common, "-g", "-nogpuinc", "-fuse-cuid=none"),
        *("-std=c++17", "-Wno-register", "-Wno-c++11-narrowing", *front_end("-cl-single-precision-constant")),
        f"--gpu-max-threads-per-block={options.max_group_size}",
        f"-D__WARPSMITH_WARP_SIZE__={options.warp_size}",
        *("-isystem", INCLUDE / "hip", "-include", INCLUDE / "hip.h"),
    ]


def _generate_code(module: str, options: Options, scratch: Path) -> bytes:
    source, library, relocatable = scratch / "kernel.ll", scratch / "library.bc", scratch / "kernel.o"
    source.write_text(module, encoding="utf-8", errors="surrogateescape")
    library.write_bytes(cached(["library"], _build_library))
    clang(
        *target_flags(options.warp_size),
        *(f"-O{options.optimization}", "-w", *front_end("-mlink-builtin-bitcode", library)),
        # Without this, each kernel is also emitted as a function that nothing calls.
        *("-mllvm", "-amdgpu-internalize-symbols"),
        *("-c", source, "-o", relocatable),
    )
    return link(relocatable)


def _build_library(scratch: Path) -> tuple[bytes, tuple[()]]:
    """Built for no processor in particular: each function takes on the target of the kernel that uses it."""
    bitcode = scratch / "library.bc"
    flags = (TRIPLE, *ABI, *_OPENCL, "-O2", "-ffp-contract=off", *_UNOPTIMIZED_IR)
    clang(*flags, "-include", INCLUDE / "opencl.h", "-c", LIBRARY / "library.cl", "-o", bitcode)
    return bitcode.read_bytes(), ()


def _dependencies(rule: Path, options: Options) -> set[Path]:
    """The files in clang's make rule, and the places where a new file would be found ahead of one of them."""
    words = re.findall(r"(?:\\ |\S)+", os.fsdecode(rule.read_bytes()).replace("\\\n", " "))[1:]
    read = {Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")) for word in words}
    read = {path for path in read if not path.is_relative_to(INCLUDE) and path.parent != rule.parent}
    folders = {*options.include_dirs, *(path.parent for path in read)}
    names = {path.relative_to(folder) for path in read for folder in folders if path.is_relative_to(folder)}
    return read | {folder / name for folder in folders for name in names}
