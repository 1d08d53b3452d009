"""The data of LDS and of the L1, and the one crossbar that reads, writes and permutes all cross.

A pass takes BANK_STAGES cycles and never stalls. It reads as it enters, and writes LDS as it leaves.
"""

from typing import Annotated

import numpy as np

from warpsmith_arch import limits
from warpsmith_arch.isa.memory_ops import HIGH_HALF, LOW_HALF, SIGNED, SIZE_MASK, Size
from warpsmith_arch.ports.memory_stages import BANK_STAGES, BANKS, Action, Target
from warpsmith_arch.record import Ints, Record, Words
from warpsmith_model.jit import jit
from warpsmith_model.memory.atomics import Atomics, new_value
from warpsmith_model.memory.records import WORD_MASK, Pass, wide
from warpsmith_model.primitives import lowest


class Banks(Record):
    stages: Annotated[Ints, BANK_STAGES]
    # Writes of LDS in those stages. A read of LDS waits for them.
    lds_writes: int
    atomics: Atomics
    crossed: Annotated[Words, BANKS]
    lds: Annotated[Words, limits.MAX_LDS_BYTES // 4]
    l1: Annotated[Words, limits.MAX_L1_BYTES // 4]


@jit
def enter(banks: Banks, cut: Pass) -> None:
    if cut.action == Action.READ or cut.action == Action.ATOMIC_READ:
        if cut.cached:
            for lane in range(BANKS):
                cut.values[lane] = banks.l1[cut.row * BANKS + (wide(cut.places[lane]) >> 2)]
        else:
            for lane in range(BANKS):
                cut.values[lane] = banks.lds[wide(cut.places[lane]) >> 2]
    elif cut.action == Action.ATOMIC_WRITE:
        cut.values[lowest(cut.mask)] = new_value(banks.atomics)
        banks.atomics.ready = False
    if cut.delivery.target == Target.LDS:
        banks.lds_writes += 1


@jit
def leave(banks: Banks, cut: Pass) -> None:
    action, atomics = cut.action, banks.atomics
    if action == Action.READ:
        if cut.delivery.form != Size.B32:
            _extend(cut)
    elif action == Action.WRITE or action == Action.ATOMIC_WRITE:
        _write(banks, cut)
    elif action == Action.GATHER or action == Action.SCATTER:
        _permute(banks, cut)
    elif action == Action.OPERAND:
        atomics.function, atomics.earlier = cut.function, atomics.operand
        atomics.operand = cut.values[lowest(cut.mask)]
    elif action == Action.ATOMIC_READ:
        atomics.old, atomics.ready = cut.values[lowest(cut.mask)], True


@jit
def merge(old: np.uint32, new: np.uint32, byte_enables: int) -> int:
    """`old`, with the bytes of `new` that the low four bits of `byte_enables` name."""
    bits = 0
    for byte in range(4):
        bits |= (byte_enables >> byte & 1) * 0xFF << 8 * byte
    return wide(old) & ~bits | wide(new) & bits


@jit
def _extend(cut: Pass) -> None:
    """A d16 load has its value in both halves, of which one is written."""
    form = cut.delivery.form
    bits = 8 << (form & SIZE_MASK)
    for lane in range(BANKS):
        value = wide(cut.values[lane]) >> 8 * (wide(cut.places[lane]) & 3) & (1 << bits) - 1
        if form & SIGNED and value >> bits - 1:
            value -= 1 << bits
        if form & (LOW_HALF | HIGH_HALF):
            value = (value & 0xFFFF) * 0x1_0001
        cut.values[lane] = value & WORD_MASK


@jit
def _write(banks: Banks, cut: Pass) -> None:
    """A narrow value is repeated over its dword. A bank that is not written shows zero."""
    form = cut.delivery.form
    byte_count = 1 << (form & SIZE_MASK)
    largest = (1 << 8 * byte_count) - 1
    repeat = 1 if byte_count == 4 else 0x1_0001 if byte_count == 2 else 0x0101_0101
    cut.byte_enables = 0
    for bank in range(BANKS):
        banks.crossed[bank] = 0
    for lane in range(BANKS):
        if cut.mask >> lane & 1:
            dword = wide(cut.places[lane]) >> 2
            bank, byte_enables = dword % BANKS, (1 << byte_count) - 1 << (wide(cut.places[lane]) & 3)
            banks.crossed[bank] = (
                wide(cut.values[lane]) >> (16 if form & HIGH_HALF else 0) & largest
            ) * repeat
            cut.byte_enables |= byte_enables << 4 * bank
            if not cut.cached:
                banks.lds[dword] = merge(banks.lds[dword], banks.crossed[bank], byte_enables)
    for bank in range(BANKS):
        cut.values[bank] = banks.crossed[bank]
    if not cut.cached:
        banks.lds_writes -= 1


@jit
def _permute(banks: Banks, cut: Pass) -> None:
    reached = 0
    for lane in range(BANKS):
        partner = (wide(cut.places[lane]) >> 2) % BANKS
        if cut.action == Action.GATHER:
            banks.crossed[lane] = cut.values[partner] if cut.partner_mask >> partner & 1 else 0
        elif cut.mask >> lane & 1:
            banks.crossed[partner] = cut.values[lane]
            reached |= 1 << partner
    if cut.action == Action.SCATTER:
        cut.mask = reached & cut.partner_mask
    for lane in range(BANKS):
        cut.values[lane] = banks.crossed[lane]
