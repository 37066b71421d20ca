from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from contrex_daemon.cli import options
from contrex_daemon.cli.options import option
from contrex_model.core.errors import UsageError


def demo(
    days: Annotated[
        int, typer.Option(min=1, max=3660, help="Simulated days, in hourly steps.")
    ] = 14,
    seed: Annotated[int, typer.Option(min=0, help="Another seed is another Sun.")] = 0,
    db: Annotated[Path | None, option("FILE", "Keep the simulated database in this file.")] = None,
    serve: options.Serve = False,
) -> None:
    """Run the daemon against a simulated Sun, with no network.

    Example: contrex demo --db demo.db
    """
    from contrex_daemon.cli.outlook_tables import print_outlook
    from contrex_daemon.cli.skill_tables import print_skill
    from contrex_daemon.cli.terminal import progress_bar, start_logging
    from contrex_daemon.demo import run_demo
    from contrex_daemon.reports.outlook import load_outlook
    from contrex_daemon.reports.skill import load_skill
    from contrex_daemon.settings import load_settings
    from contrex_daemon.web import server
    from contrex_storage.daily_sums import Selection
    from contrex_storage.opening import open_reader

    if db and db.exists():
        raise UsageError(f"{db} exists already. Name a new file for the simulated database.")
    start_logging()
    print(f"Forecasting {days} days of a simulated Sun, served on this machine.", flush=True)
    with TemporaryDirectory(prefix="contrex-demo-") as folder:
        path = db or Path(folder) / "simulated.db"
        with progress_bar("Simulated days") as on_progress:
            run_demo(path, days, seed, on_progress)
        with open_reader(path) as database:
            print_outlook(load_outlook(database))
            print_skill(load_skill(database, Selection(population="regions")), brief=True)
        if serve:
            settings = load_settings()
            with server.listen(settings.host, settings.port) as listener:
                print(f"\nThe simulated dashboard is at {server.url_of(listener)} until Ctrl-C.")
                server.serve(path, listener)
