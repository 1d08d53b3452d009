"""`warpsmith run`"""

import shlex
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import click

from warpsmith.cli.options import core_arguments, core_options, json_option, parse_numbers
from warpsmith.cli.output import print_json, print_table, progress, state_shares
from warpsmith.runtime.device import BACKENDS, Device
from warpsmith.workloads import Outcome, Workload, built_in_workloads, load_workload
from warpsmith_arch.config import Config
from warpsmith_arch.policy import Policy


def _list_workloads(context: click.Context, _: object, asked: bool) -> None:
    if asked:
        workloads = map(load_workload, built_in_workloads())
        rows = [(workload.name, _spell(workload.sizes), workload.summary) for workload in workloads]
        print_table(("Workload", "Sizes", "Kind"), rows, text_columns=3)
        context.exit()


@click.command()
@click.argument("workload")
@click.option(
    "--backend", type=click.Choice(BACKENDS, case_sensitive=False), default="model", show_default=True
)
@click.option("--size", "sizes", multiple=True, metavar="NAME=N", help="Change one of the workload's sizes.")
@click.option("--small", is_flag=True, help="Start from the workload's small sizes.")
@click.option("--seed", default=0, show_default=True, help="The seed of the inputs.")
@click.option("-O", "optimization", default="2", show_default=True, help="The compiler's optimization level.")
@click.option("--waves", metavar="FILE.vcd", help="Write a waveform; needs --backend rtl or lockstep.")
@core_options
@json_option
@click.option(
    "--list",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_workloads,
    help="List the workloads.",
)
def run(
    workload: str,
    backend: str,
    sizes: tuple[str, ...],
    small: bool,
    seed: int,
    optimization: str,
    waves: str | None,
    config: Config,
    policy: Policy,
    as_json: bool,
) -> None:
    """Run a workload and check its result.

    WORKLOAD is a name from --list, or the path of your own workload's Python file.
    """
    chosen = load_workload(workload)
    changes = (chosen.small_sizes if small else {}) | parse_numbers("--size", sizes)
    with Device(config, policy, backend) as gpu, progress(f"Running {chosen.name} on the {backend} back end"):
        gpu.waves = gpu.waveform(waves)
        gpu.replay = f"{replay_command(chosen, changes, gpu)} --seed {seed} -O{optimization}"
        outcome = chosen.run(gpu, changes, seed=seed, optimization=optimization)
    report = figures(chosen, outcome, gpu)
    if as_json:
        print_json(report | {"seed": seed, "optimization": optimization, "config": asdict(config)})
    else:
        _print(report, outcome)


def replay_command(workload: Workload, sizes: Mapping[str, int], gpu: Device) -> str:
    words = ["warpsmith", "run", workload.source, *(f"--size={name}={n}" for name, n in sizes.items())]
    return (
        f"{shlex.join(words)} {core_arguments(gpu.config, gpu.policy)} --backend lockstep --waves waves.vcd"
    )


def figures(workload: Workload, outcome: Outcome, gpu: Device) -> dict[str, Any]:
    total = outcome.total
    return {
        "workload": workload.name,
        "sizes": outcome.sizes,
        "backend": gpu.backend,
        "policy": gpu.policy.name,
        "launches": len(outcome.launches),
        **total.as_dict(),
        "lane_use": total.lane_cycles / (total.cycles * gpu.config.partitions),
        "flop_per_cycle": None if outcome.flops is None else outcome.flops / total.cycles,
    }


def _spell(sizes: Mapping[str, int]) -> str:
    return " ".join(f"{name}={size}" for name, size in sizes.items())


def _print(report: dict[str, Any], outcome: Outcome) -> None:
    total = outcome.total
    title = f"{report['workload']} {_spell(outcome.sizes)}".strip()
    click.echo(f"{title} matches its reference (back end {report['backend']}, policy {report['policy']}).\n")
    rows: list[tuple[str, object]] = [
        ("Launches", report["launches"]),
        ("Cycles", total.cycles),
        ("Warp instructions", total.warp_instructions),
        ("Thread instructions", total.thread_instructions),
        ("Lanes busy", f"{report['lane_use']:.1%}"),
    ]
    if report["flop_per_cycle"] is not None:
        rows.append(("FLOP/cycle", f"{report['flop_per_cycle']:.2f}"))
    if accesses := total.l1_hits + total.l1_misses:
        rows.append(("L1 hits", f"{total.l1_hits / accesses:.1%}"))
    print_table(("", ""), rows)
    click.echo()
    states = [(state, total.stalls[state], f"{share:.1%}") for state, share in state_shares(total).items()]
    print_table(("Warp state", "Warp-cycles", "Share"), states)
