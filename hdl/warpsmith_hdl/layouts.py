"""The records of `warpsmith_arch` as Amaranth layouts, and the base of every block."""

from amaranth import unsigned
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.record import Field, Record, fields


def layout(declaration: type[Record], config: Config) -> data.StructLayout:
    """Enums become plain unsigned numbers, which compare with the enum's members."""
    return data.StructLayout({name: _shape(field, config) for name, field in fields(declaration).items()})


def _shape(field: Field, config: Config) -> object:
    shape = layout(field.item, config) if issubclass(field.item, Record) else unsigned(field.width(config))
    for length in reversed(field.lengths(config)):
        shape = data.ArrayLayout(shape, length)
    return shape


class Block(wiring.Component):
    """A block with one `inputs` and one `outputs` port, which its model stage has as fields."""

    def __init__(self, config: Config, inputs: type[Record], outputs: type[Record]) -> None:
        self.config = config
        self.declarations = inputs, outputs
        super().__init__({"inputs": In(layout(inputs, config)), "outputs": Out(layout(outputs, config))})
