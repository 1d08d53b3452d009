"""The cocotb test behind lock-step and the block benches. It runs in the simulator, and imports little.

`warpsmith.tools.comparator` sends it batches of cycles. It drives `inputs`, compares the output ports with
what the model predicted, and answers each batch with None or with the first difference.
"""

import os
from multiprocessing.connection import Connection
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.handle import _GPISetAction
from cocotb.triggers import RisingEdge

_DEPOSIT = _GPISetAction.DEPOSIT.value


def _rows(packed: bytes, cycles: int) -> list[int]:
    size = len(packed) // cycles
    return [int.from_bytes(packed[start : start + size], "little") for start in range(0, len(packed), size)]


@cocotb.test()
async def compare_every_cycle(dut: Any) -> None:
    host = Connection(int(os.environ["WARPSMITH_CONNECTION"]))
    edge = RisingEdge(dut.clk)
    dut.rst.value = 1
    Clock(dut.clk, int(os.environ["WARPSMITH_CLOCK_PERIOD_NS"]), "ns", impl="gpi").start(start_high=False)
    await edge
    dut.rst.value = 0
    # The handles' own methods skip the conversion to and from `LogicArray`, which would double the time.
    drive, input_format, driven = dut.inputs._handle.set_signal_val_binstr, f"0{len(dut.inputs)}b", None
    while True:
        try:
            cycles, inputs, predictions = host.recv()
        except EOFError:
            return
        ports = [
            (name, dut[name]._handle.get_signal_val_binstr, _rows(expected, cycles), _rows(counted, cycles))
            for name, (expected, counted) in predictions.items()
        ]
        for cycle, bits in enumerate(_rows(inputs, cycles)):
            if bits != driven:
                drive(_DEPOSIT, format(bits, input_format))
                driven = bits
            # At the edge the ports still hold the values of the cycle that it ends.
            await edge
            for name, read, expected, counted in ports:
                if (int(read(), 2) ^ expected[cycle]) & counted[cycle]:
                    host.send((cycle, name, int(read(), 2)))
                    return
        host.send(None)
