"""An Amaranth component as one self-contained Verilog file."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import amaranth
from amaranth.back import verilog
from amaranth.lib import wiring

from warpsmith.tools.products import cached_product
from warpsmith_arch.cache import content_key
from warpsmith_hdl.shared_module import ModuleLibrary, flat_ports


@dataclass(frozen=True)
class Design:
    top: str
    verilog: str
    ports: tuple[str, ...]


def convert(component: wiring.Component, name: str = "top") -> Design:
    """The top module has the component's ports, nested names joined by `__`, and `clk` and `rst`."""
    modules = ModuleLibrary(component, name).rtlil.values()
    ports = [port for port, (value, _) in flat_ports(component).items() if len(value)]
    return Design(name, "\n".join(map(_to_verilog, modules)), ("clk", "rst", *ports))


def _to_verilog(rtlil: str) -> str:
    folder = cached_product("verilog", content_key(amaranth.__version__, rtlil), partial(_write, rtlil))
    return (folder / "module.v").read_text("utf-8")


def _write(rtlil: str, folder: Path) -> None:
    (folder / "module.v").write_text(verilog._convert_rtlil_text(rtlil, strip_internal_attrs=True), "utf-8")
