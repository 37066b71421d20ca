"""A connection, whose errors say what to do."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
import sqlalchemy as sa
from sqlalchemy import func, select
from sqlalchemy.dialects import sqlite

from contrex_model.core.arrays import Table
from contrex_model.core.errors import ContrexError
from contrex_storage.tables import site

APPLICATION_ID = 0x43545258  # "CTRX"
BUSY_SECONDS = 10
_BATCH_ROWS = 10_000

# Text is for pragmas and for the documented views.
type Statement = sa.Executable | str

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
        self._begin = "BEGIN IMMEDIATE" if writable else "BEGIN"
        self.connection = _engine(path, path.resolve().as_uri(), writable).connect()
        self.driver = cast(sqlite3.Connection, self.connection.connection.driver_connection)

    def execute(self, statement: Statement, parameters: Any = None) -> sa.CursorResult[Any]:
        if isinstance(statement, str):
            return self.connection.exec_driver_sql(statement, parameters)
        return self.connection.execute(statement, parameters)

    def execute_many(self, statement: Statement, rows: Sequence[Mapping[str, Any]]) -> int:
        """Run a statement once for each row, and return how many rows that changed."""
        return self.execute(statement, rows).rowcount if rows else 0

    def insert_columns(self, insert: sa.Insert, columns: Mapping[str, Any]) -> None:
        """For many wide rows, which SQLAlchemy takes longer to bind than SQLite to store."""
        text, names = _compiled(insert)
        arrays = np.broadcast_arrays(*(columns[name] for name in names))
        if rows := list(zip(*(array.tolist() for array in arrays), strict=True)):
            self.execute(text, rows)

    def rows(self, statement: Statement, parameters: Any = None) -> Sequence[Any]:
        return self.execute(statement, parameters).all()

    def value(self, statement: Statement, parameters: Any = None) -> Any:
        """The first column of the first row, or None."""
        return self.execute(statement, parameters).scalar()

    def stream(self, statement: Statement, parameters: Any = None) -> Iterator[Sequence[Any]]:
        """The rows of a query in batches, in constant memory."""
        return self.execute(statement, parameters).partitions(_BATCH_ROWS)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing for a writer, one snapshot for a reader. An inner one joins the outer."""
        if self.driver.in_transaction:
            yield
            return
        self.execute(self._begin)
        try:
            yield
            self.execute("COMMIT")
        finally:
            self.driver.rollback()

    @cached_property
    def kind(self) -> DatabaseKind:
        return DatabaseKind(self.value(select(site.c.kind)))

    @cached_property
    def series(self) -> str:
        return str(self.value(select(site.c.series)))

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


def select_fields(kind: type[Table], source: sa.FromClause) -> sa.Select[Any]:
    """The columns of `source` that are named as the fields of `kind`, for its `from_rows`."""
    return select(*source.c[*kind.dtypes])


def each(values: Iterable[Any] | sa.BindParameter[str]) -> sa.TableValuedAlias:
    """A list of any length as a table, with the column `value`. A parameter holds it as JSON."""
    array = values if isinstance(values, sa.BindParameter) else json.dumps(list(values))
    return func.json_each(array).table_valued("value")


def require_file(path: Path) -> None:
    if not path.is_file():
        raise StorageError(
            f"There is no database at {path}. Start one with `contrex run`, or name it with --db."
        )


def explain(path: Path, error: BaseException) -> None:
    """Raise SQLite's complaints about the file or the machine as a StorageError with advice."""
    if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
        advice = _ADVICE.get(getattr(error, "sqlite_errorname", ""), "")
        raise StorageError(f"{path}: {error}. {advice}".rstrip()) from error


@cache
def _compiled(insert: sa.Insert) -> tuple[str, Sequence[str]]:
    """Its SQL, and the names of its parameters in order."""
    compiled = insert.compile(dialect=sqlite.dialect())
    return compiled.string, compiled.positiontup or ()


@lru_cache(maxsize=8)
def _engine(path: Path, uri: str, writable: bool) -> sa.Engine:
    """Kept, since an engine holds the compiled statements."""

    def connect() -> sqlite3.Connection:
        address = f"{uri}?mode={'rwc' if writable else 'ro'}"
        return sqlite3.connect(
            address, timeout=BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False
        )

    def on_error(context: sa.ExceptionContext) -> None:
        # SQLAlchemy would otherwise drop the connection on Ctrl-C, before it is closed in order.
        context.is_disconnect = False
        explain(path, context.original_exception)

    engine = sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)
    sa.event.listen(engine, "handle_error", on_error)
    return engine
