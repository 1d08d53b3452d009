"""The model's scalar unit against the instruction set's definition."""

import itertools
from random import Random

import pytest

from tests.scalar.reference import compute
from tests.scalar.stimulus import COMPUTING, CORNERS, ROWS, hardware_register, issue, operand
from warpsmith_arch.config import Config
from warpsmith_arch.isa.opcode import Trait
from warpsmith_arch.isa.operands import Code
from warpsmith_arch.limits import PC_BITS, SCALAR_REGISTERS
from warpsmith_arch.ports.common import Cause
from warpsmith_arch.ports.scalar import Action
from warpsmith_model.scalar.unit import ScalarUnit, tick

WINDOW = 3
CODE = WINDOW << 20
MODE, CYCLES = 1, 29


class Unit:
    def __init__(self):
        self.block, self.config = ScalarUnit.new(), Config(warp_size=64).record()
        self.inputs, self.outputs = self.block.inputs, self.block.outputs
        self.inputs.code_window = WINDOW
        self.start_warp(0, denormals=3)

    def start_warp(self, warp, denormals):
        self.inputs.warp_start.valid, self.inputs.warp_start.warp = True, warp
        self.inputs.denormals = denormals
        tick(self.block, self.config)
        self.inputs.warp_start.valid = False

    def run(self, *instruction, **context):
        issue(self.inputs.issued, *instruction, **context)
        for _ in range(SCALAR_REGISTERS):
            tick(self.block, self.config)
            self.inputs.issued.valid = False
        return self.outputs

    def result(self, *instruction, **context):
        return written(self.run(*instruction, **context).write)

    def fault(self, *instruction, **context):
        outputs = self.run(*instruction, **context)
        assert not (outputs.fault.valid and outputs.resume.valid)
        return Cause(outputs.fault.cause) if outputs.fault.valid else None


def written(write):
    words = [int(word) for n, word in enumerate(write.values) if write.mask >> n & 1]
    return sum(word << 32 * n for n, word in enumerate(words)) if write.valid else None


@pytest.fixture
def unit():
    return Unit()


@pytest.mark.parametrize("name", COMPUTING)
def test_an_instruction_computes_what_the_specification_says(unit, name):
    random, row = Random(name), ROWS[name]
    corners = [(a, b) for a, b in itertools.product(CORNERS, repeat=2) if a == b or random.random() < 0.2]
    for a, b in corners + [(operand(random), operand(random)) for _ in range(40)]:
        scc, exec_mask = random.random() < 0.5, operand(random)
        expected = compute(name, a, b if len(row.sources) == 2 else 0, scc, exec_mask)
        unit.block.sccs[0] = scc
        outputs = unit.run(name, a, b, exec_mask=exec_mask, destination=random.choice([4, 5]))
        new_exec = int(outputs.exec_write.value) % 2**64 if outputs.exec_write.valid else None
        found = written(outputs.write), new_exec, unit.block.sccs[0]
        wanted = expected.result, expected.exec_mask, scc if expected.scc is None else expected.scc
        assert found == wanted, f"{a=:#x} {b=:#x} {scc=} {exec_mask=:#x}"
        assert (expected.scc is not None) == (Trait.WRITES_SCC in row.traits)
        assert (expected.exec_mask is not None) == (Trait.WRITES_EXEC in row.traits)


@pytest.mark.parametrize("value", [0, 1, 1 << 63])
@pytest.mark.parametrize("flag", ["scc", "vcc", "exec"])
def test_a_branch_is_taken_when_its_condition_holds(unit, flag, value):
    others = 0 if value else 1
    unit.run("s_cmp_lg_u64", value if flag == "scc" else others, 0)
    masks = {"vcc": value if flag == "vcc" else others, "exec_mask": value if flag == "exec" else others}
    for suffix, taken in zip("01" if flag == "scc" else ("z", "nz"), (not value, value), strict=True):
        resume = unit.run(f"s_cbranch_{flag}{suffix}", -7, pc=100, **masks).resume
        assert (resume.valid, resume.pc, resume.action) == (True, 94 if taken else 101, Action.GO_ON)


def test_calls_link_to_the_next_instruction(unit):
    assert unit.result("s_getpc_b64", pc=10) == CODE + 44
    assert not unit.outputs.resume.valid
    assert (unit.result("s_call_b64", 5, pc=10), unit.outputs.resume.pc) == (CODE + 44, 16)
    assert (unit.result("s_swappc_b64", CODE + 400, pc=10), unit.outputs.resume.pc) == (CODE + 44, 100)
    assert (unit.result("s_setpc_b64", CODE + 44, pc=100), unit.outputs.resume.pc) == (None, 11)


@pytest.mark.parametrize("address", [0, CODE - 4, CODE + 2, CODE + 2**20, CODE + 2**32, CODE + 2**63])
def test_a_jump_out_of_the_code_faults(unit, address):
    assert unit.fault("s_setpc_b64", address) == Cause.JUMP_OUTSIDE_CODE


def test_a_branch_out_of_the_code_faults(unit):
    assert unit.fault("s_branch", -4, pc=3) is None
    assert unit.fault("s_branch", -5, pc=3) == Cause.JUMP_OUTSIDE_CODE
    assert unit.fault("s_branch", 1, pc=2**PC_BITS - 2) == Cause.JUMP_OUTSIDE_CODE


@pytest.mark.parametrize(
    ("name", "immediate", "action", "value"),
    [
        ("s_sleep", 0xE5, Action.SLEEP, 0x65),
        ("s_setprio", 6, Action.SET_PRIORITY, 2),
        ("s_barrier", 0, Action.BARRIER, 0),
        ("s_endpgm", 0, Action.END, 0),
        ("s_wait_idle", 0, Action.GO_ON, 0),
        ("s_denorm_mode", 0b1101, Action.SET_DENORMALS, 1),
        ("s_round_mode", 0, Action.SET_DENORMALS, 3),
    ],
)
def test_orders_reach_the_front_end(unit, name, immediate, action, value):
    resume = unit.run(name, immediate, pc=8).resume
    assert (resume.valid, resume.pc, resume.action, resume.value) == (True, 9, action, value)


def test_a_write_of_m0_reaches_the_front_end_and_one_of_null_is_dropped(unit):
    assert unit.result("s_add_u32", 0x1203, 4, destination=Code.M0) == 0x1207
    resume = unit.outputs.resume
    assert (resume.valid, resume.action, resume.value) == (True, Action.SET_M0, 7)
    assert unit.result("s_or_b64", 1, 0, destination=Code.NULL) is None
    assert unit.result("s_cselect_b32", 1, 0) == 1


def test_each_warp_has_its_own_mode_which_starts_as_the_kernel_says(unit):
    unit.start_warp(1, denormals=0)
    unit.run("s_setreg_imm32_b32", 0xFE, immediate=hardware_register(MODE, 4, 2))
    assert (unit.outputs.resume.pc, unit.outputs.resume.value) == (2, 2)
    assert unit.result("s_getreg_b32", immediate=hardware_register(MODE)) == 0x3E0
    assert unit.result("s_getreg_b32", immediate=hardware_register(MODE, 5, 2)) == 3
    assert unit.result("s_getreg_b32", immediate=hardware_register(MODE), warp=1) == 0x3C0
    unit.start_warp(0, denormals=1)
    assert unit.result("s_getreg_b32", immediate=hardware_register(MODE)) == 0x3D0


def test_the_cycle_counter_counts(unit):
    first, second = (
        unit.result("s_getreg_b32", immediate=hardware_register(CYCLES, 0, 20)) for _ in range(2)
    )
    assert (first, second) == (1, 1 + SCALAR_REGISTERS)


def test_what_is_not_built_faults(unit):
    assert unit.fault("s_trap", 2, pc=77) == Cause.TRAP
    assert unit.outputs.fault.pc == 77
    assert unit.fault("s_code_end") == Cause.ILLEGAL_INSTRUCTION
    assert unit.fault("s_getreg_b32", immediate=hardware_register(23)) == Cause.ILLEGAL_INSTRUCTION
    assert unit.fault("s_setreg_b32", immediate=hardware_register(CYCLES)) == Cause.ILLEGAL_INSTRUCTION
    assert unit.fault("s_round_mode", 1) == Cause.UNSUPPORTED_MODE
    assert unit.fault("s_setreg_b32", 3, immediate=hardware_register(MODE, 0, 2)) == Cause.UNSUPPORTED_MODE
    assert unit.fault("s_setreg_b32", 0, immediate=hardware_register(MODE, 9, 1)) == Cause.UNSUPPORTED_MODE
    assert unit.fault("s_setreg_b32", 0x3F0, immediate=hardware_register(MODE)) is None
