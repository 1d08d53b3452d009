"""Random machine programs in lock-step, which between them run every form of every row."""

import numpy as np
import pytest

import warpsmith
from warpsmith.backends.protocol import KernelFault
from warpsmith.compiler import assemble
from warpsmith.fuzz.machine import check_program
from warpsmith.fuzz.machine_kernel import KERNEL, kernel_text
from warpsmith.fuzz.machine_listing import Listing
from warpsmith.fuzz.machine_source import FAULTING, SEEDS_FOR_ALL
from warpsmith_arch.isa.encodings import encoding_of, join
from warpsmith_arch.isa.opcode import Encoding, Pipe, Trait
from warpsmith_arch.isa.parse import parse
from warpsmith_arch.isa.table import ALL_FORMS, BY_NAME
from warpsmith_arch.isa.unsupported import length
from warpsmith_arch.limits import CODE_WINDOW_BYTES
from warpsmith_model.simulation import Simulation

CORES = {
    "mini": {"policy": "gto"},
    "wide": {"policy": "lrr", "partitions": 2, "issue_ports": 2, "warp_size": 64, "vector_latency": 4},
}
MEMORY = {"memory_latency": 6, "memory_jitter": 12, "memory_stall_percent": 20}


@pytest.fixture(scope="module", params=CORES)
def gpu(request):
    with warpsmith.Device(
        backend="lockstep", max_cycles=2_000_000, **MEMORY, **CORES[request.param]
    ) as device:
        yield device


@pytest.fixture
def forms_run(monkeypatch):
    """Collects what the trace that lock-step compares shows to have issued for at least one thread."""
    launch, advance, forms, launches = Simulation.launch, Simulation.advance, set(), {}

    def noting_launch(self, record, memory, regions, code):
        dwords = memory[code.start : code.stop].view(np.uint32).tolist()
        launches[self] = _forms_by_pc(dwords, code.start % CODE_WINDOW_BYTES // 4, self.config.warp_size)
        launch(self, record, memory, regions, code)

    def noting_advance(self, cycles, *log):
        cycles = advance(self, cycles, *log)
        for issues in (entry.traces["partitions"]["issues"][:cycles] for entry in log):
            ran = issues["valid"] & ((issues["exec_mask"] != 0) | (issues["pipe"] == Pipe.SCALAR))
            forms.update(form for pc in np.unique(issues["pc"][ran]) for form in launches[self][pc])
        return cycles

    monkeypatch.setattr(Simulation, "launch", noting_launch)
    monkeypatch.setattr(Simulation, "advance", noting_advance)
    return forms


def _forms_by_pc(dwords, first_pc, warp_size):
    """A hint never issues, so it goes with the instruction after it."""
    found, waiting, index = {}, [], 0
    while index < len(dwords):
        bits = join(dwords[index : index + 3])
        if parsed := parse(bits, encoding_of(bits), warp_size):
            waiting += [half.form for half in (parsed, parsed.y) if half]
            if Trait.HINT not in parsed.form.row.traits:
                found[first_pc + index], waiting = waiting, []
        index += length(bits)
    return found


def test_every_form_runs_in_lock_step_and_timing_changes_no_result(gpu, forms_run):
    for seed in range(SEEDS_FOR_ALL):
        check_program(gpu, seed)
    possible = [
        form for form in ALL_FORMS if gpu.config.warp_size == 32 or form.encoding is not Encoding.VOPD
    ]
    assert {form.name for form in possible if form not in forms_run} == set(FAULTING)


@pytest.mark.parametrize("gpu", ["mini"], indirect=True)
@pytest.mark.parametrize("name", FAULTING)
def test_the_other_rows_end_the_launch(gpu, name):
    row, listing = BY_NAME[name], Listing()
    listing.emit(f"{name} " + "s0, " * bool(row.result) + "2" * len(row.sources), "s_endpgm")
    code = assemble(kernel_text(listing, gpu.config.warp_size, 0, 3), gpu.config.warp_size)
    with pytest.raises(KernelFault, match=name):
        gpu.load(code)[KERNEL].launch(None, None, None, global_size=1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS_FOR_ALL, 40))
def test_more_seeds(gpu, seed):
    check_program(gpu, seed)
