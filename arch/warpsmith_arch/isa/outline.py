"""What fetch reads from an instruction's first two dwords. Any bits at all have an outline."""

from warpsmith_arch.isa.encodings import (
    FORMATS,
    LITERAL_FIELDS,
    SHORT_ENCODINGS,
    Scalar,
    Vop,
    Vopd,
    WaitCounts,
)
from warpsmith_arch.isa.opcode import Encoding, Trait
from warpsmith_arch.isa.operands import DPP_CODES, Code
from warpsmith_arch.isa.table import ALWAYS_LITERAL, BY_NAME, FORMS, numbers_with
from warpsmith_arch.limits import NO_WAIT

HINTS = {encoding: numbers_with(Trait.HINT, encoding) for encoding in Encoding}
STOPS = {encoding: numbers_with(Trait.STOPS_FETCH, encoding) for encoding in Encoding}
LITERALS = {encoding: numbers_with(ALWAYS_LITERAL, encoding) for encoding in Encoding}
# The SOPK opcodes that write the register they name. All of SOP1 and SOP2 are taken to do so.
SOPK_WRITERS = frozenset(number for number, form in FORMS[Encoding.SOPK].items() if form.row.result)

WAIT = BY_NAME["s_waitcnt"]
# These three wait until their count is zero, which meets any threshold.
WAIT_VM, WAIT_LGKM, WAIT_STORES = (BY_NAME[f"s_waitcnt_{count}cnt"] for count in ("vm", "lgkm", "vs"))


def has_extra_dword(bits: int, encoding: Encoding, number: int) -> bool:
    """Whether a literal or a DPP dword follows."""
    for field in LITERAL_FIELDS.get(encoding, ()):
        if field(bits) == Code.LITERAL:
            return True
    if encoding is Encoding.VOPD and Vopd.opcodes[1](bits) in LITERALS[encoding]:
        return True
    return number in LITERALS[encoding] or (encoding in SHORT_ENCODINGS and Vop.source(bits) in DPP_CODES)


def outline(bits: int, encoding: Encoding) -> tuple[int, bool, bool, tuple[int, int, bool]]:
    """The fields of an `Outline`."""
    number = FORMATS[encoding].opcode(bits)
    dwords = FORMATS[encoding].dwords + has_extra_dword(bits, encoding, number)
    if number in HINTS[encoding]:
        return dwords, True, False, _waits(bits, encoding, number)
    writes = encoding in (Encoding.SOP1, Encoding.SOP2) or (
        encoding is Encoding.SOPK and number in SOPK_WRITERS
    )
    stops_fetch = number in STOPS[encoding] or (writes and Scalar.destination(bits) == Code.M0)
    return dwords, False, stops_fetch, (NO_WAIT, NO_WAIT, False)


def _waits(bits: int, encoding: Encoding, number: int) -> tuple[int, int, bool]:
    row = FORMS[encoding][number].row
    if row is WAIT:
        return min(WaitCounts.vm(bits), NO_WAIT), min(WaitCounts.lgkm(bits), NO_WAIT), False
    return 0 if row is WAIT_VM else NO_WAIT, 0 if row is WAIT_LGKM else NO_WAIT, row is WAIT_STORES
