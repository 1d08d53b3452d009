"""Shares the scalar registers' one write port."""

from typing import Any

from amaranth import Module, Signal

from warpsmith_arch.config import Config
from warpsmith_arch.limits import MASK_QUEUE_DEPTH
from warpsmith_arch.ports.operands import WritePortInputs, WritePortOutputs
from warpsmith_hdl.layouts import Block
from warpsmith_hdl.parts import Queue, any_of, named, select


class WritePort(Block):
    """The scalar unit goes first, then the lanes' masks, then the returns.

    `backlog` stops scalar instructions from issuing, which bounds every wait and the queue of masks.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(config, WritePortInputs, WritePortOutputs)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        inputs, outputs = self.inputs, self.outputs
        masks = Queue(m, "masks", inputs.mask_result.shape(), MASK_QUEUE_DEPTH)
        masks.push(inputs.mask_result.write.valid, inputs.mask_result)

        unit_writes = named(m, inputs.unit_write.valid | inputs.unit_writes_exec, "unit_writes")
        waiting = [masks.filled, *(write.valid for write in inputs.returns)]
        taken = [
            named(m, wants & ~any_of([unit_writes, *waiting[:place]]), "taken")
            for place, wants in enumerate(waiting)
        ]
        masks.pop(taken[0])
        backlog = Signal()
        m.d.sync += backlog.eq(unit_writes & any_of(waiting))
        writes = [inputs.unit_write, masks.head.write, *inputs.returns]
        m.d.comb += [
            outputs.write.eq(select([unit_writes, *taken], writes)),
            *(flag.eq(value) for flag, value in zip(outputs.taken, taken[1:], strict=True)),
            outputs.mask_release.valid.eq(taken[0]),
            outputs.mask_release.warp.eq(masks.head.write.warp),
            outputs.mask_release.tag.eq(masks.head.tag),
            outputs.backlog.eq(backlog),
        ]
        return m
