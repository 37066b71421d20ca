"""The cycle's last step: putting a message in the outbox for each alert that went on or off."""

from collections.abc import Sequence

from contrex_daemon.alerts.rules import Rule
from contrex_daemon.alerts.switching import follow_rule, follow_staleness
from contrex_daemon.reports.wording import percent, subject_name
from contrex_model.subjects import DISK
from contrex_model.times import format_time
from contrex_storage import alerts
from contrex_storage.alerts import Reading
from contrex_storage.database import Database

_STALENESS = "stale inputs"


def queue_alerts(issued_at: int, rules: Sequence[Rule], endpoints: int, db: Database) -> None:
    footer = f"\nIssued {format_time(issued_at)[:16]} UTC."
    for rule in rules:
        (reading,) = readings(db, rule, issued_at, issued_at + 1)
        before = alerts.load_state(db, rule.name)
        after = follow_rule(rule, before, reading)
        alerts.save_state(db, rule.name, after)
        if after.active != before.active:
            title, body = _rule_message(rule, reading, after.active)
            alerts.queue(db, issued_at, rule.name, after.active, title, body + footer, endpoints)
    if rules:
        before = alerts.load_state(db, _STALENESS)
        after = follow_staleness(before, reading)
        alerts.save_state(db, _STALENESS, after)
        if after.active != before.active:
            title, body = _staleness_message(reading)
            alerts.queue(db, issued_at, _STALENESS, after.active, title, body + footer, endpoints)


def readings(db: Database, rule: Rule, start: int, end: int) -> list[Reading]:
    is_disk = rule.subject == "disk"
    return alerts.load_readings(db, is_disk, rule.flare_class, rule.horizon_hours, start, end)


def _rule_message(rule: Rule, reading: Reading, active: bool) -> tuple[str, str]:
    event = f"{rule.flare_class}+ flare within {rule.horizon_hours} h"
    chance = percent(reading.probability)
    if not active:
        return (
            f"CONTREX all-clear: {event} is down to {chance}",
            f"The probability has stayed below {percent(rule.clear_below)} for "
            f"{rule.clear_after_hours:g} h, the inputs are fresh, and no flare is in progress. "
            f"This ends the alert: {rule.name}.",
        )
    where = subject_name(DISK if rule.subject == "disk" else reading.subject, reading.noaa_ars)
    return (
        f"CONTREX alert: {event} at {chance}",
        f"The probability is {chance} for {where} "
        f"(basis: {reading.basis}). An all-clear will follow. Rule: {rule.name}.",
    )


def _staleness_message(reading: Reading) -> tuple[str, str]:
    if not reading.stale_inputs:
        return "CONTREX: inputs are fresh again", "Forecasts have all their inputs again."
    return (
        "CONTREX: inputs are stale",
        f"Missing or too old: {', '.join(reading.stale_inputs)}. Forecasts go on with what is "
        "left, and no all-clear is sent until they are back.",
    )
