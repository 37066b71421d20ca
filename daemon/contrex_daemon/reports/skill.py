"""How good the settled forecasts were, alone and beside references."""

from dataclasses import dataclass, replace

import numpy as np

from contrex_model import comparisons, verification
from contrex_model.comparisons import LEAST_FLARING_GROUPS, RATE_DAYS, Comparison
from contrex_model.errors import UsageError
from contrex_model.flares import NO_REGION, class_level
from contrex_model.outcomes import Ownership
from contrex_model.spans import Spans
from contrex_model.times import DAY, HOUR, format_date
from contrex_model.verification import EconomicValue, Interval, ReliabilityBin, Scores, Tallies
from contrex_storage import scoring
from contrex_storage.coverage import load_coverage
from contrex_storage.database import Database
from contrex_storage.scoring import Selection
from contrex_storage.swpc import load_swpc_forecasts


@dataclass(frozen=True)
class SkillReport(Scores):
    """A score that is undefined is NaN."""

    database: str
    subject: str  # "regions" or "disk"
    flare_class: str
    horizon_hours: int
    models: list[str]
    first_day: str | None
    last_day: str | None
    in_sample: int  # how many of the forecasts lie in their model's training span
    distinct_flares: int
    unowned_flares: int  # in the scored time, but verifying none of these forecasts
    too_few_events: bool
    intervals: dict[str, Interval]
    comparisons: list[Comparison]
    splits: dict[str, dict[str, Scores]]
    reliability: list[ReliabilityBin]
    economic_value: list[EconomicValue]


def settled_by(selection: Selection, as_of: int) -> Selection:
    """Keep the days all of whose periods had ended by `as_of`."""
    last_day = (as_of - selection.horizon_hours * HOUR) // DAY - 1
    return replace(selection, last_day=min(selection.last_day, last_day))


def find_model(db: Database, name: str) -> int:
    """The id of a stored model, by its whole name or by its name without the hash."""
    names = scoring.model_names(db)
    found = [key for key, full in names.items() if name in (full, full.rpartition("-")[0])]
    if len(found) != 1:
        raise UsageError(f"{name!r} is not one of the models {', '.join(names.values())}.")
    return found[0]


def load_skill(db: Database, selection: Selection) -> SkillReport:
    return report_skill(db, selection, scoring.load_tallies(db, selection))


def report_skill(db: Database, selection: Selection, tallies: Tallies) -> SkillReport:
    horizons = scoring.stored_horizons(db, selection.flare_class)
    if horizons and selection.horizon_hours not in horizons:
        raise UsageError(f"The horizons in this database are {', '.join(map(str, horizons))} h.")
    names = scoring.model_names(db)
    distinct, unowned = scoring.count_flares(db, selection)
    return SkillReport(
        **vars(verification.summarise(tallies)),
        database=db.kind.value,
        subject="disk" if selection.disk else "regions",
        flare_class=selection.flare_class,
        horizon_hours=selection.horizon_hours,
        models=[names[key] for key in np.unique(tallies.model_id).tolist()],
        first_day=format_date(int(tallies.day.min()) * DAY) if len(tallies) else None,
        last_day=format_date(int(tallies.day.max()) * DAY) if len(tallies) else None,
        in_sample=int(tallies.forecasts @ tallies.in_sample),
        distinct_flares=distinct,
        unowned_flares=unowned,
        too_few_events=len(np.unique(tallies.groups()[tallies.events > 0])) < LEAST_FLARING_GROUPS,
        intervals=verification.intervals(tallies),
        comparisons=_comparisons(db, selection, tallies) if len(tallies) else [],
        splits=verification.splits(tallies),
        reliability=verification.reliability(tallies),
        economic_value=verification.economic_value(tallies),
    )


def _comparisons(db: Database, selection: Selection, ours: Tallies) -> list[Comparison]:
    level, hours = class_level(selection.flare_class), selection.horizon_hours
    owned = scoring.disk_and_noaa_flares(db, selection)
    coverage = load_coverage(db, "disk" if selection.disk else "regions")
    if selection.disk:
        rate = comparisons.disk_rate(owned, coverage, level, hours, ours.day)
    else:
        lag_days = -(-hours // 24)
        before = scoring.daily_sums_before(db, selection, RATE_DAYS + lag_days)
        past = np.hstack([before, [ours.day, ours.forecasts, ours.events]])
        rate = comparisons.trailing_rate(past[0], past[1], past[2], ours.day, lag_days)
    found = [comparisons.against_persistence(ours), comparisons.against_rate(ours, rate)]
    others = scoring.load_tallies(db, selection, others=True)
    for model_id, name in scoring.model_names(db).items():
        if len(shadow := others[others.model_id == model_id]):
            found += comparisons.against_shadow(name, ours, shadow)
    # SWPC's days 2 and 3 are single days, and no match for "within 48 or 72 hours".
    if hours == 24:
        scored_days = replace(
            selection, first_day=int(ours.day.min()), last_day=int(ours.day.max())
        )
        found += _against_swpc(db, scored_days, owned, coverage)
    return found


def _against_swpc(
    db: Database, selection: Selection, owned: Ownership, coverage: Spans
) -> list[Comparison]:
    theirs = load_swpc_forecasts(db, selection.first_day * DAY, (selection.last_day + 2) * DAY)
    theirs = theirs[
        (theirs.flare_class == selection.flare_class)
        & ((theirs.noaa_ar == NO_REGION) == selection.disk)
    ]
    if not len(theirs):
        return []
    issues = scoring.last_issue_times(db, np.unique(theirs.issued_at).tolist(), selection)
    forecasts = scoring.numbered_forecasts(db, sorted(set(issues.values())), selection)
    by_region = comparisons.divide_among_regions(forecasts)
    times = [issues.get(time, 0) for time in theirs.issued_at.tolist()]
    ours = [by_region.get(key, np.nan) for key in zip(times, theirs.noaa_ar.tolist(), strict=True)]
    level = class_level(selection.flare_class)
    return [
        comparisons.against_swpc(theirs, np.array(times), np.array(ours), owned, coverage, level)
    ]
