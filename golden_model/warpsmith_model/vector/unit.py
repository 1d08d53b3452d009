"""The vector unit of one partition."""

from warpsmith_arch.config import Config
from warpsmith_arch.ports.lanes import LaneInputs
from warpsmith_arch.ports.vector import VectorInputs, VectorOutputs
from warpsmith_arch.record import Record
from warpsmith_model.jit import jit
from warpsmith_model.vector import banks, collector, exporter, sequencer, writeback
from warpsmith_model.vector.banks import Banks
from warpsmith_model.vector.collector import Collector
from warpsmith_model.vector.exporter import Exporter
from warpsmith_model.vector.lanes import Lanes, execute
from warpsmith_model.vector.sequencer import Sequencer
from warpsmith_model.vector.writeback import Writeback


class VectorUnit(Record):
    inputs: VectorInputs
    outputs: VectorOutputs
    sequencer: Sequencer
    collector: Collector
    lane_inputs: LaneInputs
    lanes: Lanes
    odd_beat_follows: bool
    writeback: Writeback
    exporter: Exporter
    banks: Banks


@jit
def tick(unit: VectorUnit, config: Config) -> None:
    """Each stage runs before the one that feeds it, so that it sees this cycle's values."""
    inputs, outputs, ending = unit.inputs, unit.outputs, unit.collector.ending
    if ending:
        turn = unit.sequencer.turns[unit.collector.turn]
        for odd in range(2):
            collector.line_up(turn, odd, unit.banks, unit.lane_inputs, config)
            results = writeback.reserve(unit.writeback, turn.destination, odd, config)
            execute(unit.lanes, unit.lane_inputs, results, config)
    outputs.lanes_busy, unit.odd_beat_follows = ending or unit.odd_beat_follows, ending
    exporter.tick(
        unit.exporter, inputs, outputs, unit.banks, unit.sequencer.held, unit.collector.reading, config
    )
    banks.write(unit.banks, outputs.lane_write, inputs.returned, config)
    writeback.tick(unit.writeback, outputs, config)
    collector.tick(unit.collector, unit.sequencer, config)
    sequencer.tick(unit.sequencer, inputs.issued, config)
