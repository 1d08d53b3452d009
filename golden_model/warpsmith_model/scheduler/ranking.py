"""A policy as a program, which is data: one compiled model serves all policies."""

from typing import Annotated

from warpsmith_arch.config import Config
from warpsmith_arch.limits import MAX_WARPS
from warpsmith_arch.policy import Policy
from warpsmith_arch.policy.definition import MAX_RANK_BITS
from warpsmith_arch.policy.expression import MAX_TERMS, Operator, in_order
from warpsmith_arch.policy.features import FACTS, LIVE, Feature, Place
from warpsmith_arch.ports.picker import PickerInputs
from warpsmith_arch.record import Ints, Many, Record
from warpsmith_model.jit import jit
from warpsmith_model.primitives import bit

# A key is a rank with the warp's number below it, so the lowest key names the winner.
WARP_BITS = (MAX_WARPS - 1).bit_length()
_PLACES = len(Place)


class Step(Record):
    operator: Operator
    # The numbers of earlier steps; or first a constant, or a feature.
    operands: Annotated[Ints, 3]


class RankPart(Record):
    step: int
    low: int
    bits: int


class Program(Record):
    step_count: int
    part_count: int
    hold_step: int
    reads: Annotated[Ints, len(Feature)]
    reads_facts: bool
    reads_place: bool
    parts: Annotated[Many[RankPart], MAX_RANK_BITS]
    steps: Annotated[Many[Step], MAX_TERMS]


class Ranking(Record):
    """A warp is ranked again only when a feature that the policy reads has changed."""

    held: int
    keys: Annotated[Ints, _PLACES, MAX_WARPS]
    # For each warp, the set of those launched before it.
    older: Annotated[Ints, MAX_WARPS]
    features: Annotated[Ints, MAX_WARPS, len(Feature)]
    # The warps whose keys match their features, and what those features were worked out from.
    ranked: int
    resident: int
    at_barrier: int
    values: Annotated[Ints, MAX_TERMS]


def prepare(policy: Policy, config: Config) -> Program:
    program = Program.new()
    parts = [part for part in policy.rank if not part.is_constant]
    numbers = {expression: number for number, expression in enumerate(in_order([*parts, policy.hold]))}
    for expression, number in numbers.items():
        leaf = expression.low if expression.feature is None else expression.feature
        operands = [numbers[operand] for operand in expression.operands] or [leaf]
        program.steps[number].operator = expression.operator
        program.steps[number].operands[: len(operands)] = operands
    for number, part in enumerate(parts):
        entry = program.parts[number]
        entry.step, entry.low, entry.bits = numbers[part], part.low, part.span_bits
    program.step_count, program.part_count, program.hold_step = len(numbers), len(parts), numbers[policy.hold]
    for feature in policy.features:
        program.reads[feature] = True
    program.reads[Feature.GROUP] |= Feature.BARRIER_ARRIVALS in policy.features
    program.reads_facts = bool(policy.features & {*FACTS, Feature.BARRIER_ARRIVALS})
    program.reads_place = bool(policy.features & LIVE)
    return program


@jit
def tick_ranking(ranking: Ranking, inputs: PickerInputs, program: Program, config: Config) -> None:
    warps = config.partition_warps
    if program.reads_facts:
        _note_facts(ranking, inputs, program, warps)
    if inputs.resident != ranking.resident:
        _note_residents(ranking, inputs.resident, program, warps)
    if inputs.resident & ~ranking.ranked:
        for warp in range(warps):
            if (inputs.resident & ~ranking.ranked) >> warp & 1:
                _rank(ranking, program, warp)
        ranking.ranked |= inputs.resident
    if inputs.warp_start.valid:
        started = bit(inputs.warp_start.warp)
        for warp in range(warps):
            ranking.older[warp] &= ~started
        ranking.older[inputs.warp_start.warp] = ~started


@jit
def _note(ranking: Ranking, program: Program, warp: int, feature: int, value: int) -> None:
    if program.reads[feature] and ranking.features[warp, feature] != value:
        ranking.features[warp, feature] = value
        ranking.ranked &= ~bit(warp)


@jit
def _note_facts(ranking: Ranking, inputs: PickerInputs, program: Program, warps: int) -> None:
    regrouped = False
    for warp in range(warps):
        facts = inputs.facts[warp]
        regrouped |= facts.group != ranking.features[warp, Feature.GROUP.value]
        _note(ranking, program, warp, Feature.NEXT_PIPE.value, facts.next_pipe)
        _note(ranking, program, warp, Feature.OUTSTANDING_LOADS.value, facts.outstanding_loads)
        _note(ranking, program, warp, Feature.PRIORITY.value, facts.priority)
        _note(ranking, program, warp, Feature.GROUP.value, facts.group)
    if program.reads[Feature.BARRIER_ARRIVALS.value] and (
        regrouped or inputs.at_barrier != ranking.at_barrier
    ):
        ranking.at_barrier = inputs.at_barrier
        for warp in range(warps):
            arrivals = 0
            for other in range(warps):
                if inputs.facts[other].group == inputs.facts[warp].group:
                    arrivals += inputs.at_barrier >> other & 1
            _note(ranking, program, warp, Feature.BARRIER_ARRIVALS.value, arrivals)


@jit
def _note_residents(ranking: Ranking, resident: int, program: Program, warps: int) -> None:
    ranking.resident = resident
    ranking.ranked &= resident
    ranking.held &= resident
    for warp in range(warps):
        age = 0
        for other in range(warps):
            age += (ranking.older[warp] & resident) >> other & 1
        _note(ranking, program, warp, Feature.AGE.value, age)


@jit
def _rank(ranking: Ranking, program: Program, warp: int) -> None:
    key = 0
    ranking.features[warp, Feature.SLOT.value] = warp
    for place in range(_PLACES):
        if place == 0 or program.reads_place:
            ranking.features[warp, Feature.IS_LAST.value] = place == Place.LAST
            ranking.features[warp, Feature.FOLLOWS_LAST.value] = place == Place.AFTER
            for number in range(program.step_count):
                ranking.values[number] = _evaluate(ranking, program.steps[number], warp)
            key = 0
            for number in range(program.part_count):
                part = program.parts[number]
                key = key << part.bits | ranking.values[part.step] - part.low
        ranking.keys[place, warp] = key << WARP_BITS | warp
    ranking.held &= ~bit(warp)
    if ranking.values[program.hold_step]:
        ranking.held |= bit(warp)


@jit
def _evaluate(ranking: Ranking, step: Step, warp: int) -> int:
    operator = step.operator
    if operator == Operator.CONSTANT:
        return step.operands[0]
    if operator == Operator.FEATURE:
        return ranking.features[warp, step.operands[0]]
    a, b = ranking.values[step.operands[0]], ranking.values[step.operands[1]]
    if operator == Operator.SELECT:
        return b if a else ranking.values[step.operands[2]]
    if operator == Operator.ADD:
        return a + b
    if operator == Operator.SUBTRACT:
        return a - b
    if operator == Operator.MULTIPLY:
        return a * b
    if operator == Operator.AND:
        return a & b
    if operator == Operator.OR:
        return a | b
    if operator == Operator.XOR:
        return a ^ b
    if operator == Operator.SHIFT_RIGHT:
        return a >> b
    if operator == Operator.LESS:
        return 1 if a < b else 0
    return 1 if a == b else 0
