"""A cycle in one line, for the log."""

import numpy as np

from contrex_daemon.cycle import Cycle
from contrex_daemon.cycle.issue import Issue
from contrex_daemon.reports.wording import decimal, percent, subject_name
from contrex_model.core.times import format_duration
from contrex_model.features.subjects import Subject, SubjectKind
from contrex_model.observations.targets import Target
from contrex_model.serving.bundle import Bundle
from contrex_storage.daily_sums import running_counts
from contrex_storage.database import Database


def summarise_cycle(cycle: Cycle, primary: Bundle, db: Database) -> str:
    intake, target = cycle.intake, primary.manifest.targets[primary.headline]
    parts = [
        _forecast(cycle.issue, cycle.time, primary)
        if cycle.issue
        else "This slot was forecast already",
        f"{intake.records} new records, {intake.flares} flares, {cycle.scored} outcomes",
        _running_score(db, target),
    ]
    if intake.suspect_records:
        parts.append(f"{intake.suspect_records} records set aside, as values jumped across patches")
    return "; ".join(parts + [f"{name}: {error}" for name, error in intake.errors.items()])


def _running_score(db: Database, target: Target) -> str:
    counts, models = running_counts(db, target)
    if not counts.events:
        return "TSS undefined"
    rates = f"POD {decimal(counts.pod)}, FAR {decimal(counts.far)}"
    return f"TSS {decimal(counts.tss)} ({rates}) of {' and '.join(models)}"


def _forecast(issue: Issue, now: int, primary: Bundle) -> str:
    target = primary.manifest.targets[primary.headline]
    subjects, probabilities = issue.subjects, issue.forecasts.probabilities[:, primary.headline]
    text = (
        f"{target.flare_class}+ in {target.horizon_hours} h: "
        f"disk {percent(probabilities[0])} ({issue.forecasts.basis[0]})"
    )
    regions = subjects.kind == SubjectKind.REGION
    # A patch is named only where no region's own forecast speaks for it.
    holds_region = np.isin(subjects.harpnum, subjects.harpnum[regions])
    named = regions | (subjects.noaa_ars == "") & ~holds_region
    if len(rows := 1 + np.flatnonzero((named | ~regions.any())[1:])):
        top = rows[np.argmax(probabilities[rows])]
        subject = Subject(subjects.kind[top], subjects.number[top])
        name = subject_name(subject, subjects.noaa_ars[top])
        text += f", {name} {percent(probabilities[top])}, highest of {len(rows)}"
    if data_time := subjects.data_time()[0]:
        text += f"; data {format_duration(now - data_time)} old"
    return text
