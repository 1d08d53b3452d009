"""Runs a user's Python file, such as a policy or a workload."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from warpsmith_arch.cache import content_key
from warpsmith_arch.errors import Error

MAX_FILE_BYTES = 16 << 20


def run_python_file(path: Path) -> ModuleType:
    """Reads the file afresh and leaves no bytecode beside it. Whatever it raises becomes an `Error`."""
    module = ModuleType(f"warpsmith_file_{content_key(ascii(path))}")
    module.__file__ = str(path)
    # Dataclasses look their module up by name.
    sys.modules[module.__name__] = module
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Error(f"a Python file may have {MAX_FILE_BYTES >> 20} MiB at most")
        exec(compile(path.read_text("utf-8-sig", errors="replace"), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise Error(describe_failure(path, error)) from error
    return module


def describe_failure(path: Path, error: BaseException) -> str:
    """The exception, after the line of the file that led to it."""
    if isinstance(error, SyntaxError) and error.filename == str(path):
        return f"{path}:{error.lineno}: {type(error).__name__}: {error.msg}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    where = f"{path}:{frames[-1].lineno}" if frames else str(path)
    return f"{where}: {error}" if isinstance(error, Error) else f"{where}: {type(error).__name__}: {error}"
