"""Copying a database that may be in use."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from contrex_storage.database import Database, StorageError


def back_up(source: Path, destination: Path, *, replace: bool = False) -> None:
    """Write one consistent snapshot. The destination appears only once it is whole and checked."""
    if not source.is_file():
        raise StorageError(f"There is no database at {source}. Name it with --db.")
    if destination.exists() and not replace:
        raise StorageError(f"{destination} exists already. Name a new file.")
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=destination.parent) as folder:
        partial = Path(folder) / destination.name
        with closing(Database(source, writable=False)) as db:
            db.revision()
            db.execute("VACUUM INTO ?", (str(partial.resolve()),))
        with closing(Database(partial, writable=False)) as copy:
            if problems := integrity_problems(copy):
                raise StorageError(f"The copy of {source} is damaged: {problems[0]}")
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(destination)


def integrity_problems(db: Database) -> list[str]:
    return [text for (text,) in db.rows("PRAGMA integrity_check(5)") if text != "ok"]
