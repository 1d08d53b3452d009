"""Finds, once for each instruction, which of its warp's last eight it must wait for.

Hazards handled here: reads of vector and scalar registers, VCC, EXEC and SCC after a write, and writes after
a write by another pipe. Each pipe completes in order, and scalar operands are read in order, so neither needs
more. Loads are not tracked: programs wait for them with `s_waitcnt`.
"""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from warpsmith_arch.config import Config
from warpsmith_arch.isa.opcode import Pipe
from warpsmith_arch.isa.operands import Code
from warpsmith_arch.limits import NO_WAIT, TAGS
from warpsmith_arch.ports.frontend import Arrival
from warpsmith_arch.ports.scheduler import Footprint, Pick, ScalarUse, Summary, VectorUse
from warpsmith_hdl.codes import halves_of, is_scalar, is_vector, pair_of
from warpsmith_hdl.layouts import layout
from warpsmith_hdl.parts import Ram, any_of, delayed, named
from warpsmith_hdl.vector.banks import has_conflict


class Dependencies(wiring.Component):
    """`summary` and `summarised` come two cycles after `arrival`."""

    def __init__(self, config: Config) -> None:
        self.config = config
        super().__init__(
            {
                "arrival": In(layout(Arrival, config)),
                "summarised": Out(layout(Pick, config)),
                "summary": Out(layout(Summary, config)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        who = Signal.like(self.summarised, name="who")
        m.d.sync += [getattr(who, name).eq(getattr(self.arrival, name)) for name in ("valid", "warp", "tag")]
        mine = delayed(m, self._footprint(m), name="mine")
        conflicts_with = self._comparison(m, mine)

        depends = Signal(TAGS)
        for tag in range(TAGS):
            history = Ram(m, f"history_{tag}", mine.shape(), self.config.partition_warps)
            history.write(who.valid & (who.tag == tag), who.warp, mine)
            theirs = delayed(m, history.read_now(self.arrival.warp), name=f"theirs_{tag}", reset=False)
            m.d.sync += depends[tag].eq((who.tag == tag) | conflicts_with(theirs))
        m.d.sync += self.summarised.eq(who)
        self._summarise(m, depends)
        return m

    def _footprint(self, m: Module) -> Any:
        decoded, effects = self.arrival.instruction.decoded, self.arrival.effects
        footprint = Signal(layout(Footprint, self.config))
        scalar = decoded.scalar_destination
        m.d.comb += [
            footprint.pipe.eq(decoded.pipe),
            footprint.scalar.pair.eq(pair_of(scalar)),
            footprint.scalar.halves.eq(Mux(decoded.writes_scalar, halves_of(scalar, decoded.wide_scalar), 0)),
            footprint.writes_exec.eq(
                effects.writes_exec | (decoded.writes_scalar & (pair_of(scalar) == Code.EXEC_LO // 2))
            ),
            footprint.writes_scc.eq(effects.writes_scc),
        ]
        for use, step in zip(footprint.vectors, decoded.passes, strict=True):
            m.d.comb += [use.used.eq(step.writes_vector), use.key.eq(step.destination)]
        return footprint

    def _vector_reads(self, m: Module) -> list[Any]:
        """A load has no source 2 and one destination, so its further destinations are checked as reads."""
        decoded, loaded = self.arrival.instruction.decoded, self.arrival.effects.loaded_registers
        reads = {}
        for index, step in enumerate(decoded.passes):
            for source, code in enumerate(step.sources):
                read = reads[index, source] = Signal(layout(VectorUse, self.config), name="vector_read")
                m.d.sync += [read.used.eq(is_vector(code)), read.key.eq(code)]
        for offset, read in enumerate((reads[1, 2], reads[0, 2], reads[1, 1]), start=1):
            with m.If(loaded > offset):
                m.d.sync += [read.used.eq(1), read.key.eq(decoded.passes[0].destination + offset)]
        return list(reads.values())

    def _scalar_reads(self, m: Module) -> list[Any]:
        first, second = self.arrival.instruction.decoded.passes
        reads = []
        for low, high in zip(first.sources, second.sources, strict=True):
            read = Signal(layout(ScalarUse, self.config), name="scalar_read")
            m.d.sync += [
                read.pair.eq(pair_of(Mux(is_scalar(low), low, high))),
                read.halves.eq(any_of(Mux(is_scalar(code), halves_of(code), 0) for code in (low, high))),
            ]
            reads.append(read)
        return reads

    def _comparison(self, m: Module, mine: Any) -> Any:
        """A function from an earlier instruction's footprint to whether this one must wait for it."""
        decoded, effects = self.arrival.instruction.decoded, self.arrival.effects
        vector_reads, scalar_reads = self._vector_reads(m), self._scalar_reads(m)
        reads_vcc = delayed(m, decoded.reads_vcc, name="reads_vcc")
        reads_scc = delayed(m, effects.reads_scc, name="reads_scc")
        names_exec = any_of(read.halves.any() & (read.pair == Code.EXEC_LO // 2) for read in scalar_reads)
        reads_exec = named(m, delayed(m, effects.reads_exec) | names_exec, "reads_exec")
        loads_scalars = named(m, (mine.pipe == Pipe.MEMORY) & mine.scalar.halves.any(), "loads_scalars")

        def touches_vector(uses: list[Any], theirs: Any) -> Value:
            return any_of(
                written.used & any_of(use.used & (use.key == written.key) for use in uses)
                for written in theirs.vectors
            )

        def touches_scalar(use: Any, theirs: Any) -> Value:
            return (use.pair == theirs.scalar.pair) & (use.halves & theirs.scalar.halves).any()

        def conflicts_with(theirs: Any) -> Value:
            writes_scalar = theirs.scalar.halves.any()
            read_after_write = (
                touches_vector(vector_reads, theirs)
                | any_of(touches_scalar(read, theirs) for read in scalar_reads)
                | (reads_vcc & writes_scalar & (theirs.scalar.pair == Code.VCC_LO // 2))
                | (reads_exec & theirs.writes_exec)
                | (reads_scc & theirs.writes_scc)
            )
            write_after_write = (
                touches_vector(list(mine.vectors), theirs)
                | touches_scalar(mine.scalar, theirs)
                | (mine.writes_exec & theirs.writes_exec)
                # A scalar load may write 16 registers; the scalar unit's own writes are long done by then.
                | (loads_scalars & writes_scalar & (theirs.pipe != Pipe.SCALAR))
            )
            return read_after_write | (write_after_write & (theirs.pipe != mine.pipe))

        return conflicts_with

    def _summarise(self, m: Module, depends: Signal) -> None:
        decoded, effects = self.arrival.instruction.decoded, self.arrival.effects
        early = Signal.like(self.summary, name="early")
        first, second = (has_conflict(step.sources, self.config) for step in decoded.passes)
        m.d.comb += [
            early.pipe.eq(decoded.pipe),
            early.overwrites.eq(
                (decoded.pipe == Pipe.VECTOR) & any_of(step.writes_vector for step in decoded.passes)
            ),
            early.waits.eq(self.arrival.waits),
            early.drains.eq(effects.drains),
            early.stops_fetch.eq(self.arrival.instruction.stops_fetch),
            early.counts_vm.eq(effects.counts_vm),
            early.counts_lgkm.eq(effects.counts_lgkm),
            early.counts_vs.eq(effects.counts_vs),
            early.lanes.two_passes.eq(decoded.two_passes),
            early.lanes.conflicts.eq(first + (second & decoded.two_passes)),
            early.lanes.writes_mask.eq(decoded.writes_scalar),
        ]
        late, who = delayed(m, early, 2, "summary"), self.summarised
        exports = Ram(m, "last_exports", 1, self.config.partition_warps)
        exports.write(who.valid, who.warp, late.pipe >= Pipe.SPECIAL)
        waits = (late.waits.vm != NO_WAIT) | (late.waits.lgkm != NO_WAIT) | late.waits.stores
        follows = (
            depends.rotate_left(1).bit_select(who.tag, 1)
            | (late.overwrites & exports.read_now(who.warp))
            | waits
            | late.drains
        )
        m.d.comb += [
            self.summary.eq(late),
            self.summary.depends.eq(depends),
            self.summary.follows.eq(follows),
        ]
        with m.If(late.drains):
            m.d.comb += [
                self.summary.depends.eq(Const(-1, TAGS)),
                Cat(self.summary.waits.vm, self.summary.waits.lgkm).eq(0),
                self.summary.waits.stores.eq(1),
            ]
