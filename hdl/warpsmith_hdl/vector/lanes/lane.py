"""One lane: its steps in order, and which of them have a register after them."""

from itertools import accumulate
from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch import limits
from warpsmith_arch.config import Config
from warpsmith_hdl.vector.lanes import multiply_add, normalise, rounding, unpack
from warpsmith_hdl.vector.lanes.control import CONTROL
from warpsmith_hdl.vector.lanes.pipeline import Pipeline
from warpsmith_hdl.vector.lanes.window import WORD

# Each step's name, the least `lane_registers` that puts a register after it, and its logic.
_STEPS = (
    ("modify", 5, [unpack.modify]),
    ("unpack", 3, [unpack.classify, unpack.form_terms, unpack.form_amounts]),
    (
        "multiply",
        7,
        [
            multiply_add.multiply,
            unpack.choose_terms,
            unpack.compare,
            multiply_add.place_addend,
            multiply_add.choose_limit,
        ],
    ),
    ("align", 1, [multiply_add.add_partial_products, multiply_add.rotate_addend, multiply_add.offset_limit]),
    ("add", 6, [multiply_add.add, multiply_add.scale_limit, normalise.bound_search]),
    ("search", 10, [normalise.search, normalise.check_integer]),
    ("pick", 2, [normalise.shift_chunks]),
    ("count", 8, [normalise.count, rounding.decide_condition]),
    ("shift", 4, [normalise.shift_bits, rounding.find_exceptions]),
    ("assemble", 11, [rounding.assemble]),
    ("round", 9, [rounding.round_result]),
)


def step_cycles(config: Config) -> list[int]:
    """When each step happens, in cycles after the operands."""
    return [0, *accumulate(config.lane_registers >= least for _, least, _ in _STEPS[:-1])]


class Lane(wiring.Component):
    """Takes an operation on every cycle, and gives its result `config.lane_registers` cycles later.

    `controls[n]` is that of the operation whose operands came `n` cycles ago.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "controls": In(CONTROL).array(step_cycles(config)[-1] + 1),
                "operands": In(WORD).array(limits.SOURCES),
                "condition_in": In(1),
                "result": Out(WORD),
                "condition_out": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        p = Pipeline(m)
        p.a, p.b, p.c = self.operands
        p.condition = self.condition_in
        for (_, _, parts), cycle in zip(_STEPS, step_cycles(self._config), strict=True):
            p.register(cycle - p.stage)
            for part in parts:
                part(p, self.controls[cycle])
        p.register(self._config.lane_registers - p.stage)
        m.d.comb += [self.result.eq(p.result), self.condition_out.eq(p.condition)]
        p.finish()
        return m
