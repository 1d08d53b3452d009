"""An Amaranth component as one self-contained Verilog file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import amaranth
from amaranth.back.verilog import _convert_rtlil_text
from amaranth.lib import wiring

from warpsmith.tools.lean_netlist import lean_netlists
from warpsmith.tools.products import cached_product
from warpsmith.tools.tidy import tidy
from warpsmith_arch.cache import content_key
from warpsmith_hdl.shared_module import ModuleLibrary, flat_ports


@dataclass(frozen=True)
class Design:
    top: str
    verilog: str
    inputs: Sequence[str]
    outputs: Sequence[str]


def convert(component: wiring.Component, name: str = "top", *, field_names: bool = False) -> Design:
    """The top module has the component's ports, nested names joined by `__`, and `clk` and `rst`.

    `field_names` adds a named wire for each field of a struct, and changes no logic.
    """
    with lean_netlists(field_names=field_names):
        library = ModuleLibrary(component, name)
    verilog = tidy("\n".join(map(_to_verilog, library.rtlil.values())))
    flows = {port: flow for port, (value, flow) in flat_ports(component).items() if len(value)}
    inputs = ["clk", "rst", *(port for port, flow in flows.items() if flow == wiring.In)]
    outputs = [port for port, flow in flows.items() if flow == wiring.Out]
    return Design(name, verilog, inputs, outputs)


def _to_verilog(rtlil: str) -> str:
    folder = cached_product("verilog", content_key(amaranth.__version__, rtlil), partial(_write, rtlil))
    return (folder / "module.v").read_text("utf-8")


def _write(rtlil: str, folder: Path) -> None:
    (folder / "module.v").write_text(_convert_rtlil_text(rtlil, strip_internal_attrs=True), "utf-8")
