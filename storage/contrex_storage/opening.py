"""Opening the database: any number of readers, and one writer."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import select

from contrex_storage.database import Database, DatabaseKind, StorageError, require_file
from contrex_storage.tables import site

SCHEMA_REVISION = "0002"


class OlderSchemaError(StorageError):
    """The database must be upgraded before it can be read."""


@contextmanager
def open_reader(path: Path, *, upgrade: bool = False) -> Iterator[Database]:
    """A read-only snapshot, which never blocks the writer.

    With `upgrade`, an older schema is migrated first, if the writer's lock can be had.
    """
    require_file(path)
    with closing(Database(path, writable=False)) as db:
        revision = db.revision()
        if revision is None:
            raise StorageError(f"{path} is empty. Start the forecaster with `contrex run`.")
        _refuse_newer(path, revision)
        if revision != SCHEMA_REVISION:
            advice = (
                "The database has an older schema. Stop any older contrex that writes to it, and "
                "run `contrex upgrade` on it as its owner. `contrex run` also upgrades it at start."
            )
            if not upgrade:
                raise OlderSchemaError(advice)
            try:
                with open_writer(path, db.kind, db.series):
                    pass
            except (StorageError, OSError) as error:
                raise OlderSchemaError(f"{advice} It cannot be upgraded now: {error}") from None
        with db.transaction():
            yield db


@contextmanager
def open_writer(path: Path, kind: DatabaseKind, series: str) -> Iterator[Database]:
    """Lock the database, and create or upgrade it. One of another kind or series is refused."""
    with ExitStack() as stack:
        _check_before_writing(path, kind, series)
        stack.enter_context(_writer_lock(path))
        db = Database(path, writable=True)
        stack.callback(_close_leaving_the_log, db)
        db.value("PRAGMA journal_mode = WAL")
        # In WAL mode anything less may lose the last commits when the power fails.
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA cache_size = -8192")
        db.value("PRAGMA journal_size_limit = 33554432")
        if db.revision() != SCHEMA_REVISION:
            from contrex_storage.migrate import migrate  # Alembic is slow to import

            migrate(db, kind, series)
        db.execute("PRAGMA temp_store = MEMORY")
        yield db


def claim_for_replay(db: Database, settings: dict[str, str]) -> None:
    """Only the same replay may resume: an earlier one has read on past its end, into the future."""
    db.execute(site.update().where(site.c.replay.is_(None)).values(replay=json.dumps(settings)))
    stored = json.loads(db.value(select(site.c.replay)))
    for name, value in settings.items():
        if stored[name] != value:
            raise StorageError(
                f"{db.path} holds a replay with other {name} ({stored[name]}, not {value}). "
                "Only the same command resumes it: use another --db."
            )


def _check_before_writing(path: Path, kind: DatabaseKind, series: str) -> None:
    if not path.exists():
        return
    with closing(Database(path, writable=False)) as db:
        if (revision := db.revision()) is None:
            return
        _refuse_newer(path, revision)
        if db.kind != kind:
            raise StorageError(
                f"{path} holds {db.kind} forecasts, and these would be {kind}. Use another --db."
            )
        if db.series != series:
            raise StorageError(
                f"{path} holds {db.series}, and these records are of {series}. "
                "The two number their patches differently: use another --db."
            )


def _refuse_newer(path: Path, revision: str) -> None:
    if revision > SCHEMA_REVISION:
        raise StorageError(
            f"{path} was written by a newer contrex (schema {revision}; this one knows "
            f"{SCHEMA_REVISION}). It was left untouched: upgrade contrex."
        )


@contextmanager
def _writer_lock(path: Path) -> Iterator[None]:
    """The kernel drops the lock when its process dies, so it is never stale."""
    with Path(f"{path.resolve()}.lock").open("a+") as lock:
        lock.seek(0)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StorageError(
                f"Another contrex (process {lock.read() or '?'}) is writing to {path}. "
                "Stop it, or use another --db. Reading needs no lock."
            ) from None
        lock.truncate()
        print(os.getpid(), end="", file=lock, flush=True)
        yield


def _close_leaving_the_log(db: Database) -> None:
    """The last writable connection deletes the -wal and -shm files, and a reader who may not write
    to the folder cannot open the database without them. So a read-only one closes last.
    """
    with closing(Database(db.path, writable=False)) as last, closing(db):
        last.value("PRAGMA schema_version")
        db.value("PRAGMA busy_timeout = 0")
        with suppress(StorageError):  # on a full disk the log keeps the commits until next time
            db.rows("PRAGMA wal_checkpoint(TRUNCATE)")
