"""The special unit: transcendental, cross-lane and rare operations."""

from warpsmith_arch.ports.common import Release, ScalarWrite, VectorWrite
from warpsmith_arch.ports.export import Export, ExportWord, Room
from warpsmith_arch.record import Record


class SpecialInputs(Record):
    instruction: Export
    word: ExportWord
    vector_write_taken: bool
    scalar_write_taken: bool


class SpecialOutputs(Record):
    room: Room
    vector_write: VectorWrite
    scalar_write: ScalarWrite
    # Once for every instruction, after its last write was taken.
    release: Release
