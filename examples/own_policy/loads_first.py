"""A policy of your own: `warpsmith run spmv --policy loads_first.py`."""

from warpsmith_arch.isa.opcode import Pipe


def rank(warp):
    # Memory instructions go first, so that their latency starts early; otherwise greedy, then oldest.
    return warp.next_pipe != Pipe.MEMORY, not warp.is_last, warp.age


def hold(warp):
    # Only the twelve oldest warps use memory, which leaves each of them more of the L1.
    return warp.age >= 12 and warp.next_pipe == Pipe.MEMORY
