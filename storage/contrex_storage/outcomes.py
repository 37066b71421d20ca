"""Periods, who owns each flare, and the outcomes that follow."""

from dataclasses import dataclass

import numpy as np

from contrex_model.arrays import Ints, Table
from contrex_model.outcomes import Ownership
from contrex_model.times import DAY, NEVER, SLOT
from contrex_storage.database import Database

# SWPC revises its reports for about three days.
FINAL_AFTER = 4 * DAY

_SUBJECT_PERIODS = """
    SELECT DISTINCT p.slot, f.subject, p.horizon_hours, p.start, p."end"
    FROM periods p CROSS JOIN forecasts f ON f.slot = p.slot AND (f.subject = 0) = p.is_disk
"""


@dataclass(frozen=True, eq=False)
class Periods(Table):
    """Forecast periods of single subjects."""

    DTYPES = (np.int64,) * 5

    slot: Ints
    subject: Ints
    horizon_hours: Ints
    start: Ints
    end: Ints


def load_ownership(db: Database, start: int, end: int = NEVER) -> Ownership:
    return db.load(Ownership, "flare_owners WHERE start >= ? AND start < ?", (start, end))


def replace_ownership(db: Database, since: int, owned: Ownership) -> list[tuple[int, ...]]:
    """Store the owners of all flares from `since` on. Return the rows that came or went."""
    old, new = set(load_ownership(db, since).rows()), set(owned.rows())
    sql = "DELETE FROM flare_owners WHERE subject = ? AND start = ? AND level = ? AND flare_id = ?"
    db.execute_many(sql, sorted(old - new))
    db.add("flare_owners", Ownership.from_rows(sorted(new - old)))
    return sorted(old ^ new)


def begin_settling(db: Database, now: int) -> Periods:
    """Make provisional the periods that have ended and that reports cover, and return them."""
    due = db.rows(
        """
        SELECT slot, is_disk, horizon_hours FROM coverage c CROSS JOIN periods p
        WHERE c.scope IN ('regions', 'disk') AND p.is_disk = (c.scope = 'disk')
            AND p.settled_at IS NULL AND p."end" > c.start AND p."end" <= min(c."end", ?)
            AND p.start >= c.start
        """,
        (now,),
    )
    key = "p.slot = ? AND p.is_disk = ? AND p.horizon_hours = ?"
    sql = f"UPDATE periods AS p SET state = 'provisional', settled_at = ? WHERE {key}"
    db.execute_many(sql, [(now, *period) for period in due])
    sql = f"""
        {_SUBJECT_PERIODS} WHERE p.state = 'provisional' AND p.settled_at = ? AND NOT EXISTS (
            SELECT 1 FROM outcomes o
            WHERE o.slot = p.slot AND o.subject = f.subject AND o.horizon_hours = p.horizon_hours
        )
    """
    return Periods.from_rows(db.rows(sql, (now,)) if due else [])


def provisional_periods(db: Database, subject: int, first: int, last: int) -> tuple[Periods, Ints]:
    """A subject's provisional periods that reach into [first, last], and their stored levels."""
    rows = db.rows(
        f"""
        SELECT p.slot, o.subject, p.horizon_hours, p.start, p."end", o.level
        FROM periods p CROSS JOIN outcomes o
            ON o.slot = p.slot AND o.subject = ?1 AND o.horizon_hours = p.horizon_hours
        WHERE p.slot BETWEEN ?2 - {SLOT} - 3600 * (SELECT max(horizon_hours) FROM targets) AND ?3
            AND p.is_disk = (?1 = 0) AND +p.state = 'provisional' AND p."end" > ?2
        """,
        (subject, first, last),
    )
    levels = np.array([row[-1] for row in rows], np.int64)
    return Periods.from_rows([row[:-1] for row in rows]), levels


def save_outcomes(db: Database, periods: Periods, levels: Ints) -> None:
    rows = [(*row[:3], level) for row, level in zip(periods.rows(), levels.tolist(), strict=True)]
    db.execute_many("INSERT INTO outcomes VALUES (?, ?, ?, ?)", rows)


def withdraw_outcomes(db: Database, periods: Periods) -> None:
    sql = "DELETE FROM outcomes WHERE slot = ? AND subject = ? AND horizon_hours = ?"
    db.execute_many(sql, [row[:3] for row in periods.rows()])


def age_periods(db: Database, now: int) -> None:
    """Reports that come after all can still settle an unverifiable period."""
    limit = (now - FINAL_AFTER,)
    db.execute(
        "UPDATE periods SET state = 'final' WHERE state = 'provisional' AND settled_at <= ?", limit
    )
    db.execute(
        """UPDATE periods SET state = 'unverifiable' WHERE state = 'pending' AND "end" <= ?""",
        limit,
    )
