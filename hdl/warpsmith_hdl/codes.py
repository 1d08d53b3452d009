"""What the 9-bit code of a source says."""

from amaranth import Cat, Const, Mux, Value

from warpsmith_arch.isa.operands import Code


def is_vector(code: Value) -> Value:
    return code[8]


def is_scalar(code: Value) -> Value:
    """A scalar register, VCC, M0 or EXEC."""
    return (code[7:] == 0) & (code[:7] != Code.NULL)


def pair_of(code: Value) -> Value:
    return code[1:7]


def halves_of(code: Value, wide: Value | int = 0) -> Value:
    """Which registers of its pair a scalar code names."""
    return Mux(wide, Const(3, 2), Cat(~code[0], code[0]))
