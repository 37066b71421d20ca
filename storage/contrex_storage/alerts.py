"""What alert rules look at, their states, and the outbox."""

import json
from typing import NamedTuple

from contrex_model.flares import LONGEST_FLARE
from contrex_model.subjects import DISK
from contrex_model.times import SLOT
from contrex_storage.database import Database


class Reading(NamedTuple):
    """The primary model's highest probability at one issue time, and what it rested on."""

    time: int
    probability: float
    subject: int
    noaa_ars: str
    basis: str
    in_sample: bool
    flaring: bool
    stale_patches: list[int]
    stale_inputs: list[str]


class AlertState(NamedTuple):
    active: bool = False
    changing_since: int | None = None  # since when the other state has been called for
    subject: int = DISK  # the last to reach the threshold
    updated_at: int = 0


def load_readings(
    db: Database, is_disk: bool, flare_class: str, horizon_hours: int, start: int, end: int
) -> list[Reading]:
    """One for each cycle in [start, end) whose primary model had that target."""
    sql = f"""
        SELECT t.issued_at,
            -- With max(), the bare columns are those of the likeliest subject.
            max(iif(t.is_disk = :is_disk, t.probability, 0)) / 1e6,
            t.subject, t.noaa_ars, t.basis, t.in_sample,
            EXISTS (
                SELECT 1 FROM flare_reports
                WHERE start BETWEEN t.issued_at - {LONGEST_FLARE} AND t.issued_at
                    AND "end" > t.issued_at AND superseded_at IS NULL
            ) OR (
                SELECT "end" = 0 FROM prompt_flares
                WHERE start BETWEEN t.issued_at - {LONGEST_FLARE} AND t.issued_at
                    AND known_at <= t.issued_at
                ORDER BY start DESC, known_at DESC LIMIT 1
            ),
            json_group_array(t.subject) FILTER (WHERE t.subject > 0 AND NOT t.fresh),
            count(*) FILTER (WHERE t.is_disk AND NOT t.fresh),
            count(*) FILTER (WHERE t.is_disk AND t.past_level IS NULL),
            (
                SELECT error IS NOT NULL FROM source_states
                WHERE name = 'SWPC X-rays' AND since <= t.issued_at ORDER BY id DESC LIMIT 1
            )
        FROM tally_terms t
        WHERE t.is_primary AND t.flare_class = :flare_class AND t.horizon_hours = :horizon_hours
            AND t.slot > :start - {SLOT} AND t.slot < :end
            AND t.issued_at >= :start AND t.issued_at < :end
        GROUP BY t.slot
    """
    target = {"is_disk": is_disk, "flare_class": flare_class, "horizon_hours": horizon_hours}
    inputs = ("magnetic records", "flare reports", "the X-ray feed")
    return [
        Reading._make(
            [
                *row[:5],
                *map(bool, row[5:7]),
                json.loads(row[7]),
                [name for name, stale in zip(inputs, row[8:], strict=True) if stale],
            ]
        )
        for row in db.rows(sql, target | {"start": start, "end": end})
    ]


def load_state(db: Database, rule: str) -> AlertState:
    sql = "SELECT active, changing_since, subject, updated_at FROM alert_states WHERE rule = ?"
    return next((AlertState(*row) for row in db.rows(sql, (rule,))), AlertState())


def save_state(db: Database, rule: str, state: AlertState) -> None:
    db.execute("REPLACE INTO alert_states VALUES (?, ?, ?, ?, ?)", (rule, *state))


def queue(
    db: Database, time: int, rule: str, active: bool, title: str, body: str, endpoints: int
) -> None:
    sql = "INSERT INTO alert_messages VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id"
    alert_id = db.value(sql, (time, rule, active, title, body))
    rows = [(endpoint, alert_id) for endpoint in range(1, endpoints + 1)]
    db.execute_many("INSERT INTO outbox VALUES (?, ?, NULL)", rows)


def waiting(db: Database, endpoint: int) -> list[tuple[int, str, str]]:
    """The id, title and body of each message that the endpoint has not taken, oldest first."""
    sql = """
        SELECT id, title, body FROM outbox JOIN alert_messages ON id = alert_id
        WHERE endpoint = ? AND sent_at IS NULL ORDER BY alert_id
    """
    return db.rows(sql, (endpoint,))


def mark_sent(db: Database, alert_id: int, endpoint: int, now: int) -> None:
    sql = "UPDATE outbox SET sent_at = ? WHERE endpoint = ? AND alert_id = ?"
    db.execute(sql, (now, endpoint, alert_id))
