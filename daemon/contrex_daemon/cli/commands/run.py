from typing import Annotated

import typer

from contrex_daemon.cli import options
from contrex_daemon.cli.options import flag


def run(
    db: options.DatabaseOption = None,
    once: Annotated[
        bool, flag("--once", "One cycle; exit 1 if JSOC gave no usable answer.")
    ] = False,
    serve: options.Serve = False,
    model: options.Models = None,
    lorentz: Annotated[
        bool | None,
        typer.Option(
            "--lorentz/--no-lorentz",
            help="Compute the seven Lorentz parameters from magnetograms: up to 2 MB a record, "
            "or 3 GB a day at solar maximum.  [default: on]",
        ),
    ] = None,
    config: options.Config = None,
) -> None:
    """Run the forecaster: a cycle now, then every 12 minutes.

    Example: contrex run --db /var/lib/contrex/contrex.db
    """
    from contrex_daemon.cli.terminal import start_logging
    from contrex_daemon.service import run_service
    from contrex_daemon.settings import load_settings

    settings = load_settings(config, db=db, models=model, lorentz=lorentz)
    start_logging()
    if not run_service(settings, once=once, serve=serve):
        raise typer.Exit(1)
