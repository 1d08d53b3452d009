"""Drives the model's picker, and random traffic that keeps the rules of its port."""

import random

import numpy as np

from warpsmith_arch.policy import load_policy
from warpsmith_model.jit import jit
from warpsmith_model.scheduler.picker import Picker, pick, prepare, tick


@jit
def _cycle(picker, program, config):
    pick(picker, program, config)
    tick(picker, program, config)


def warp_set(warps):
    return np.uint64(sum(1 << warp for warp in warps)).astype(np.int64)


def members(bits):
    return [warp for warp in range(64) if int(bits) >> warp & 1]


class Bench:
    def __init__(self, policy, config):
        self.config, self.record = config, config.record()
        self.program = prepare(load_policy(policy), config)
        self.picker = Picker.new()
        self.inputs, self.outputs = self.picker.inputs, self.picker.outputs

    def cycle(self):
        _cycle(self.picker, self.program, self.record)

    def launch(self, warps):
        for warp in warps:
            self.inputs.warp_start.valid, self.inputs.warp_start.warp = True, warp
            self.cycle()
            self.inputs.resident |= warp_set([warp])
        self.inputs.warp_start.valid = False
        self.cycle()

    def issue(self, eligible):
        """The warp that port 0 issues, if any."""
        self.inputs.eligible[0] = warp_set(eligible)
        self.cycle()
        return next(iter(members(self.outputs.grants[0])), None)

    def random_cycles(self, seed, cycles):
        """Yields after each cycle, with that cycle's inputs and outputs in place."""
        rng, inputs, warps = random.Random(seed), self.inputs, range(self.config.partition_warps)
        resident, settled = set(), set()
        for cycle in range(cycles):
            load = (0.9, 0.15, 0.5)[cycle // 100 % 3]
            free = [warp for warp in warps if warp not in resident]
            inputs.start = cycle % 700 == 699
            inputs.warp_start.valid = bool(free) and rng.random() < 0.3
            inputs.warp_start.warp = rng.choice(free if inputs.warp_start.valid else warps)
            inputs.resident = warp_set(resident)
            if rng.random() < 0.2:
                inputs.at_barrier = warp_set(warp for warp in resident if rng.random() < 0.3)
            field, values = rng.choice(
                [("next_pipe", 4), ("outstanding_loads", 16), ("priority", 4), ("group", 2)]
            )
            inputs.facts[rng.choice(warps)][field] = rng.randrange(values)
            ports = {warp: rng.randrange(self.config.issue_ports) for warp in settled if rng.random() < load}
            for port in range(self.config.issue_ports):
                inputs.eligible[port] = warp_set(warp for warp in ports if ports[warp] == port)
            self.cycle()
            yield
            resident -= {
                warp for grant in self.outputs.grants for warp in members(grant) if rng.random() < 0.1
            }
            settled = set(resident)
            if inputs.warp_start.valid:
                resident.add(int(inputs.warp_start.warp))
