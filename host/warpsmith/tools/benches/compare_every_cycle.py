"""The cocotb test behind lock-step and the block benches. It runs in the simulator, and imports little.

`warpsmith.tools.comparator` sends it batches of cycles. It drives `inputs`, compares the output ports with
what the model predicted, and answers each batch with None or with the first difference. Values travel
in the form of VPI's vectors: each 32 bits are followed by 32 that mark unknowns, and are zero here.
"""

import ctypes
import os
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge

# From the Verilog standard's vpi_user.h.
_SIZE = 4
_VECTOR = 9
_INERTIAL_DELAY = 2


class _Value(ctypes.Structure):
    _fields_ = (("format", ctypes.c_int), ("vector", ctypes.c_void_p))


class _Port:
    """A port, read through the simulator's VPI as words, where cocotb's handles would spell out each bit."""

    _vpi = ctypes.PyDLL(None)
    _vpi.vpi_handle_by_name.restype = ctypes.c_void_p

    def __init__(self, path: str) -> None:
        self._handle = ctypes.c_void_p(self._vpi.vpi_handle_by_name(path.encode(), None))
        assert self._handle, f"the design has no port {path}"
        self._value = _Value(_VECTOR)
        self._bytes = 8 * -(-self._vpi.vpi_get(_SIZE, self._handle) // 32)
        self._reference = ctypes.byref(self._value)

    def read(self) -> bytes:
        self._vpi.vpi_get_value(self._handle, self._reference)
        return ctypes.string_at(self._value.vector, self._bytes)

    def drive(self, vector: bytes) -> None:
        self._value.vector = ctypes.cast(ctypes.c_char_p(vector), ctypes.c_void_p).value
        self._vpi.vpi_put_value(self._handle, self._reference, None, _INERTIAL_DELAY)


def _rows(packed: bytes, cycles: int) -> list[bytes]:
    size = len(packed) // cycles
    return [packed[start : start + size] for start in range(0, len(packed), size)]


@cocotb.test()
async def compare_every_cycle(dut: Any) -> None:
    host = Connection(int(os.environ["WARPSMITH_CONNECTION"]))
    edge = RisingEdge(dut.clk)
    dut.rst.value = 1
    Clock(dut.clk, int(os.environ["WARPSMITH_CLOCK_PERIOD_NS"]), "ns", impl="gpi").start(start_high=False)
    await edge
    dut.rst.value = 0
    port = cache(lambda name: _Port(f"{dut._path}.{name}"))
    drive, driven = port("inputs").drive, None
    while True:
        try:
            cycles, inputs, predictions = host.recv()
        except EOFError:
            return
        ports = [
            (name, port(name).read, _rows(expected, cycles), _rows(counted, cycles))
            for name, (expected, counted) in predictions.items()
        ]
        for cycle, bits in enumerate(_rows(inputs, cycles)):
            if bits != driven:
                drive(bits)
                driven = bits
            # At the edge the ports still hold the values of the cycle that it ends.
            await edge
            for name, read, expected, counted in ports:
                wrong = int.from_bytes(read(), "little") ^ int.from_bytes(expected[cycle], "little")
                if wrong & int.from_bytes(counted[cycle], "little"):
                    host.send((cycle, name, read()))
                    return
        host.send(None)
