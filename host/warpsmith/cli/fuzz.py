"""`warpsmith fuzz`"""

import itertools
import math
import time
from pkgutil import resolve_name

import click

from warpsmith.cli.options import core_arguments, core_options, json_option
from warpsmith.cli.output import print_json, print_table, progress
from warpsmith.runtime.device import BACKENDS, WAVES_VARIABLE, Device
from warpsmith.runtime.run import Run
from warpsmith_arch.config import Config
from warpsmith_arch.errors import Error
from warpsmith_arch.policy import Policy

_CHECKS = {
    "assembly": "warpsmith.fuzz.machine:check_program",
    "opencl": "warpsmith.fuzz.opencl:check_program",
}


@click.command()
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The first seed.")
@click.option("--minutes", default=1.0, show_default=True, help="How long to go on; 0 runs one seed.")
@click.option("--only", type=click.Choice(_CHECKS, case_sensitive=False), help="Run one kind of program.")
@click.option(
    "--backend", type=click.Choice(BACKENDS, case_sensitive=False), default="lockstep", show_default=True
)
@core_options
@json_option
def fuzz(
    seed: int, minutes: float, only: str | None, backend: str, config: Config, policy: Policy, as_json: bool
) -> None:
    """Run random programs until one fails.

    Each seed gives a program in assembly, which must give the same results under another timing, and one in
    OpenCL C, which must give the same results on the host.
    """
    if not 0 <= minutes < math.inf:
        raise Error(f"--minutes={minutes} is impossible: it must be a number, 0 or more")
    totals = {kind: Run() for kind in _CHECKS if only in (None, kind)}
    started = time.monotonic()
    with Device(config, policy, backend) as gpu, progress(f"Fuzzing on the {backend} back end") as step:
        for last in itertools.count(seed):
            step(f"Seed {last}")
            for kind in totals:
                options = f"--seed {last} --minutes 0 --only {kind} --backend {backend}"
                command = f"warpsmith fuzz {options} {core_arguments(config, policy)}"
                gpu.replay = f"{WAVES_VARIABLE}=waves.vcd {command}"
                try:
                    totals[kind] += resolve_name(_CHECKS[kind])(gpu, last)
                except Error as error:
                    raise Error(f"{error}\nTo run it again: {command}") from None
            if time.monotonic() - started >= 60 * minutes:
                break
    rows = {
        kind: {"programs": last - seed + 1, "cycles": run.cycles, "warp_instructions": run.warp_instructions}
        for kind, run in totals.items()
    }
    if as_json:
        print_json({"backend": backend, "first_seed": seed, "last_seed": last, **rows})
    else:
        headings = ("Kind", "Programs", "Cycles", "Warp instructions")
        print_table(headings, [(kind, *row.values()) for kind, row in rows.items()])
        click.echo(f"Seeds {seed} to {last} found nothing wrong.")
