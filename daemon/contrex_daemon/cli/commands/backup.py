from pathlib import Path
from typing import Annotated

import typer

from contrex_daemon.cli import options


def backup(
    destination: Annotated[Path, typer.Argument(help="A new file.")],
    db: options.DatabaseOption = None,
    config: options.Config = None,
) -> None:
    """Copy the database, also while the daemon runs.

    Example: contrex backup /srv/backups/contrex-2027-01-02.db
    """
    from contrex_daemon.settings import load_settings
    from contrex_storage.backup import back_up

    source = load_settings(config, db=db).db
    back_up(source, destination)
    print(f"Copied {source} to {destination}, and checked the copy.")
