"""From a kernel's source file to a code object that is ready to load."""

from .build import assemble, assemble_instructions, compile_source
from .code_object import CodeObject, CodeObjectError
from .kernel_info import Argument, KernelInfo
from .lines import SourceLine
from .toolchain import CompileError

__all__ = [
    "Argument",
    "CodeObject",
    "CodeObjectError",
    "CompileError",
    "KernelInfo",
    "SourceLine",
    "assemble",
    "assemble_instructions",
    "compile_source",
]
