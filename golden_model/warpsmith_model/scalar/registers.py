"""Each warp's scalar registers, VCC and EXEC among them."""

from typing import Annotated

from warpsmith_arch.config import Config
from warpsmith_arch.isa.operands import Code
from warpsmith_arch.limits import MAX_WARPS
from warpsmith_arch.ports.common import ScalarWrite
from warpsmith_arch.ports.scalar import ExecWrite
from warpsmith_arch.record import Record, Words
from warpsmith_model.floats import widen
from warpsmith_model.jit import jit


class ScalarRegisters(Record):
    values: Annotated[Words, MAX_WARPS, Code.EXEC_HI + 1]


@jit
def write(registers: ScalarRegisters, result: ScalarWrite, exec_write: ExecWrite) -> None:
    if result.valid:
        for half in range(2):
            if result.mask >> half & 1:
                registers.values[result.warp, 2 * result.pair + half] = result.values[half]
    if exec_write.valid:
        registers.values[exec_write.warp, Code.EXEC_LO.value] = exec_write.value & 0xFFFF_FFFF
        registers.values[exec_write.warp, Code.EXEC_HI.value] = exec_write.value >> 32 & 0xFFFF_FFFF


@jit
def read_mask(registers: ScalarRegisters, warp: int, low_code: int, config: Config) -> int:
    high = widen(registers.values[warp, low_code + 1]) * (config.warp_size > 32)
    return widen(registers.values[warp, low_code]) | high << 32
