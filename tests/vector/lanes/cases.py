"""Streams of passes for the lanes, one record a cycle, with the results that the references expect."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tests.vector.lanes import operands, reference
from warpsmith_arch.config import Config
from warpsmith_arch.isa.opcode import Trait, Type
from warpsmith_arch.isa.vector_ops import FEEDS, VECTOR_OPCODES, Source
from warpsmith_arch.ports.lanes import LaneInputs, LaneOutputs
from warpsmith_model.jit import entry
from warpsmith_model.vector.lanes import Lanes, execute

LANES = Config().lanes
BEATS = 2
# To the lanes, a swap is two plain moves.
OPCODES = {opcode.name: opcode for opcode in VECTOR_OPCODES if Trait.SWAPS not in opcode.traits}
MILLION = 1_000_000


@entry
def _execute_all(state, inputs, outputs, config):
    for cycle in range(len(inputs)):
        execute(state[0], inputs[cycle], outputs[cycle], config[0])


def run_model(inputs, config=None):
    outputs = LaneOutputs.array(len(inputs))
    _execute_all(Lanes.array(1), inputs, outputs, np.array([(config or Config()).record()]))
    return outputs


def one_pass(operation, sources, mode, variant=0, flags=0):
    """Arranges `sources`, three rows of threads, into beats of operands as the sequencer does."""
    inputs = LaneInputs.array(sources.shape[1] // LANES)
    control = inputs["control"]
    control["valid"], control["operation"], control["variant"] = True, operation, variant
    control["odd_beat"] = np.arange(len(inputs)) % 2
    control["clamp"], control["scale"], control["denormals"] = mode.clamp, mode.scale, mode.denormals
    inputs["conditions"] = flags
    for position, feed in enumerate(FEEDS[operation]):
        if isinstance(feed, Source):
            inputs["operands"][:, position, :LANES] = sources[feed.index].reshape(-1, LANES)
            control["negate"] |= (mode.negate >> feed.index & 1) << position
            control["absolute"] |= (mode.absolute >> feed.index & 1) << position
        else:
            inputs["operands"][:, position, :LANES] = feed.value
    return inputs


@dataclass
class Instruction:
    """One instruction of a warp of two beats."""

    name: str
    mode: reference.Mode
    low: np.ndarray
    high: np.ndarray
    flags: np.ndarray

    def passes(self):
        opcode = OPCODES[self.name]
        wide = np.array([[kind in (Type.B64, Type.I64)] for kind in (*opcode.sources, None, None)[:3]])
        first, second = self.low, np.where(wide, self.high, self.low)
        if Trait.WHOLE_SOURCE in opcode.traits:
            first = second = np.array([self.low[0], self.low[1], self.high[1]])
        flags = self.flags.reshape(BEATS, LANES) @ (1 << np.arange(LANES))
        return [
            one_pass(operation, sources, self.mode, opcode.variant, flags)
            for operation, sources in ((opcode.operation, first), (opcode.second_operation, second))
            if operation is not None
        ]

    def sources(self, thread):
        for n, kind in enumerate(OPCODES[self.name].sources):
            high = int(self.high[n, thread]) if kind in (Type.B64, Type.I64) else 0
            yield int(self.flags[thread]) if kind is Type.MASK else high << 32 | int(self.low[n, thread])


def random_instructions(rng, name, count):
    opcode, threads = OPCODES[name], BEATS * LANES
    low, high = (operands.integers(rng, count * threads) for _ in range(2))
    takes_modifiers = sum(1 << n for n, kind in enumerate(opcode.sources) if kind is Type.F32)
    if takes_modifiers:
        sums = FEEDS[opcode.operation][2] == Source(1)
        low = operands.floats(rng, count * threads, product=not sums)[[0, 2, 1] if sums else [0, 1, 2]]
        corners = rng.choice(operands.FLOAT_CORNERS, low.shape)
        low = np.where(rng.random(count * threads) < 0.25, corners, low)
    for n in range(count):
        negate, absolute, scale, denormals = (int(bits) for bits in rng.integers(0, [8, 8, 4, 4]))
        mode = reference.Mode(
            negate & takes_modifiers, absolute & takes_modifiers, n % 4 == 0, scale, denormals
        )
        mine = slice(n * threads, (n + 1) * threads)
        flags = rng.integers(0, 2, threads)
        yield Instruction(name, mode if n % 3 else reference.Mode(), low[:, mine], high[:, mine], flags)


@cache
def mpfr_cases(name):
    """Every combination of the corner values, and a million random operands: the passes and their results."""
    rng = np.random.default_rng(len(name) + OPCODES[name].number)
    arity = len(OPCODES[name].sources)
    random = operands.floats(rng, MILLION, product=name != "v_add_f32")
    corners = operands.corner_triples()
    if arity == 2:
        corners = corners[:, :: len(operands.FLOAT_CORNERS)]
    sources = np.hstack([corners, random[[0, 2, 1]] if name == "v_add_f32" else random])
    function = {"v_fma_f32": "fma", "v_add_f32": "add", "v_mul_f32": "mul"}[name]
    rounded = map(getattr(reference.SINGLE, function), *sources[:arity].view(np.float32).tolist())
    numbers = np.fromiter(rounded, np.float32, sources.shape[1])
    expected = np.where(np.isnan(numbers), np.uint32(reference.INVALID), numbers.view(np.uint32))
    for source in sources[:arity][::-1]:
        expected = np.where(np.isnan(source.view(np.float32)), source | reference.QUIET, expected)
    return one_pass(OPCODES[name].operation, sources, reference.Mode()), expected.reshape(-1, LANES)
