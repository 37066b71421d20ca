"""The entry point: gathers the commands, and turns errors into messages and exit codes."""

import pkgutil
import sys
from typing import Annotated

import typer

from contrex_daemon.cli import commands
from contrex_model.core.errors import ContrexError, UsageError

app = typer.Typer(
    help="Forecast solar flares from SHARP magnetic parameters, and verify every forecast.",
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks print local variables, which may hold secrets.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    command = pkgutil.resolve_name(f"{commands.__name__}.{module.name}:{module.name}")
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=module.name)
    else:
        # Typer lists its own commands before its groups. Added as groups are, all stay in order.
        (alone := typer.Typer()).command()(command)
        app.add_typer(alone)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"contrex {version('contrex')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except (ContrexError, OSError) as error:
        print(f"contrex: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
