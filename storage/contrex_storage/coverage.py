"""Which spans of time have been heard about."""

from typing import Literal

from contrex_model.spans import Spans
from contrex_storage.database import Database

# By flare reports that name regions; by any flare reports; by JSOC's answers.
Scope = Literal["regions", "disk", "records"]


def load_coverage(db: Database, scope: Scope) -> Spans:
    sql = 'SELECT start, "end" FROM coverage WHERE scope = ? ORDER BY start'
    return Spans.from_rows(db.rows(sql, (scope,)))


def add_coverage(db: Database, scope: Scope, start: int, end: int) -> list[tuple[int, int]]:
    """Merge [start, end) in, and return the parts of it that are new."""
    touched = db.rows(
        'DELETE FROM coverage WHERE scope = ? AND start <= ? AND "end" >= ? RETURNING start, "end"',
        (scope, end, start),
    )
    merged = Spans.union([*touched, (start, end)])
    db.execute_many("INSERT INTO coverage VALUES (?, ?, ?)", [(scope, *s) for s in merged.rows()])
    return Spans.union(touched).gaps(start, end)
