"""Shares out a flattened netlist among the blocks of its design.

Synthesising each block alone would miss what Yosys saves across their borders, and the rows would not add up
to the total. Here a register or a RAM belongs to the module that declares it, and logic belongs to the
nearest register or RAM that it feeds. That suits the core, whose blocks register their outputs.
"""

import json
import re
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import Any

from warpsmith.tools.synthesis import Area, synthesise
from warpsmith.tools.verilog import Design

BlockPath = tuple[str, ...]

_PACKED_LUTS = {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6}
_RAMS = ("DP16KD", "TRELLIS_DPR16X4")
_MODULE = re.compile(r"module \\?([^\s(]+)")


def block_areas(design: Design, depth: int) -> dict[BlockPath, Area]:
    """Each submodule down to `depth`, with all that it contains. Numbered copies are counted together."""
    netlist = json.loads((synthesise(design) / "netlist.json").read_bytes())
    cells = netlist["modules"][design.top]["cells"]
    counts: defaultdict[BlockPath, Counter[str]] = defaultdict(Counter)
    for name, path in _owners(cells, _Modules(design)).items():
        for length in range(1, min(len(path), depth) + 1):
            counts[path[:length]][cells[name]["type"]] += 1
    return {path: _area(counts[path]) for path in sorted(counts)}


def _area(cells: Counter[str]) -> Area:
    luts = sum(cells[kind] * size for kind, size in _PACKED_LUTS.items())
    return Area(luts, cells["TRELLIS_FF"], cells["DP16KD"], cells["MULT18X18D"])


class _Modules:
    """Where each line of the Verilog lies in the hierarchy."""

    def __init__(self, design: Design) -> None:
        self._top, self._lines = design.top, design.verilog.split("\n")
        starts = {n: found[1] for n, line in enumerate(self._lines, 1) if (found := _MODULE.match(line))}
        self._first_lines, self._names = list(starts), list(starts.values())
        self._paths: dict[str, BlockPath] = {design.top: ()}

    def path_at(self, line: int) -> BlockPath:
        root, *inner = self._names[bisect_right(self._first_lines, line) - 1].split(".")
        if root not in self._paths:
            # A shared module, which lies where it is instanced.
            line, text = next(
                (n, text) for n, text in enumerate(self._lines, 1) if text.startswith(f"  {root} ")
            )
            self._paths[root] = (*self.path_at(line), *_unnumbered([text.split()[1].lstrip("\\")]))
        return (*self._paths[root], *_unnumbered(inner))


def _unnumbered(names: list[str]) -> BlockPath:
    return tuple(re.sub(r"[_$]*\d+$", "", name) for name in names)


def _owners(cells: dict[str, Any], modules: _Modules) -> dict[str, BlockPath]:
    owners = {}
    for name, cell in cells.items():
        if cell["type"] in _RAMS:
            # Yosys calls a RAM's cells `module.memory.0.1`.
            owners[name] = _unnumbered(name.split(".")[:-3])
        elif cell["type"] == "TRELLIS_FF" and (
            line := re.search(r"design\.v:(\d+)", cell["attributes"].get("src", ""))
        ):
            owners[name] = modules.path_at(int(line[1]))
    drivers = {bit: name for name, cell in cells.items() for bit in _bits(cell, "output")}
    waiting = deque(owners)
    while waiting:
        name = waiting.popleft()
        for bit in _bits(cells[name], "input"):
            if bit in drivers and drivers[bit] not in owners:
                owners[drivers[bit]] = owners[name]
                waiting.append(drivers[bit])
    return owners


def _bits(cell: Any, direction: str) -> Iterator[int]:
    for port, bits in cell["connections"].items():
        if cell["port_directions"][port] == direction:
            yield from bits
