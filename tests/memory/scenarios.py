"""Programs that provoke the faults known from other GPUs. The harness checks their every result.

Each is a generator of cycles, so that it runs on the model alone and beside the RTL.
"""

from tests.memory.harness import PART_BYTES, SCRATCH_BYTES
from tests.memory.programs import random_programs
from tests.memory.reference import OPCODES, WORD, Instruction
from warpsmith_arch import limits
from warpsmith_arch.config import Config
from warpsmith_arch.ports.common import Cause

UNRULY_BUS = {
    "memory_latency": 4,
    "memory_jitter": 40,
    "memory_stall_percent": 30,
    "memory_bytes_per_cycle": 32,
}
MINI = Config(**UNRULY_BUS)
# Its queues fill and its lines are replaced all the time.
CRAMPED = MINI.changed(
    partitions=2, warps=6, warp_size=64, lanes=8, lds_bytes=4096, l1_bytes=1024, l1_ways=2, miss_slots=2,
    load_queue_depth=4,
)  # fmt: skip
WIDE = MINI.changed(partitions=4, warps=64, warp_size=64, lanes=32, lds_bytes=65536, l1_ways=1, miss_slots=64)
UNEVEN = MINI.changed(warps=5, lanes=8, l1_bytes=128 * 1024, load_queue_depth=512, memory_latency=60)


def strided(harness, name, first, stride, warp=0, **fields):
    """Thread `n` is at `first + n * stride`, and stores values that occur nowhere else."""
    threads = range(harness.config.warp_size)
    fields.setdefault("exec_mask", (1 << len(threads)) - 1)
    if "load" not in name:
        dwords = 4 if "b128" in name else 1
        fields.setdefault(
            "values", [[harness.random.getrandbits(32) for _ in threads] for _ in range(dwords)]
        )
    return Instruction(name, warp, address=[first + n * stride & WORD for n in threads], **fields)


def random_mix(harness, length=None):
    yield from harness.launch(*random_programs(harness, length or len(OPCODES)))


def every_address_of_lds(harness):
    """Two groups fill their LDS before either reads it back."""
    starts = range(0, harness.lds_bytes, 4 * harness.config.warp_size)
    names = ("ds_store_b32", "ds_load_b32")
    yield from harness.launch(
        [strided(harness, n, at, 4, warp) for n in names for at in starts for warp in (0, 1)]
    )


def lds_strides(harness):
    room = harness.lds_bytes // harness.config.warp_size
    strides = [4 * words for words in (0, 1, 2, 16, 32) if 4 * words <= room]
    yield from harness.launch(
        [strided(harness, n, 0, s) for s in strides for n in ("ds_store_b32", "ds_load_b32")]
    )


def loads_that_cross_lines(harness):
    firsts = [3 * limits.L1_LINE_BYTES * n - 4 * (n % 4) for n in range(1, 9)]
    yield from harness.launch([strided(harness, "global_load_b128", at, 16, at // 4 % 2) for at in firsts])


def stores_beside_fills(harness):
    """A miss just after a store to its line, and a store just after a miss, with nothing awaited."""
    program = []
    for n in range(16):
        first = PART_BYTES + 512 * n
        names = ["global_load_b32"] * (n % 2) + ["global_store_b32", "global_load_b32"] * 2
        program += [strided(harness, name, first, 4, n % 2) for name in names]
    yield from harness.launch(program)


def atomics_back_to_back(harness):
    program = []
    for name, load, first in (
        ("global_atomic_add_u32", "global_load_b32", PART_BYTES),
        ("ds_add_rtn_u32", "ds_load_b32", 0),
    ):
        program += [strided(harness, name, first, 0, warp, glc=warp == 0) for warp in (0, 2, 0)]
        program.append(strided(harness, load, first, 0))
    yield from harness.launch(program)


def full_queues(harness):
    """Every thread misses, and the registers hardly ever take a write."""
    refusals, harness.refusals = harness.refusals, 0.9
    program = [strided(harness, "global_load_b32", 4 * n, 132 + 128 * (n % 3), n % 3) for n in range(10)]
    yield from harness.launch(program)
    harness.refusals = refusals


def host_rewrites_between_launches(harness):
    fetches, harness.fetches = harness.fetches, 0.5
    for _ in range(2):
        harness.rewrite(0, harness.random.randbytes(PART_BYTES))
        yield from harness.launch([strided(harness, "global_load_b32", 0, 4), Instruction("s_load_b512")] * 2)
    harness.fetches = fetches


SCENARIOS = (
    random_mix,
    every_address_of_lds,
    lds_strides,
    loads_that_cross_lines,
    stores_beside_fills,
    atomics_back_to_back,
    full_queues,
    host_rewrites_between_launches,
)

FAULTY_THREAD = 21
# The instruction, the upper half of its addresses, both halves of the faulty one, and the cause.
# "lds" is the first address past the LDS.
FAULTS = (
    ("ds_load_b32", None, "lds", None, Cause.OUTSIDE_LDS),
    ("ds_store_b8", None, WORD, None, Cause.OUTSIDE_LDS),
    ("ds_add_u32", None, 1 << 20, None, Cause.OUTSIDE_LDS),
    ("flat_load_b32", limits.SHARED_APERTURE, "lds", limits.SHARED_APERTURE, Cause.OUTSIDE_LDS),
    ("scratch_store_b32", None, SCRATCH_BYTES, None, Cause.OUTSIDE_SCRATCH),
    ("flat_load_u8", 0, SCRATCH_BYTES, limits.PRIVATE_APERTURE, Cause.OUTSIDE_SCRATCH),
    ("global_store_b32", 0, 64, limits.SHARED_APERTURE, Cause.OUTSIDE_MEMORY),
    ("flat_load_b32", 0, 64, 1, Cause.OUTSIDE_MEMORY),
    ("global_load_b64", None, 66, None, Cause.MISALIGNED),
    ("ds_store_b16", None, 3, None, Cause.MISALIGNED),
)


def faulty(harness, name, upper, address, own_upper):
    """All threads but one are at address zero."""
    instruction = strided(harness, name, 0, 0, warp=1)
    instruction.address[FAULTY_THREAD] = harness.lds_bytes if address == "lds" else address
    if upper is not None:
        instruction.upper = [upper] * harness.config.warp_size
        instruction.upper[FAULTY_THREAD] = own_upper
    return instruction
