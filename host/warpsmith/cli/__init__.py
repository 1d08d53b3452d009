"""The `warpsmith` command. Each module here, apart from the shared ones, holds the command of its name."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from warpsmith_arch.errors import Error

_SHARED_MODULES = {"options", "output"}
_INTERRUPTED = 130


class _Commands(click.Group):
    """Imports only the command that is asked for, and prints a user's errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({module.name for module in pkgutil.iter_modules(__path__)} - _SHARED_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Error as error:
            raise click.ClickException(str(error)) from error
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group("warpsmith", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="warpsmith")
def main() -> None:
    """Run OpenCL and HIP kernels on a synthesizable GPU compute unit, or on its cycle-exact model."""
