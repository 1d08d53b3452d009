"""`warpsmith verilog`"""

from pathlib import Path

import click

from warpsmith.cli.options import core_options
from warpsmith.cli.output import progress
from warpsmith.tools.core import core_design
from warpsmith_arch.config import Config
from warpsmith_arch.errors import Error
from warpsmith_arch.policy import Policy


@click.command()
@click.option("-o", "--output", metavar="FILE", default="-", help="The file to write, else standard output.")
@click.option("--trace", is_flag=True, help="Add the trace port that lock-step compares.")
@core_options
def verilog(output: str, trace: bool, config: Config, policy: Policy) -> None:
    """Write the core as one Verilog file, with the top module warpsmith_cu."""
    if output != "-" and (Path(output).is_dir() or not Path(output).parent.is_dir()):
        raise Error(f"cannot write {output}: give the name of a file in a folder that exists")
    with progress("Converting the core to Verilog"):
        design = core_design(config, policy, trace=trace)
    try:
        with click.open_file(output, "w", encoding="utf-8") as file:
            file.write(design.verilog)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"cannot write {output}: {error.strerror}") from error
