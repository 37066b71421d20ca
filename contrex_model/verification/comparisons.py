"""Our forecasts beside references, always on the same rows and with a paired interval."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from contrex_model.core.arrays import Bools, Floats, Ints, Table, time_key
from contrex_model.core.spans import Spans
from contrex_model.core.times import DAY, HOUR
from contrex_model.features.subjects import SubjectKind
from contrex_model.observations.swpc import SwpcForecasts
from contrex_model.verification.daily_sums import DailyScoreSums, resampling_groups
from contrex_model.verification.outcomes import FlareAttribution, peak_fluxes
from contrex_model.verification.scores import (
    Interval,
    ratio,
    resampled_interval,
    too_few_events,
    too_few_to_judge,
    tss_of,
)

RATE_DAYS = 120
# A young database has no 120 days behind it. A rate from fewer days than this is not used.
_LEAST_RATE_DAYS = 7

Score = Literal["TSS", "Brier"]
Verdict = Literal[
    "better", "worse", "not shown to differ", "too few events", "too few quiet periods", "in-sample"
]


@dataclass(frozen=True)
class Comparison:
    reference: str
    score: Score
    forecasts: int
    days: int
    unmatched: int  # rows that only one side has
    in_sample: int  # rows that a side was trained on: left out, unless there are no others
    event_rate: float
    ours: float
    theirs: float
    difference_interval: Interval  # of ours minus theirs
    verdict: Verdict
    skill: float  # for Brier scores, 1 − ours / theirs


class PairedRows(Table):
    """What both sides forecast. A row may sum several forecasts."""

    group: Ints  # of rows that are resampled together
    day: Ints
    forecasts: Ints
    events: Ints
    in_sample: Bools
    addends: Floats  # the first half of its columns sums to our score, the second to theirs


def against_persistence(ours: DailyScoreSums) -> Comparison:
    known = ours[ours.persistence >= 0]
    addends = np.hstack([known.cells(), known.cells(known.persistence)])
    return _compare_sums("persistence", "TSS", ours, known, addends)


def against_rate(ours: DailyScoreSums, rate: Floats) -> Comparison:
    """`rate` has the event rate of the days before each row, or NaN."""
    known, rate = ours[np.isfinite(rate)], rate[np.isfinite(rate)]
    theirs = known.events * (1 - rate) ** 2 + (known.forecasts - known.events) * rate**2
    addends = np.column_stack([known.squared_error_sum, known.forecasts, theirs, known.forecasts])
    return _compare_sums(f"{RATE_DAYS}-day rate", "Brier", ours, known, addends)


def against_shadow(name: str, ours: DailyScoreSums, shadow: DailyScoreSums) -> list[Comparison]:
    """On the days of each subject on which both models made the same number of forecasts."""
    both = DailyScoreSums.concat([ours, shadow])
    mine = np.arange(len(both)) < len(ours)
    cell = np.unique(time_key(both.subjects(), both.day), return_inverse=True)[1]
    shared = np.bincount(cell, np.where(mine, both.forecasts, -both.forecasts))[cell] == 0
    both, mine = both[shared], mine[shared]
    unmatched = int(ours.forecasts.sum() + shadow.forecasts.sum() - both.forecasts.sum())
    in_sample = np.bincount(cell[shared], both.in_sample)[cell[shared]] > 0
    sums: dict[Score, Any] = {
        "TSS": both.cells(),
        "Brier": np.column_stack([both.squared_error_sum, both.forecasts]),
    }
    counts = (both.groups(), both.day, both.forecasts * mine, both.events * mine, in_sample)
    ours_only = mine[:, None]
    return [
        compare_paired(
            name,
            score,
            PairedRows(*counts, np.hstack([part * ours_only, part * ~ours_only])),
            unmatched,
        )
        for score, part in sums.items()
    ]


def trailing_rate(day: Ints, forecasts: Ints, events: Ints, days: Ints, lag_days: int) -> Floats:
    """The event rate over the 120 days that ended `lag_days` before each of `days`."""
    known, index = np.unique(day, return_inverse=True)
    first, last = np.searchsorted(known, [days - lag_days - RATE_DAYS, days - lag_days])
    totals = [np.append(0, np.bincount(index, column).cumsum()) for column in (events, forecasts)]
    rate = ratio(*(total[last] - total[first] for total in totals))
    return np.asarray(np.where(last - first >= _LEAST_RATE_DAYS, rate, np.nan))


def disk_rate(
    attributed: FlareAttribution, coverage: Spans, least_flux: float, horizon_hours: int, days: Ints
) -> Floats:
    """The share of the last 120 reported days on which a period with such a flare began."""
    lag_days = (horizon_hours - 1) // 24
    day = np.arange(days.min() - RATE_DAYS - lag_days, days.max())
    start, end = day * DAY, day * DAY + horizon_hours * HOUR
    reported = coverage.cover(start, end)
    flared = peak_fluxes(attributed, SubjectKind.DISK, 0 * day, start, end) >= least_flux
    ones = np.ones(len(day), np.int64)
    return trailing_rate(day[reported], ones[reported], (ones * flared)[reported], days, lag_days)


def against_swpc(
    theirs: SwpcForecasts,
    our_times: Ints,
    ours: Floats,
    in_sample: Bools,
    attributed: FlareAttribution,
    coverage: Spans,
    least_flux: float,
) -> Comparison:
    """Each side is verified on its own 24 hours. `ours` is NaN where we had no forecast."""
    matched = np.isfinite(ours)
    kind = np.where(theirs.noaa_ar, SubjectKind.REGION, SubjectKind.DISK)
    errors, flared = [], []
    for start, probability in ((our_times, ours), (theirs.valid_from, theirs.probability)):
        matched &= coverage.cover(start, start + DAY)
        flared.append(
            peak_fluxes(attributed, kind, theirs.noaa_ar, start, start + DAY) >= least_flux
        )
        errors.append((probability - flared[-1]) ** 2)
    ones = np.ones(len(ours), np.int64)
    day, addends = theirs.valid_from // DAY, np.column_stack([errors[0], ones, errors[1], ones])
    groups = resampling_groups(kind, theirs.noaa_ar, day)
    rows = PairedRows(groups, day, ones, ones * flared[0], in_sample, addends)
    return compare_paired("SWPC", "Brier", rows[matched], int((~matched).sum()))


def _compare_sums(
    reference: str, score: Score, ours: DailyScoreSums, known: DailyScoreSums, addends: Any
) -> Comparison:
    counts = (known.groups(), known.day, known.forecasts, known.events, known.in_sample > 0)
    unmatched = int(ours.forecasts.sum() - known.forecasts.sum())
    return compare_paired(reference, score, PairedRows(*counts, addends), unmatched)


def compare_paired(reference: str, score: Score, rows: PairedRows, unmatched: int) -> Comparison:
    in_sample = int(rows.forecasts[rows.in_sample].sum())
    if not rows.in_sample.all():
        rows = rows[~rows.in_sample]
    formula: Callable[..., Any] = tss_of if score == "TSS" else ratio
    half = rows.addends.shape[1] // 2
    ours, theirs = (float(formula(*sums)) for sums in rows.addends.sum(axis=0).reshape(2, half))
    interval = (np.nan, np.nan)
    if not (verdict := _why_no_verdict(rows)):
        interval = resampled_interval(
            rows.group, rows.addends, lambda *sums: formula(*sums[:half]) - formula(*sums[half:])
        )
    return Comparison(
        reference=reference,
        score=score,
        forecasts=int(rows.forecasts.sum()),
        days=len(np.unique(rows.day)),
        unmatched=unmatched,
        in_sample=in_sample,
        event_rate=float(ratio(rows.events.sum(), rows.forecasts.sum())),
        ours=ours,
        theirs=theirs,
        difference_interval=interval,
        verdict=verdict or _verdict(score, *interval),
        skill=float(1 - ratio(ours, theirs)) if score == "Brier" else np.nan,
    )


def _why_no_verdict(rows: PairedRows) -> Verdict | None:
    if rows.in_sample.any():
        return "in-sample"
    if too_few_events(rows.group, rows.events):
        return "too few events"
    if too_few_to_judge(rows.group, rows.events, rows.forecasts):
        return "too few quiet periods"
    return None


def _verdict(score: Score, low: float, high: float) -> Verdict:
    if np.isnan(low):
        return "too few events"
    if low <= 0 <= high:
        return "not shown to differ"
    # A lower Brier score is the better one.
    return "better" if (low > 0) == (score == "TSS") else "worse"
