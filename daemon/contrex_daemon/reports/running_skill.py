"""How TSS and its interval settled down as a period's forecasts were verified."""

from dataclasses import dataclass

import numpy as np

from contrex_model.comparisons import LEAST_FLARING_GROUPS
from contrex_model.scores import Contingency, resampled_interval
from contrex_model.times import DAY, format_date
from contrex_model.verification import Interval, Tallies, tss_of

_MOST_POINTS = 30


@dataclass(frozen=True)
class RunningScore:
    """From the period's first day to this one. The interval is undefined while events are few."""

    day: str
    tss: float
    tss_interval: Interval
    persistence_tss: float  # these three leave out the forecasts whose day before went unreported
    persistence_pod: float
    persistence_pofd: float


def running_scores(tallies: Tallies) -> list[RunningScore]:
    if not len(tallies):
        return []
    days = np.unique(np.linspace(tallies.day.min(), tallies.day.max(), _MOST_POINTS).round())
    groups, group = np.unique(tallies.groups(), return_inverse=True)
    persistence = tallies.cells(tallies.persistence) * (tallies.persistence >= 0)[:, None]
    sums = np.zeros((len(days), len(groups), 8))
    cells = np.hstack([tallies.cells(), persistence])
    np.add.at(sums, (np.searchsorted(days, tallies.day), group), cells)
    scores = []
    for day, so_far in zip(days.tolist(), sums.cumsum(axis=0), strict=True):
        ours, theirs = so_far[:, :4], Contingency(*so_far[:, 4:].sum(axis=0))
        enough = np.count_nonzero(Contingency(*ours.T).events) >= LEAST_FLARING_GROUPS
        scores.append(
            RunningScore(
                format_date(int(day) * DAY),
                float(tss_of(*ours.sum(axis=0))),
                resampled_interval(groups, ours, tss_of) if enough else (np.nan, np.nan),
                *map(float, (theirs.tss, theirs.pod, theirs.pofd)),
            )
        )
    return scores
