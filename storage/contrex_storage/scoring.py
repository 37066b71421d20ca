"""Reading what scores are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from contrex_model.arrays import Ints
from contrex_model.flares import class_level
from contrex_model.outcomes import Ownership
from contrex_model.scores import Contingency
from contrex_model.times import DAY, HOUR, NEVER, SLOT
from contrex_model.verification import Tallies
from contrex_storage.database import Database

_CHOSEN_MODEL = "iif(:model_id IS NULL, is_primary, model_id = :model_id)"
_FRESH = "(NOT :fresh OR basis IN ('full', 'magnetic_only'))"
_TARGET = "is_disk = :disk AND level = :level AND horizon_hours = :horizon_hours"


@dataclass(frozen=True)
class Selection:
    """Which settled forecasts to score."""

    flare_class: str = "M"
    horizon_hours: int = 24
    disk: bool = False
    first_day: int = 0
    last_day: int = NEVER // DAY
    model_id: int | None = None  # None for whichever was primary
    fresh: bool = False  # only those made from a record at most 4 hours old
    daily: bool = False  # only those of 00 UTC

    def parameters(self) -> dict[str, Any]:
        start, end = self.first_day * DAY, (self.last_day + 1) * DAY
        return vars(self) | {"level": class_level(self.flare_class), "start": start, "end": end}


def model_names(db: Database) -> dict[int, str]:
    return dict(db.rows("SELECT id, name FROM models"))


def stored_horizons(db: Database, flare_class: str) -> list[int]:
    sql = "SELECT DISTINCT horizon_hours FROM targets WHERE flare_class = ? ORDER BY 1"
    return [hours for (hours,) in db.rows(sql, (flare_class,))]


def load_tallies(db: Database, selection: Selection, *, others: bool = False) -> Tallies:
    """The selection's sums or, with `others`, those of every other model."""
    sql = f"""
        SELECT day, subject, model_id, in_sample, basis, numbered, zone, persistence, bin,
            predicted, forecasts, events, probability_sum / 1e6, squared_error_sum / 1e12
        FROM tallies
        WHERE {_TARGET} AND day BETWEEN :first_day AND :last_day AND forecasts > 0
            AND {_CHOSEN_MODEL} <> :others AND {_FRESH} AND (at_midnight OR NOT :daily)
    """
    return Tallies.from_rows(db.rows(sql, selection.parameters() | {"others": others}))


def daily_sums_before(db: Database, selection: Selection, days: int) -> Ints:
    """Rows of day, forecasts and events, for the days just before the selection's first."""
    sql = f"""
        SELECT day, sum(forecasts), sum(events) FROM tallies
        WHERE {_TARGET} AND day BETWEEN :first_day - :days AND :first_day - 1 AND forecasts > 0
            AND {_CHOSEN_MODEL} AND {_FRESH} AND (at_midnight OR NOT :daily)
        GROUP BY day
    """
    rows = db.rows(sql, selection.parameters() | {"days": days})
    return np.array(rows, np.int64).reshape(-1, 3).T


def running_counts(db: Database, model: str, flare_class: str, horizon_hours: int) -> Contingency:
    """A model's region forecasts to date."""
    sql = """
        SELECT total(hits), total(misses), total(false_alarms), total(correct_nulls)
        FROM daily_counts WHERE is_disk = 0 AND flare_class = ? AND horizon_hours = ?
            AND model_id = (SELECT id FROM models WHERE name = ?)
    """
    return Contingency(*map(int, db.rows(sql, (flare_class, horizon_hours, model))[0]))


def count_flares(db: Database, selection: Selection) -> tuple[int, int]:
    """Of the flares in the scored time: how many verified a forecast, and how many did not."""
    periods = """
        FROM periods WHERE slot >= :start AND slot < :end AND +is_disk = :disk
            AND +horizon_hours = :horizon_hours AND settled_at IS NOT NULL
            AND (slot % 86400 = 0 OR NOT :daily)
    """
    reach = f"{HOUR} * :horizon_hours"
    sql = f"""
        SELECT count(*), total(EXISTS (
            SELECT 1 FROM flare_owners w
            WHERE w.start = flare.start AND w.flare_id = flare.flare_id AND (w.subject = 0) = :disk
            -- Most owners were never forecast, and the tallies say so in one step.
            AND EXISTS (
                SELECT 1 FROM tallies WHERE {_TARGET} AND subject = w.subject AND day IN (
                    SELECT w.start / {DAY} - value FROM json_each(:days_back)
                )
            ) AND EXISTS (
                SELECT 1 FROM slots s
                CROSS JOIN outcomes o ON o.slot = s.slot AND o.subject = w.subject
                    AND o.horizon_hours = :horizon_hours
                CROSS JOIN forecasts f ON f.slot = s.slot AND f.subject = w.subject
                WHERE s.slot BETWEEN max(:start, w.start - {reach} - {SLOT})
                        AND min(:end - 1, w.start)
                    AND s.issued_at <= w.start AND s.issued_at + {reach} > w.start
                    AND {_CHOSEN_MODEL} AND {_FRESH} AND (s.slot % 86400 = 0 OR NOT :daily)
            )
        ))
        FROM flare_owners flare
        WHERE subject = 0 AND level >= :level
            AND start >= (SELECT start {periods} ORDER BY slot LIMIT 1)
            AND start < (SELECT "end" {periods} ORDER BY slot DESC LIMIT 1)
    """
    days_back = str(list(range(selection.horizon_hours // 24 + 2)))
    total, verifying = db.rows(sql, selection.parameters() | {"days_back": days_back})[0]
    return int(verifying), int(total - verifying)


def disk_and_noaa_flares(db: Database, selection: Selection) -> Ownership:
    subjects = "subject = 0" if selection.disk else "subject < 0"
    where = f"{subjects} AND level >= :level"
    return db.load(Ownership, f"flare_owners WHERE {where}", selection.parameters())


def last_issue_times(db: Database, times: Sequence[int], selection: Selection) -> dict[int, int]:
    """For each time, our last selected issue in the day up to it, if there was one."""
    sql = f"""
        SELECT value, (
            SELECT issued_at FROM slots
            WHERE slot BETWEEN max(value - {DAY}, :start) AND min(value, :end - 1)
                AND issued_at <= value AND (slot % 86400 = 0 OR NOT :daily)
            ORDER BY slot DESC LIMIT 1
        ) FROM json_each(:times)
    """
    rows = db.rows(sql, selection.parameters() | {"times": str(list(times))})
    return {time: issued_at for time, issued_at in rows if issued_at is not None}


def numbered_forecasts(db: Database, times: Sequence[int], selection: Selection) -> Sequence[Any]:
    """(issued_at, noaa_ars, probability) of the disk or of numbered regions at those times."""
    sql = f"""
        SELECT value, noaa_ars, probability / 1e6
        FROM json_each(:times) CROSS JOIN tally_terms ON slot = value / {SLOT} * {SLOT}
        WHERE iif(:disk, subject = 0, noaa_ars <> '') AND horizon_hours = :horizon_hours
            AND flare_class = :flare_class AND {_CHOSEN_MODEL} AND {_FRESH}
    """
    return db.rows(sql, selection.parameters() | {"times": str(list(times))})
