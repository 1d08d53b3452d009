"""Instructions for the scalar unit's input port."""

from warpsmith_arch.isa.opcode import Encoding, Trait, Type
from warpsmith_arch.isa.operands import Code
from warpsmith_arch.isa.scalar_ops import SCALAR_OPCODES
from warpsmith_arch.isa.scalar_ops import ScalarOperation as Op

ROWS = {row.name: row for row in SCALAR_OPCODES if Trait.HINT not in row.traits}
CONTROL = (Op.ILLEGAL, Op.TRAP, Op.ORDER, Op.BRANCH, Op.JUMP, Op.GET_REGISTER, Op.SET_REGISTER, Op.SET_MODE)
COMPUTING = [name for name, row in ROWS.items() if row.operation not in CONTROL]
CORNERS = [0, 1, 2, 31, 32, 63, 0x80, 0x8000, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF]
CORNERS += [2**32, 2**63 - 1, 2**63, 2**64 - 1]


def operand(random):
    """Corners, runs of bits, bit-field descriptors and noise."""
    run = (2 ** random.randrange(65) - 1 << random.randrange(64)) % 2**64
    field = random.choice([random.randrange(66), random.randrange(128)]) << 16 | random.randrange(64)
    noise = random.getrandbits(64)
    return random.choice([random.choice(CORNERS), run, run ^ 2**64 - 1, field, noise, noise & run])


def as_field(value):
    """A 64-bit value as the model's signed field holds it."""
    return (value + 2**63) % 2**64 - 2**63


def issue(issued, name, a=0, b=0, *, warp=0, destination=4, immediate=0, pc=0, exec_mask=0, vcc=0):
    """Fill `issued` as the front end would. The immediate of SOPK or SOPP is its last source."""
    row, instruction = ROWS[name], issued.instruction
    decoded, sources = instruction.decoded, [a, b][: len(row.sources)]
    decoded.literal = 0
    if row.encoding in (Encoding.SOPK, Encoding.SOPP) and sources:
        extend = sources[-1] & 0x8000 and Trait.UNSIGNED_IMMEDIATE not in row.traits
        if name != "s_setreg_imm32_b32":
            sources[-1] = sources[-1] & 0xFFFF | (0xFFFF_0000 if extend else 0)
        decoded.literal = sources[-1] % 2**32
    issued.values[:] = 0
    for n, (value, kind) in enumerate(zip(sources, row.sources, strict=True)):
        issued.values[:, n] = value % 2**32, 0 if kind is Type.B32 else value >> 32
    decoded.passes[0].operation, decoded.variant = row.operation, row.variant
    decoded.passes[1].destination, decoded.passes[0].destination = divmod(immediate, 256)
    decoded.writes_scalar, decoded.wide_scalar = row.result is not None, row.result is Type.B64
    decoded.scalar_destination = destination & ~1 if decoded.wide_scalar else destination
    writes_m0 = decoded.writes_scalar and decoded.scalar_destination == Code.M0
    instruction.stops_fetch = Trait.STOPS_FETCH in row.traits or writes_m0
    instruction.pc, instruction.dwords = pc, 2 if name == "s_setreg_imm32_b32" else 1
    issued.valid, issued.warp, issued.exec_mask, issued.vcc = True, warp, as_field(exec_mask), as_field(vcc)


def hardware_register(number, offset=0, width=32):
    return number | offset << 6 | (width - 1) << 11
