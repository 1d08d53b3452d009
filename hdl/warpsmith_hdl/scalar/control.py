"""Branches, the MODE register, the cycle counter, and the orders that go to the front end."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from warpsmith_arch import limits
from warpsmith_arch.config import Config
from warpsmith_arch.isa import scalar_ops as ops
from warpsmith_arch.isa.scalar_ops import BranchTest, HardwareRegister
from warpsmith_arch.isa.scalar_ops import ScalarOperation as Op
from warpsmith_arch.ports.common import Cause, Fault
from warpsmith_arch.ports.scalar import PRIORITY_BITS, Action, Resume, ScalarInputs
from warpsmith_hdl.layouts import layout
from warpsmith_hdl.parts import Ram, low_bits, one_hot
from warpsmith_hdl.scalar.step import Part, one_of


class Control(Part):
    """`link` (the next instruction's address), and GET_REGISTER's `register` and `field`, come at once."""

    def __init__(self, config: Config) -> None:
        self.config = config
        super().__init__(
            {
                "inputs": In(layout(ScalarInputs, config)),
                "scc": In(1),
                "link": Out(32),
                "register": Out(ops.CYCLE_BITS),
                "field": Out(2 * ops.REGISTER_FIELD_BITS),
                "resume": Out(layout(Resume, config)),
                "fault": Out(layout(Fault, config)),
            }
        )
        self._issued = self.inputs.issued
        self._decoded = self._issued.instruction.decoded

    def elaborate(self, platform: object) -> Module:
        m = Module()
        issued, resume, fault = self._issued, self.resume, self.fault
        valid, stopped, warp, pc = Signal(), Signal(), Signal.like(issued.warp), Signal(limits.PC_BITS)
        m.d.sync += [
            valid.eq(issued.valid),
            stopped.eq(issued.instruction.stops_fetch),
            warp.eq(issued.warp),
            pc.eq(issued.instruction.pc),
        ]
        old_mode, sets_mode, new_mode = Signal(ops.MODE_BITS), Signal(), Signal(ops.MODE_BITS)
        self._hold_mode(m, old_mode, valid & sets_mode, warp, new_mode)
        unknown_register = self._access_register(m, old_mode, new_mode)
        m.d.sync += sets_mode.eq(self.does(Op.SET_REGISTER, Op.SET_MODE) & ~unknown_register)
        unsupported = sets_mode & ((new_mode ^ ops.INITIAL_MODE) & ~ops.MODE_DENORMALS).any()
        outside = self._follow(m)

        illegal, trap = Signal(), Signal()
        m.d.sync += [illegal.eq(self.does(Op.ILLEGAL) | unknown_register), trap.eq(self.does(Op.TRAP))]
        cause = one_of(
            (trap, int(Cause.TRAP)),
            (outside, int(Cause.JUMP_OUTSIDE_CODE)),
            (unsupported, int(Cause.UNSUPPORTED_MODE)),
        )
        m.d.comb += [
            fault.valid.eq(valid & (illegal | trap | outside | unsupported)),
            fault.cause.eq(Mux(illegal, Cause.ILLEGAL_INSTRUCTION, cause)),
            fault.warp.eq(warp),
            fault.pc.eq(pc),
            resume.valid.eq(valid & stopped & ~fault.valid),
            resume.warp.eq(warp),
        ]
        self._order(m, sets_mode, new_mode)
        return m

    def _follow(self, m: Module) -> Value:
        """Works out where the warp goes on, and gives whether that is outside the code's window."""
        instruction, address, window = self._issued.instruction, self.step.a, self.inputs.code_window
        following = Signal(limits.PC_BITS)
        m.d.comb += [
            following.eq(instruction.pc + instruction.dwords),
            self.link.eq(Cat(0, 0, following, window)),
        ]

        truths = {
            BranchTest.NEVER: 0,
            BranchTest.ALWAYS: 1,
            BranchTest.SCC_CLEAR: ~self.scc,
            BranchTest.SCC_SET: self.scc,
            BranchTest.VCC_CLEAR: ~self._issued.vcc.any(),
            BranchTest.VCC_SET: self._issued.vcc.any(),
            BranchTest.EXEC_CLEAR: ~self._issued.exec_mask.any(),
            BranchTest.EXEC_SET: self._issued.exec_mask.any(),
        }
        origin, distance, stray = Signal(limits.PC_BITS), Signal(16), Signal()
        jumps = self.does(Op.JUMP)
        holds = Cat(truths[test] for test in BranchTest).bit_select(self.amount, 1)
        m.d.sync += [
            origin.eq(Mux(jumps, address[2:], following)),
            distance.eq(Mux(self.does(Op.BRANCH) & holds, self._decoded.literal, 0)),
            stray.eq(jumps & (address[:2].any() | (address[2 + limits.PC_BITS :] != window))),
        ]
        target = origin + distance.as_signed()
        m.d.comb += self.resume.pc.eq(target)
        return stray | target[limits.PC_BITS]

    def _hold_mode(self, m: Module, mode: Value, write: Value, warp: Value, new_mode: Value) -> None:
        """A warp's entry counts only once the warp has written it, so that one write port is enough."""
        warps, started = self.config.partition_warps, self.inputs.warp_start
        modes, changed = Ram(m, "modes", ops.MODE_FIELD_BITS, warps), Signal(warps)
        modes.write(write, warp, new_mode[ops.DENORMALS_AT :])
        m.d.sync += changed.eq(
            (changed | one_hot(write, warp, warps)) & ~one_hot(started.valid, started.warp, warps)
        )
        initial = ops.INITIAL_MODE | self.inputs.denormals << ops.DENORMALS_AT
        own = ops.INITIAL_MODE & ~ops.MODE_DENORMALS | modes.read_now(self._issued.warp) << ops.DENORMALS_AT
        m.d.comb += mode.eq(Mux(changed.bit_select(self._issued.warp, 1), own, initial))

    def _access_register(self, m: Module, mode: Value, new_mode: Value) -> Value:
        """Gives whether the instruction names a register that is not there."""
        cycles = Signal(ops.CYCLE_BITS)
        m.d.sync += cycles.eq(Mux(self.inputs.start, 0, cycles + 1))
        immediate = Cat(each.destination for each in self._decoded.passes)
        number = immediate[: ops.REGISTER_ID_BITS]
        is_mode, is_cycles = number == HardwareRegister.MODE, number == HardwareRegister.CYCLES
        m.d.comb += [
            self.field.eq(immediate[ops.REGISTER_ID_BITS :]),
            self.register.eq(one_of((is_mode, mode), (is_cycles, cycles))),
        ]

        fixed = self.does(Op.SET_MODE)
        offset = Mux(fixed, self.amount, self.field[: ops.REGISTER_FIELD_BITS])
        last = Mux(fixed, ops.MODE_FIELD_BITS - 1, self.field[ops.REGISTER_FIELD_BITS :])
        old, value, mask = Signal.like(mode), Signal.like(mode), Signal.like(mode)
        place = Signal(ops.REGISTER_FIELD_BITS)
        m.d.sync += [
            old.eq(mode),
            value.eq(self.step.a),
            mask.eq(~low_bits(offset, ops.MODE_BITS) & Cat(1, low_bits(offset + last, ops.MODE_BITS - 1))),
            place.eq(offset),
        ]
        m.d.comb += new_mode.eq(old & ~mask | value << place & mask)
        reads, writes = self.does(Op.GET_REGISTER), self.does(Op.SET_REGISTER)
        return ~is_mode & (writes | (reads & ~is_cycles))

    def _order(self, m: Module, sets_mode: Value, new_mode: Value) -> None:
        action, value, literal = Signal(range(len(Action))), Signal(limits.SLEEP_BITS), self._decoded.literal
        m.d.sync += [action.eq(Action.GO_ON), value.eq(0)]
        with m.If(self.does(Op.ORDER)):
            m.d.sync += action.eq(self.amount)
            with m.If(self.amount == Action.SLEEP):
                m.d.sync += value.eq(literal)
            with m.If(self.amount == Action.SET_PRIORITY):
                m.d.sync += value.eq(literal[:PRIORITY_BITS])
        denormals = new_mode.bit_select(ops.DENORMALS_AT, len(self.inputs.denormals))
        m.d.comb += [
            self.resume.action.eq(Mux(sets_mode, Action.SET_DENORMALS, action)),
            self.resume.value.eq(Mux(sets_mode, denormals, value)),
        ]
