"""A policy as logic: its features, and registers that say which of each two warps goes first."""

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value
from amaranth.lib import data

from warpsmith_arch.config import Config
from warpsmith_arch.policy import Policy
from warpsmith_arch.policy.expression import BINARY, Expression, Operator, combine, constant, read
from warpsmith_arch.policy.features import Feature, Place

# Bit `n` of row `w` says that warp `w` precedes warp `w + 1 + n`. The highest warp needs no row.
Order = list[Value]
# The parts of the ranks of a lower and a higher slot, side by side.
Comparison = tuple[tuple[Expression, Expression], ...]

_AGE = read(Feature.AGE)
_YOUTH = combine(Operator.SUBTRACT, constant(0), _AGE)


def choose(mask: Value, where_set: Value, elsewhere: Value) -> Value:
    return (mask & where_set) | (~mask & elsewhere)


class Ranking:
    """Adds to a module the logic for what the policy reads, and no more. Its results are a cycle old."""

    def __init__(self, m: Module, policy: Policy, config: Config, inputs: data.View) -> None:
        self._m, self._policy, self._inputs, self._warps = m, policy, inputs, config.partition_warps
        self._values: dict[tuple[Expression, int], Value] = {}
        self._orders: dict[Comparison, Order] = {}
        self._launch_order = self._track_launches() if Feature.AGE in policy.features else []
        self.held = Signal(self._warps)
        holds = Cat(self._value(policy.hold, warp).bool() for warp in range(self._warps))
        m.d.sync += self.held.eq(holds & inputs.resident)

    def order(self, last: Signal, after_last: Signal) -> Order:
        """The policy's order on a port, given the slot of its last issuer and the slots above that."""
        usual = self._order_between(Place.BEFORE, Place.BEFORE)
        rows = []
        for warp, row in enumerate(usual):
            is_last, is_after = last[warp].replicate(len(row)), after_last[warp].replicate(len(row))
            cases = {
                (Place.BEFORE, Place.LAST): last[warp + 1 :],
                (Place.BEFORE, Place.AFTER): after_last[warp + 1 :] & ~is_last & ~is_after,
                (Place.LAST, Place.AFTER): is_last,
                (Place.AFTER, Place.AFTER): is_after,
            }
            for places, applies in cases.items():
                if (special := self._order_between(*places)) is not usual:
                    row = choose(applies, special[warp], row)
            rows.append(row)
        return rows

    def _track_launches(self) -> Order:
        event, started = self._inputs.warp_start, Signal(self._warps)
        self._m.d.comb += started.eq(event.valid << event.warp)
        rows = [Signal(self._warps - 1 - warp, name=f"older{warp}") for warp in range(self._warps - 1)]
        for warp, row in enumerate(rows):
            self._m.d.sync += row.eq(Mux(started[warp], 0, row | started[warp + 1 :]))
        return rows

    def _order_between(self, lower: Place, higher: Place) -> Order:
        comparison = _deciding(
            tuple(zip(self._policy.rank_at(lower), self._policy.rank_at(higher), strict=True))
        )
        if comparison not in self._orders:
            rows = [self._compare(comparison, warp) for warp in range(self._warps - 1)]
            self._orders[comparison] = [self._registered(row) for row in rows]
        return self._orders[comparison]

    def _registered(self, row: Value) -> Value:
        if isinstance(row, Const):
            return row
        ranked = Signal(len(row), reset_less=True)
        self._m.d.sync += ranked.eq(row)
        return ranked

    def _compare(self, comparison: Comparison, warp: int) -> Value:
        others = range(warp + 1, self._warps)
        everyone = (1 << len(others)) - 1
        row = Const(everyone, len(others))
        for mine, theirs in reversed(comparison):
            if mine.is_constant and theirs.is_constant:
                row = Const(everyone if mine.low < theirs.low else 0, len(others))
            elif mine == theirs and mine in (_AGE, _YOUTH):
                # Ages never tie, and their order is at hand without counting or comparing.
                row = self._launch_order[warp] if mine == _AGE else ~self._launch_order[warp]
            else:
                own, values = self._value(mine, warp), [self._value(theirs, other) for other in others]
                row = choose(row, Cat(own <= value for value in values), Cat(own < value for value in values))
        return row

    def _value(self, expression: Expression, warp: int) -> Value:
        if expression.is_constant:
            return Const(expression.low)
        if expression.feature == Feature.SLOT:
            return Const(warp)
        if (expression, warp) not in self._values:
            operands = [self._value(operand, warp) for operand in expression.operands]
            if expression.feature is not None:
                value = self._feature(expression.feature, warp)
            else:
                value = (Mux if expression.operator == Operator.SELECT else BINARY[expression.operator])(
                    *operands
                )
            name = (expression.operator if expression.feature is None else expression.feature).name.lower()
            signal = Signal(Shape.cast(range(expression.low, expression.high + 1)), name=f"{name}{warp}")
            self._m.d.comb += signal.eq(value)
            self._values[expression, warp] = signal
        return self._values[expression, warp]

    def _feature(self, feature: Feature, warp: int) -> Value:
        inputs, facts = self._inputs, self._inputs.facts
        if feature == Feature.AGE:
            older = [self._launch_order[other][warp - other - 1] for other in range(warp)]
            older += [0, ~self._launch_order[warp]] if warp < self._warps - 1 else [0]
            return _count(Cat(older) & inputs.resident)
        if feature == Feature.BARRIER_ARRIVALS:
            return _count(Cat(other.group == facts[warp].group for other in facts) & inputs.at_barrier)
        return facts[warp][feature.name.lower()]


def _deciding(comparison: Comparison) -> Comparison:
    """Leaves out what cannot matter, so that comparisons with the same outcome share their registers."""
    parts = []
    for mine, theirs in comparison:
        if not (mine.is_constant and theirs.is_constant):
            parts.append((mine, theirs))
        elif mine != theirs:
            # A tie goes to the lower slot, so a last part that it always wins adds nothing.
            return tuple(parts) if mine.low < theirs.low else (*parts, (constant(1), constant(0)))
    return tuple(parts)


def _count(bits: Value) -> Value:
    half = len(bits) // 2
    return _count(bits[:half]) + _count(bits[half:]) if half else bits
