"""Launches that the tests run on the model themselves, to see each cycle."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

import warpsmith
from warpsmith.compiler import assemble
from warpsmith.fuzz.machine_kernel import KERNEL, kernel_text
from warpsmith_model.simulation import Log, Simulation, Status


class Recorder(warpsmith.Device):
    """`repeat(simulation)` starts the last launch again, on a model that the test steps."""

    def execute(self, job):
        self._job = replace(job, memory=job.memory.copy())
        return super().execute(job)

    def repeat(self, simulation):
        job = self._job
        simulation.launch(job.launch, job.memory.copy(), job.regions, job.code)
        return simulation


def trace_of(lines, warps=1, **settings):
    """Each cycle's trace record for one group that runs these lines of assembly."""
    device, listing = Recorder(**settings), SimpleNamespace(lines=[*lines, "s_endpgm"])
    size = device.config.warp_size
    kernel = device.load(assemble(kernel_text(listing, size, 1024, 3), size))[KERNEL]
    buffers = (np.zeros(64, np.uint32) for _ in range(3))
    run = kernel.launch(*buffers, global_size=warps * size, local_size=warps * size)
    simulation, log = device.repeat(Simulation(device.config, device.policy)), Log.of(run.cycles + 100)
    cycles = simulation.advance(len(log.traces), log)
    assert simulation.status == Status.FINISHED
    return log.traces[:cycles]
