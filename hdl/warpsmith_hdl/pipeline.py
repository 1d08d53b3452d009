"""Named values that move through a pipeline together."""

from collections.abc import Callable, Container
from functools import partial
from typing import Any

from amaranth import Module, Signal, Value


class Pipeline:
    """`p.name = value` defines a value in the current stage, and `register()` begins the next stage.

    Reading `p.name` in a later stage adds the registers in between. They move when `advance` is set, and only
    those named in `reset` are reset. A signal is called after its value and its stage. Call `finish` last.
    """

    def __init__(self, m: Module, advance: Value | int = 1, reset: Container[str] = ()) -> None:
        vars(self).update(m=m, stage=0, advance=advance, _reset=reset, _values={}, _moves=[])

    def register(self, count: int = 1) -> None:
        vars(self)["stage"] += count

    def declare(self, **shapes: Any) -> None:
        """Values that the caller will drive, and that are otherwise zero."""
        for name, shape in shapes.items():
            self._values[name] = self.stage, Signal(shape, name=f"{name}_{self.stage}")

    def define_next(self, **registers: Any) -> None:
        """Values of the next stage that are in registers of their own, such as a memory's."""
        self._values.update({name: (self.stage + 1, value) for name, value in registers.items()})

    def finish(self) -> None:
        with self.m.If(self.advance):
            self.m.d.sync += self._moves

    def __setattr__(self, name: str, value: Any) -> None:
        def defined(item: Any) -> Any:
            signal = Signal(item.shape(), name=f"{name}_{self.stage}")
            self.m.d.comb += signal.eq(item)
            return signal

        self._values[name] = self.stage, _each(defined, value)

    def __getattr__(self, name: str) -> Any:
        defined, value = self._values[name]
        for stage in range(defined + 1, self.stage + 1):
            value = _each(partial(self._delayed, name, stage), value)
        self._values[name] = self.stage, value
        return value

    def _delayed(self, name: str, stage: int, signal: Any) -> Any:
        later = Signal(signal.shape(), name=f"{name}_{stage}", reset_less=name not in self._reset)
        self._moves.append(later.eq(signal))
        return later


def _each(function: Callable[[Any], Any], value: Any) -> Any:
    return list(map(function, value)) if isinstance(value, list) else function(value)
