"""Flare reports. Nothing is overwritten, so any past moment can be shown as it stood."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from contrex_model.arrays import Ints
from contrex_model.flares import FlareReport, Flares
from contrex_model.times import DAY, NEVER
from contrex_storage.coverage import add_coverage
from contrex_storage.database import Database

_COLUMNS = 'start, peak, "end", known_at, goes_class, flux, noaa_ar, latitude, longitude, harpnum'


def save_report(db: Database, report: FlareReport, now: int) -> list[int]:
    """Make the report the truth for its span. Return the starts of the flares that it changed."""
    stored = defaultdict(list)
    for flare_id, *flare in _rows(db, report.start, report.end, NEVER):
        stored[_identity(flare)].append(flare_id)
    added = []
    for reported in report.flares.rows():
        if same := stored.get(_identity(reported)):
            same.pop()
        else:
            added.append((*reported, report.source))
    withdrawn = [(now, flare_id) for ids in stored.values() for flare_id in ids]
    if added or withdrawn:
        db.remembered.pop("recent flares", None)
    db.execute_many("UPDATE flare_reports SET superseded_at = ? WHERE id = ?", withdrawn)
    db.execute_many(f"INSERT INTO flare_reports ({_COLUMNS}, source) VALUES (?{', ?' * 10})", added)

    new_spans = add_coverage(db, "disk", report.start, report.end)
    if report.names_regions:
        new_spans = add_coverage(db, "regions", report.start, report.end)
    db.execute_many(
        "INSERT INTO coverage_log VALUES (?, ?, ?, ?, ?)",
        [(*span, report.names_regions, report.source, now) for span in new_spans],
    )
    return [flare[0] for flare in added] + [flare[0] for flare, ids in stored.items() if ids]


def load_flares(db: Database, start: int, end: int = NEVER, as_of: int = NEVER) -> Flares:
    """The flares that start in [start, end), in order, as they were reported at `as_of`."""
    return load_flares_and_ids(db, start, end, as_of)[0]


def recent_flares(db: Database, start: int) -> Flares:
    """At least the flares from `start` on. Most cycles bring no flare, and need not read again."""
    day, flares = db.remembered.get("recent flares", (None, None))
    if day != start // DAY:
        flares = load_flares(db, start // DAY * DAY)
        db.remembered["recent flares"] = start // DAY, flares
    return cast(Flares, flares)


def load_flares_and_ids(
    db: Database, start: int, end: int = NEVER, as_of: int = NEVER
) -> tuple[Flares, Ints]:
    rows = _rows(db, start, end, as_of)
    ids = np.array([row[0] for row in rows], np.int64)
    return Flares.from_rows([row[1:] for row in rows]), ids


def _rows(db: Database, start: int, end: int, as_of: int) -> Sequence[Any]:
    sql = f"""
        SELECT id, {_COLUMNS} FROM flare_reports
        WHERE start >= ?1 AND start < ?2 AND known_at <= ?3
            AND (superseded_at IS NULL OR superseded_at > ?3)
        ORDER BY start, id
    """
    return db.rows(sql, (start, end, as_of))


def _identity(flare: Sequence[Any]) -> tuple[Any, ...]:
    """Everything but `known_at`, with NaN as the None that SQLite makes of it."""
    return tuple(None if value != value else value for value in (*flare[:3], *flare[4:]))
