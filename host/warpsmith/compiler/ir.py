"""Edits to the LLVM IR of a user's file, between clang's front end and its optimizer."""

import re

from .options import Options

_OPENCL_DEFAULT_GROUP = '"amdgpu-flat-work-group-size"="1,256"'


def prepare(module: str, language: str, options: Options) -> str:
    # A launch may end in a partial group, so the compiler must not take all groups to be equal.
    module = module.replace('"uniform-work-group-size"="true"', '"uniform-work-group-size"="false"')
    if language == "opencl":
        module = module.replace(
            _OPENCL_DEFAULT_GROUP, f'"amdgpu-flat-work-group-size"="1,{options.max_group_size}"'
        )
        # The metadata should say `float` where the source says `DATA_TYPE`.
        module = re.sub(r"!kernel_arg_type !\d+ !kernel_arg_base_type", "!kernel_arg_type", module)
    if options.max_vector_registers:
        limit = f'"amdgpu-num-vgpr"="{options.max_vector_registers}"'
        module = re.sub(r'^(attributes #.*)("target-cpu")', rf"\1{limit} \2", module, flags=re.MULTILINE)
    return module
