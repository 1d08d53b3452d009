"""How commands print. Figures go to standard output, and progress to standard error."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table

from warpsmith.runtime.run import Run


def console(*, stderr: bool = False) -> Console:
    """Prints text as it is: a name such as `[bold]` or `:smile:` is no markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(figures: object) -> None:
    click.echo(json.dumps(figures, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1) -> None:
    """The first columns hold text, and the rest figures."""
    columns = [
        Column(heading, justify="left" if number < text_columns else "right", overflow="fold")
        for number, heading in enumerate(headings)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(headings))
    for row in rows:
        table.add_row(*(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row))
    console().print(table)


def state_shares(run: Run) -> dict[str, float]:
    """Where resident warps spent their cycles, the largest share first."""
    states = {state: count for state, count in run.stalls.items() if count and state != "empty"}
    return {state: states[state] / sum(states.values()) for state in sorted(states, key=lambda s: -states[s])}


@contextmanager
def progress(description: str) -> Iterator[Callable[[str], None]]:
    """A spinner and a clock on a terminal, else a line for each step. Gives the function for a new step."""
    errors = console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(
        *columns, console=errors, transient=True, redirect_stdout=False, disable=not errors.is_terminal
    ) as display:
        task = display.add_task(description, total=None)

        def step(description: str) -> None:
            display.update(task, description=description)
            if not errors.is_terminal:
                click.echo(f"{description} ...", err=True)

        step(description)
        yield step
