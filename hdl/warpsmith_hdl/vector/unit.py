"""The vector unit of one partition."""

from typing import Any

from amaranth import Module, Mux

from warpsmith_arch.config import Config
from warpsmith_arch.ports.vector import VectorInputs, VectorOutputs
from warpsmith_hdl.layouts import Block
from warpsmith_hdl.vector.banks import Banks
from warpsmith_hdl.vector.collector import Collector
from warpsmith_hdl.vector.exporter import Exporter
from warpsmith_hdl.vector.lanes import Lanes
from warpsmith_hdl.vector.sequencer import Sequencer
from warpsmith_hdl.vector.writeback import Writeback


class VectorUnit(Block):
    """The lanes never stall: the scheduler knows from decode how many cycles each instruction takes."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, VectorInputs, VectorOutputs)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, inputs, outputs = self.config, self.inputs, self.outputs
        m.submodules.sequencer = sequencer = Sequencer(config)
        m.submodules.collector = collector = Collector(config)
        m.submodules.banks = banks = Banks(config)
        m.submodules.lanes = lanes = Lanes(config)
        m.submodules.writeback = writeback = Writeback(config)
        m.submodules.exporter = exporter = Exporter(config)
        m.d.comb += [
            sequencer.issued.eq(inputs.issued),
            collector.turn.eq(sequencer.turn),
            lanes.inputs.eq(collector.lanes),
            writeback.destination.eq(collector.destination),
            writeback.lanes.eq(lanes.outputs),
            banks.lane_write.eq(writeback.lane_write),
            banks.returned.eq(inputs.returned),
            exporter.issued.eq(inputs.export),
            exporter.lanes_work_on.eq(sequencer.working_on),
            exporter.rooms.eq(inputs.rooms),
            exporter.lanes_read.eq(collector.reading),
            outputs.lanes_busy.eq(collector.destination.valid),
            outputs.lane_write.eq(writeback.lane_write),
            outputs.mask_result.eq(writeback.mask_result),
            outputs.exported.eq(exporter.exported),
            outputs.export_starved.eq(exporter.starved),
        ]
        for bank, word in enumerate(banks.words):
            m.d.comb += [
                banks.rows[bank].eq(Mux(collector.reading[bank], collector.rows[bank], exporter.row)),
                collector.words[bank].eq(word),
                exporter.words[bank].eq(word),
            ]
        for target, (header, word) in enumerate(zip(outputs.exports, outputs.words, strict=True)):
            m.d.comb += [
                header.eq(exporter.header),
                header.valid.eq(exporter.header.valid & (exporter.header_to_memory == target)),
                word.valid.eq(exporter.word_valid & (exporter.word_to_memory == target)),
                word.values.eq(exporter.word),
            ]
        return m
