"""Makes Amaranth emit less, which more than halves the time of every tool after it.

It reaches into Amaranth's netlist builder, which is why the dependency is held to one minor version.
"""

import gc
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from amaranth.hdl import _ir, _nir

_UNSIGNED_COMPARISONS = {"u<": operator.lt, "u<=": operator.le, "u>": operator.gt, "u>=": operator.ge}


class _Emitter(_ir.NetlistEmitter):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._operators: dict[Any, Any] = {}

    def emit_operator(self, module: int, name: str, *inputs: Any, src_loc: Any) -> Any:
        """Amaranth builds an expression again wherever Python does; here equal ones share a cell."""
        if compare := _UNSIGNED_COMPARISONS.get(name):
            (a_least, a_most), (b_least, b_most) = map(_bounds, inputs)
            if (always := compare(a_least, b_most)) == compare(a_most, b_least):
                return _nir.Value.from_const(always, 1)
        key = module, name, inputs
        if key not in self._operators:
            self._operators[key] = super().emit_operator(module, name, *inputs, src_loc=src_loc)
        return self._operators[key]


class _EmitterWithoutFields(_Emitter):
    def emit_signal_fields(self) -> None:
        for signal in self.design.signal_lca:
            whole = _nir.SignalField(self.emit_signal(signal), signed=signal.shape().signed)
            self.netlist.signal_fields[signal] = {(): whole}


def _bounds(value: Any) -> tuple[int, int]:
    least = sum(net.const << bit for bit, net in enumerate(value) if net.is_const)
    return least, least + sum(1 << bit for bit, net in enumerate(value) if not net.is_const)


@contextmanager
def lean_netlists(*, field_names: bool) -> Iterator[None]:
    """`field_names` keeps a named wire for each field of a struct, which only a waveform's reader needs."""
    # Elaboration makes millions of objects and frees few, so collecting garbage meanwhile is wasted.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with patch.object(_ir, "NetlistEmitter", _Emitter if field_names else _EmitterWithoutFields):
            yield
    finally:
        if was_collecting:
            gc.enable()
