"""The simulated memory behind the bus."""

import numpy as np
import pytest

from warpsmith_arch.config import Config
from warpsmith_arch.ports.memory import BLOCK_BYTES, BusRequest
from warpsmith_model.memory.bus_memory import CAPACITY, BusMemory, tick


def serve(memory, requests, **settings):
    """A request is an address, and for a write also its byte enables. Gives the cycles of what happened."""
    bus, request, config = BusMemory.new(), BusRequest.new(), Config(**settings).record()
    taken, replies, acknowledgements, cycle = [], {}, [], 0
    request.write.block[:] = 0xFFFF_FFFF
    while len(replies) + len(acknowledgements) < len(requests):
        request.valid = len(taken) < len(requests)
        if request.valid:
            request.address, *enables = requests[len(taken)]
            request.write.valid, request.write.byte_enables = bool(enables), sum(enables)
            taken += [cycle] * bool(bus.outputs.ready)
        if bus.outputs.reply.valid:
            replies[cycle] = bus.outputs.reply.block.tobytes()
        acknowledgements += [cycle] * bool(bus.outputs.write_done)
        tick(bus, request, memory, config)
        cycle += 1
    return taken, replies, acknowledgements


@pytest.mark.parametrize(("latency", "bytes_per_cycle"), [(2, 32), (100, 16), (7, 1)])
def test_latency_and_bandwidth(latency, bytes_per_cycle):
    memory = np.arange(256, dtype=np.uint8)
    reads = [(address,) for address in range(0, 256, BLOCK_BYTES)]
    taken, replies, _ = serve(memory, reads, memory_latency=latency, memory_bytes_per_cycle=bytes_per_cycle)
    assert set(np.diff(taken)) == {BLOCK_BYTES // bytes_per_cycle}
    assert list(replies) == [cycle + latency for cycle in taken]
    assert b"".join(replies.values()) == memory.tobytes()


def test_only_enabled_bytes_inside_the_memory_are_written():
    memory = np.zeros(40, np.uint8)
    _, replies, _ = serve(memory, [(0, 0b101), (32, 0xFFFF_FF80), (32,), (1 << 31,)])
    assert np.flatnonzero(memory).tolist() == [0, 2, 39]
    assert list(replies.values()) == [bytes(7) + b"\xff" + bytes(24), bytes(32)]


def test_jitter_lets_a_read_pass_a_write():
    requests = [request for block in range(40) for request in ((32 * block, 1), (32 * block,))]
    settings = {"memory_jitter": 30, "memory_stall_percent": 50}
    runs = [serve(np.zeros(2048, np.uint8), requests, memory_seed=seed, **settings) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert {reply[0] for reply in runs[0][1].values()} == {0, 255}
    assert max(np.diff(runs[0][0])) > 3


def test_a_full_channel_refuses_requests():
    taken, _, _ = serve(np.zeros(32, np.uint8), [(0,)] * (CAPACITY + 1), memory_latency=1000)
    assert taken[-2] < 1000 <= taken[-1]
