"""Which line of source an instruction came from, by the DWARF line tables."""

import bisect
import io
import os
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile


class SourceLine(NamedTuple):
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class LineTable:
    def __init__(self, elf: bytes) -> None:
        rows: dict[int, SourceLine | None] = {}
        file = ELFFile(io.BytesIO(elf))
        if file.has_section(".debug_info"):
            dwarf = file.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
            for unit in dwarf.iter_CUs():
                _add_rows(rows, dwarf.line_program_for_CU(unit))
        self._offsets = sorted(rows)
        self._rows = rows

    def at(self, offset: int) -> SourceLine | None:
        index = bisect.bisect_right(self._offsets, offset)
        return self._rows[self._offsets[index - 1]] if index else None


def _add_rows(rows: dict[int, SourceLine | None], program: Any) -> None:
    folders = [Path(os.fsdecode(folder)) for folder in program["include_directory"]]
    files = list(program["file_entry"])
    if program["version"] < 5:  # Counted from 1 until then
        folders, files = [Path(), *folders], [files[0], *files]
    paths = [folders[0] / folders[file.dir_index] / os.fsdecode(file.name) for file in files]
    for entry in program.get_entries():
        state = entry.state
        if state and state.end_sequence:
            rows.setdefault(state.address, None)
        elif state and state.line:  # Line 0 marks code merged from several lines: the line before stands.
            rows[state.address] = SourceLine(paths[state.file], state.line)
