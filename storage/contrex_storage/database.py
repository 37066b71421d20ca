"""Opening the database: any number of readers, and one writer."""

import fcntl
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from contrex_model.arrays import Table
from contrex_model.errors import ContrexError

APPLICATION_ID = 0x43545258  # "CTRX"
SCHEMA_REVISION = "0001"
BUSY_SECONDS = 10
_BATCH_ROWS = 10_000

Parameters = Sequence[Any] | Mapping[str, Any]
AnyTable = TypeVar("AnyTable", bound=Table)

_ADVICE = {
    "SQLITE_FULL": "Free some space on its disk.",
    "SQLITE_BUSY": "Another program is writing to it; end that program's transaction.",
    "SQLITE_NOTADB": "It was left untouched; name another file with --db.",
    "SQLITE_CORRUPT": "Restore it from a backup.",
    "SQLITE_CANTOPEN": "Check that its folder exists and that you may use it.",
}


class StorageError(ContrexError):
    """The database cannot be opened, read or written."""


class DatabaseKind(StrEnum):
    LIVE = "live"
    REPLAYED = "replayed"
    SIMULATED = "simulated"


class Database:
    """One connection. Statements outside `transaction` commit at once."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        if sqlite3.sqlite_version_info < (3, 35):
            raise StorageError(f"Python has SQLite {sqlite3.sqlite_version}; 3.35 is needed.")
        self.path = path
        # Results that their writer keeps true. A rollback forgets them.
        self.remembered: dict[str, Any] = {}
        self._begin = "BEGIN IMMEDIATE" if writable else "BEGIN"
        self._explained = _Explained(path)
        uri = f"{path.resolve().as_uri()}?mode={'rwc' if writable else 'ro'}"
        with self._explained:
            self.connection = sqlite3.connect(
                uri, BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False
            )

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        """All rows of a query, as plain tuples."""
        with self._explained:
            return self.connection.execute(sql, parameters).fetchall()

    def stream(self, sql: str, parameters: Parameters = ()) -> Iterator[list[Any]]:
        """The rows of a query in batches, in constant memory."""
        with self._explained:
            cursor = self.connection.execute(sql, parameters)
            yield from iter(lambda: cursor.fetchmany(_BATCH_ROWS), [])

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        """Run a statement, and return how many rows it changed."""
        with self._explained:
            return self.connection.execute(sql, parameters).rowcount

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> int:
        with self._explained:
            return self.connection.executemany(sql, rows).rowcount

    def load(self, kind: type[AnyTable], source: str, parameters: Parameters = ()) -> AnyTable:
        """Select a Table's fields, by name, from `source`."""
        sql = f"SELECT {_columns(kind)} FROM {source}"
        return kind.from_rows(self.rows(sql, parameters))

    def add(self, name: str, table: Table) -> None:
        """Insert the rows whose key is new."""
        marks = ", ".join("?" * len(table.DTYPES))
        sql = f"INSERT OR IGNORE INTO {name} ({_columns(type(table))}) VALUES ({marks})"
        self.execute_many(sql, table.rows())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing for a writer, one snapshot for a reader. An inner one joins the outer."""
        if self.connection.in_transaction:
            yield
            return
        self.execute(self._begin)
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            self.remembered.clear()
            self.connection.rollback()
            raise

    @cached_property
    def kind(self) -> DatabaseKind:
        return DatabaseKind(self.value("SELECT kind FROM site"))

    @cached_property
    def series(self) -> str:
        return str(self.value("SELECT series FROM site"))

    def revision(self) -> str | None:
        """The schema's revision, or None for an empty file. Someone else's file is refused."""
        if self.value("PRAGMA application_id") == APPLICATION_ID:
            return str(self.value("SELECT version_num FROM alembic_version"))
        if self.value("SELECT count(*) FROM sqlite_master"):
            raise StorageError(
                f"{self.path} is another program's database. {_ADVICE['SQLITE_NOTADB']}"
            )
        return None

    def close(self) -> None:
        self.connection.close()


@dataclass(frozen=True)
class _Explained:
    """Turns SQLite's complaints about the file or the machine into a StorageError with advice."""

    path: Path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, _: object) -> None:
        if kind in (sqlite3.OperationalError, sqlite3.DatabaseError):
            advice = _ADVICE.get(getattr(error, "sqlite_errorname", ""), "")
            raise StorageError(f"{self.path}: {error}. {advice}".rstrip()) from error


def require_file(path: Path) -> None:
    if not path.is_file():
        raise StorageError(
            f"There is no database at {path}. Start one with `contrex run`, or name it with --db."
        )


@contextmanager
def open_reader(path: Path) -> Iterator[Database]:
    """A read-only snapshot, which never blocks the writer."""
    require_file(path)
    with closing(Database(path, writable=False)) as db, db.transaction():
        revision = db.revision()
        if revision is None:
            raise StorageError(f"{path} is empty. Start the forecaster with `contrex run`.")
        _refuse_newer(path, revision)
        if revision != SCHEMA_REVISION:
            raise StorageError(f"{path} has an older schema. `contrex run` upgrades it at start.")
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
        db.execute("PRAGMA temp_store = MEMORY")
        db.execute("PRAGMA cache_size = -8192")
        db.value("PRAGMA journal_size_limit = 33554432")
        if db.revision() != SCHEMA_REVISION:
            from contrex_storage.migrate import migrate

            migrate(db, kind, series)
        yield db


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


def _columns(kind: type[Table]) -> str:
    return ", ".join(f'"{field.name}"' for field in fields(kind))
