"""What the parts of the scalar unit have in common."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Member

from warpsmith_arch import limits
from warpsmith_arch.isa.scalar_ops import AMOUNT, SIGNED, WIDE, ScalarOperation
from warpsmith_hdl.parts import any_of

STEP = data.StructLayout(
    {"operation": range(len(ScalarOperation)), "variant": limits.VARIANT_BITS, "a": 64, "b": 64}
)


class Part(wiring.Component):
    """Takes an operation and its operands on every cycle, and answers on the next.

    A part's result is zero for the operations of other parts, so that the unit can OR them together.
    """

    def __init__(self, members: dict[str, Member]) -> None:
        super().__init__({"step": In(STEP), **members})
        self.wide, self.signed = self.has(WIDE), self.has(SIGNED)
        self.amount = self.step.variant[: AMOUNT.bit_length()]

    def does(self, *operations: ScalarOperation) -> Value:
        return self.step.operation.matches(*map(int, operations))

    def has(self, flag: int) -> Value:
        return self.step.variant[flag.bit_length() - 1]


def one_of(*choices: tuple[Value, Value | int]) -> Value:
    """The value whose condition holds, or zero. At most one may hold."""
    return any_of(Mux(condition, value, 0) for condition, value in choices)


def kept_if(m: Module, condition: Value, value: Value, name: str) -> Value:
    """The value a cycle later, or zero. The register's reset does the masking, which costs no LUTs."""
    register = Signal(len(value), name=name)
    m.d.sync += register.eq(Mux(condition, value, 0))
    return register
