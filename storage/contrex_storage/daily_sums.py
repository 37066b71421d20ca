"""The one table that scores come from: sums over each day's verified forecasts.

A verified period is added once, and marked as summed. When an outcome changes, its day is dropped
and added up again.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, bindparam, func, literal_column, select
from sqlalchemy.dialects.sqlite import insert

from contrex_model.core.arrays import Floats, Texts, time_key
from contrex_model.core.times import DAY, NEVER
from contrex_model.features.subjects import SubjectKind
from contrex_model.observations.targets import Target
from contrex_model.verification.daily_sums import (
    POPULATIONS,
    DailyScoreSums,
    Population,
    VerifiedForecasts,
)
from contrex_model.verification.outcomes import FlareAttribution, peak_fluxes
from contrex_model.verification.scores import Contingency
from contrex_storage.database import Database, each, select_fields
from contrex_storage.tables import (
    MILLION,
    attributed_flares,
    daily_sums,
    forecasts,
    model_targets,
    models,
    periods,
)

_period, _sum = periods.c, daily_sums.c
_UNSUMMED = _period.verified_at.is_not(None) & (_period.summed == literal_column("0"))
# A day's forecasts, or a live cycle's few slots on several days.
_SLOTS_AT_ONCE = 120
_NEXT_SLOTS = (
    select(_period.slot).distinct().where(_UNSUMMED).order_by("slot").limit(_SLOTS_AT_ONCE)
)
_TAKE_PERIODS = (
    periods.update()
    .where(_UNSUMMED, _period.slot.in_(_NEXT_SLOTS))
    .values(summed=1)
    .returning(periods)
)
_FORECASTS = select(forecasts).where(forecasts.c.slot.in_(select(each(bindparam("slots")))))
_FLARES = select_fields(FlareAttribution, attributed_flares).where(
    attributed_flares.c.start.between(bindparam("first"), bindparam("last"))
)
_ADD = insert(daily_sums)
_ADD = _ADD.on_conflict_do_update(
    set_={
        "first_issued_at": func.min(_sum.first_issued_at, _ADD.excluded.first_issued_at),
        "last_issued_at": func.max(_sum.last_issued_at, _ADD.excluded.last_issued_at),
    }
    | {
        name: _sum[name] + _ADD.excluded[name]
        for name in ("forecasts", "events", "probability_sum", "squared_error_sum")
    }
)
# Naming every model lets SQLite seek to a day, which follows the model in the key.
_ANY_MODEL = _sum.model_id.in_(select(models.c.id))


@dataclass(frozen=True)
class Selection:
    """Which verified forecasts to score."""

    flare_class: str = "M"
    horizon_hours: int = 24
    population: Population = "patches"
    first_day: int = 0
    last_day: int = NEVER // DAY
    model_id: int | None = None  # None for whichever was primary
    fresh: bool = False  # only those made from a record at most 4 hours old
    daily: bool = False  # only those of 00 UTC
    others: bool = False  # those of every model but that one
    spots: bool = False  # only regions with spots in the day's summary

    @property
    def span(self) -> tuple[int, int]:
        return self.first_day * DAY, (self.last_day + 1) * DAY

    def of_model(self, columns: Any) -> ColumnElement[bool]:
        chosen: ColumnElement[bool] = (
            columns.model_id == self.model_id if self.model_id else columns.is_primary == 1
        )
        return ~chosen if self.others else chosen


def update_daily_sums(db: Database) -> int:
    """Add the periods that are verified and not yet summed. Return how many outcomes they hold."""
    outcomes = 0
    while taken := _columns(db.execute(_TAKE_PERIODS)):
        verified = _verified_forecasts(db, taken)
        sums = DailyScoreSums.of(verified)
        # Whole numbers, so that a sum is the same in whatever order its parts came.
        sums = sums.replace(
            probability_sum=np.rint(sums.probability_sum * MILLION).astype(int),
            squared_error_sum=np.rint(sums.squared_error_sum * MILLION**2).astype(int),
        )
        db.insert_columns(_ADD, vars(sums))
        outcomes += int(verified.is_primary.sum())
    return outcomes


def forget_sums(db: Database, outdated: ColumnElement[bool]) -> None:
    """Drop the sums of the days that have such periods, for the next update to make again."""
    days = select(_period.slot // DAY, _period.is_disk, _period.horizon_hours).distinct()
    for day, is_disk, hours in db.rows(days.where(outdated, _period.summed == 1)):
        populations = {name for name in POPULATIONS.values() if (name == "disk") == is_disk}
        db.execute(
            daily_sums.delete()
            .where(_sum.flare_class.in_(select(model_targets.c.flare_class)), _ANY_MODEL)
            .where(_sum.horizon_hours == hours, _sum.population.in_(populations), _sum.day == day)
        )
        db.execute(
            periods.update()
            .where(_period.slot.between(day * DAY, (day + 1) * DAY - 1))
            .where(_period.is_disk == is_disk, _period.horizon_hours == hours)
            .values(summed=0)
        )


def load_daily_sums(db: Database, selection: Selection, *keys: str) -> DailyScoreSums:
    """One row for each combination of these keys. The other keys are 0."""
    query = (
        select(
            *_sum[keys],
            func.min(_sum.first_issued_at).label("first_issued_at"),
            func.max(_sum.last_issued_at).label("last_issued_at"),
            func.sum(_sum.forecasts).label("forecasts"),
            func.sum(_sum.events).label("events"),
            (func.total(_sum.probability_sum) / 1e6).label("probability_sum"),
            (func.total(_sum.squared_error_sum) / 1e12).label("squared_error_sum"),
        )
        .where(_sum.flare_class == selection.flare_class, _sum.population == selection.population)
        .where(_sum.horizon_hours == selection.horizon_hours, selection.of_model(_sum), _ANY_MODEL)
        .where(_sum.day.between(selection.first_day, selection.last_day))
        .where(_sum.fresh >= int(selection.fresh), _sum.at_midnight >= int(selection.daily))
        .where(_sum.has_spots >= int(selection.spots))
        .group_by(*_sum[keys])
    )
    if not (columns := _columns(db.execute(query))):
        return DailyScoreSums.empty()
    zeros = np.zeros_like(columns["forecasts"])
    return DailyScoreSums(*(columns.get(name, zeros) for name in DailyScoreSums.dtypes))


def running_counts(db: Database, target: Target) -> tuple[Contingency, list[str]]:
    """Of the patches to date, as plain `contrex score` counts them, and the models' names."""
    # Grouping by the next column of the key spares a sort of every row.
    yes, events = _sum.predicted, _sum.events
    cells = [said * came for said in (yes, 1 - yes) for came in (events, _sum.forecasts - events)]
    name = select(models.c.name).where(models.c.id == _sum.model_id).scalar_subquery()
    rows = db.rows(
        select(name, *map(func.sum, cells))
        .where(_sum.flare_class == target.flare_class, _sum.horizon_hours == target.horizon_hours)
        .where(_sum.population == "patches", _sum.is_primary == 1)
        .group_by(_sum.model_id)
    )
    hits, false_alarms, misses, nulls = (sum(row[cell] for row in rows) for cell in range(1, 5))
    return Contingency(hits, misses, false_alarms, nulls), [row[0] for row in rows]


def _verified_forecasts(db: Database, period: dict[str, Any]) -> VerifiedForecasts:
    """A row for each forecast and target that one of these periods verifies."""
    forecast = _columns(db.execute(_FORECASTS, {"slots": str(np.unique(period["slot"]).tolist())}))
    target = _columns(db.execute(select(model_targets).order_by(model_targets.c.position)))
    targets_of = defaultdict(list)
    for index, graph in enumerate(_graphs(target)):
        targets_of[graph].append(index)
    targets = [targets_of[graph] for graph in _graphs(forecast)]
    f, t = np.repeat(range(len(targets)), list(map(len, targets))), np.concatenate(targets)
    millionths, thresholds = _numbers(forecast["probabilities"]), target["threshold"][t]
    if (own := forecast["thresholds"].astype(bool)).any():
        thresholds[own[f]] = _numbers(forecast["thresholds"][own])

    keys = time_key(2 * period["horizon_hours"] + period["is_disk"], period["slot"])
    is_disk = forecast["kind"] == SubjectKind.DISK
    wanted = time_key(2 * target["horizon_hours"][t] + is_disk[f], forecast["slot"][f])
    order = np.argsort(keys)
    p = order[np.searchsorted(keys[order], wanted) % len(keys)]
    verified = (keys[p] == wanted) & (target["least_flux"][t] >= period["least_flux"][p])
    f, t, p = f[verified], t[verified], p[verified]

    span = {"first": int(period["start"].min()), "last": int(period["end"].max())}
    flares = FlareAttribution.from_rows(db.rows(_FLARES, span))
    kind, number, start = forecast["kind"][f], forecast["number"][f], period["start"][p]
    copied = ("kind", "number", "model_id", "is_primary", "in_sample", "basis", "has_spots")
    nullable = ("data_time", "longitude", "past_flux")
    return VerifiedForecasts(
        issued_at=start,
        **{name: forecast[name][f] for name in copied},
        **{name: forecast[name].astype(float)[f] for name in nullable},
        **{name: target[name][t] for name in ("flare_class", "horizon_hours", "least_flux")},
        numbered=(forecast["noaa_ars"] != "")[f],
        probability=millionths[verified] / MILLION,
        threshold=thresholds[verified] / MILLION,
        peak_flux=peak_fluxes(flares, kind, number, start, period["end"][p]),
    )


def _numbers(arrays: Texts) -> Floats:
    """The elements of these JSON arrays, end to end."""
    return np.fromstring(",".join(array[1:-1] for array in arrays), sep=",")


def _graphs(columns: dict[str, Any]) -> list[tuple[Any, ...]]:
    return list(
        zip(*(columns[name].tolist() for name in ("model_id", "kind", "basis")), strict=True)
    )


def _columns(result: Any) -> dict[str, Any]:
    """An array for each column, or none at all if there are no rows."""
    return dict(zip(result.keys(), map(np.array, zip(*result.all(), strict=True)), strict=False))
