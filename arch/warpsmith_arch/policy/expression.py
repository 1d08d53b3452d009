"""Whole-number expressions over a warp's features: the form in which the model and the RTL get a policy."""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from warpsmith_arch.errors import Error
from warpsmith_arch.policy.features import Feature, highest_value

MAX_VALUE_BITS = 31
MAX_TERMS = 1024


class PolicyError(Error):
    """A policy cannot be loaded, or cannot become hardware."""


class Operator(IntEnum):
    CONSTANT = 0
    FEATURE = 1
    ADD = 2
    SUBTRACT = 3
    MULTIPLY = 4
    AND = 5
    OR = 6
    XOR = 7
    SHIFT_RIGHT = 8
    LESS = 9
    EQUAL = 10
    # Operand 1 if operand 0 is not zero, else operand 2.
    SELECT = 11


# These mean the same on Python's integers and on Amaranth's values, neither of which overflows.
BINARY: dict[Operator, Callable[[Any, Any], Any]] = {
    Operator.ADD: operator.add,
    Operator.SUBTRACT: operator.sub,
    Operator.MULTIPLY: operator.mul,
    Operator.AND: operator.and_,
    Operator.OR: operator.or_,
    Operator.XOR: operator.xor,
    Operator.SHIFT_RIGHT: operator.rshift,
    Operator.LESS: operator.lt,
    Operator.EQUAL: operator.eq,
}


@dataclass(frozen=True)
class Expression:
    """Its value lies from `low` to `high`, both included."""

    operator: Operator
    low: int
    high: int
    operands: tuple["Expression", ...] = ()
    feature: Feature | None = None
    terms: int = 1

    def __post_init__(self) -> None:
        if max(-self.low, self.high).bit_length() > MAX_VALUE_BITS:
            raise PolicyError(
                f"a value may need more than {MAX_VALUE_BITS} bits; "
                "to rank by several things, return a tuple in place of a weighted sum"
            )
        if self.terms > MAX_TERMS:
            raise PolicyError(f"an expression has more than {MAX_TERMS} terms; write a shorter one")

    @property
    def is_constant(self) -> bool:
        return self.operator == Operator.CONSTANT

    @property
    def span_bits(self) -> int:
        """Bits in `value - low`."""
        return (self.high - self.low).bit_length()

    def given(self, known: Mapping[Feature, int]) -> "Expression":
        """The simpler expression that remains when some features are known."""
        if self.feature is not None and self.feature in known:
            return constant(known[self.feature])
        if not self.operands:
            return self
        return combine(self.operator, *(operand.given(known) for operand in self.operands))


def constant(value: int) -> Expression:
    return Expression(Operator.CONSTANT, int(value), int(value))


def read(feature: Feature) -> Expression:
    return Expression(Operator.FEATURE, 0, highest_value(feature), feature=feature)


def combine(how: Operator, *operands: Expression) -> Expression:
    if how == Operator.SELECT:
        condition, chosen, otherwise = operands
        if condition.is_constant or chosen == otherwise:
            return chosen if condition.low else otherwise
        low, high = min(chosen.low, otherwise.low), max(chosen.high, otherwise.high)
    else:
        low, high = _bounds(how, *operands)
    if low == high:
        return constant(low)
    return Expression(how, low, high, operands, terms=1 + sum(operand.terms for operand in operands))


def _bounds(how: Operator, left: Expression, right: Expression) -> tuple[int, int]:
    if not (left.is_constant and right.is_constant):
        if how == Operator.EQUAL:
            return 0, int(left.low <= right.high and right.low <= left.high)
        if how == Operator.AND and (limits := [side.high for side in (left, right) if side.low >= 0]):
            return 0, min(limits)
        if how in (Operator.AND, Operator.OR, Operator.XOR):
            top = 1 << max(-left.low, left.high, -right.low, right.high).bit_length()
            return (-top if min(left.low, right.low) < 0 else 0), top - 1
    # The other operators are monotonic in each operand.
    corners = [int(BINARY[how](a, b)) for a in (left.low, left.high) for b in (right.low, right.high)]
    return min(corners), max(corners)


def in_order(roots: Iterable[Expression]) -> list[Expression]:
    """Each distinct part of the expressions, after its operands."""
    parts: dict[Expression, None] = {}

    def visit(expression: Expression) -> None:
        if expression not in parts:
            for operand in expression.operands:
                visit(operand)
            parts[expression] = None

    for root in roots:
        visit(root)
    return list(parts)


def features_read(roots: Iterable[Expression]) -> frozenset[Feature]:
    return frozenset(part.feature for part in in_order(roots) if part.feature is not None)
