"""How TSS and its interval settled down as a period's forecasts were verified."""

from dataclasses import dataclass

import numpy as np

from contrex_model.arrays import Floats, Ints
from contrex_model.scores import (
    Contingency,
    Interval,
    central_interval,
    lots_of,
    resample,
    too_few_events,
    tss_of,
)
from contrex_model.tallies import Tallies
from contrex_model.times import DAY, format_date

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
    groups, point = tallies.groups(), np.searchsorted(days, tallies.day)
    lots = lots_of(groups)
    persistence = tallies.cells(tallies.persistence) * (tallies.persistence >= 0)[:, None]

    def to_date(cells: Ints, part: Ints | int, parts: int) -> Floats:
        """[part, cell, day]: each part's counts up to each of the days."""
        sums = [np.bincount(part * len(days) + point, cell, parts * len(days)) for cell in cells.T]
        return np.stack(sums).reshape(4, parts, len(days)).cumsum(axis=2).swapaxes(0, 1)

    by_lot = to_date(tallies.cells(), lots, int(lots.max()) + 1)
    resampled = resample(by_lot.reshape(len(by_lot), -1)).reshape(-1, 4, len(days))
    ours, theirs = by_lot.sum(axis=0), to_date(persistence, 0, 1)[0]
    scores = []
    for index, day in enumerate(days.tolist()):
        events = Contingency(*by_lot[:, :, index].T).events
        few = too_few_events(np.arange(len(events)), events)
        reference = Contingency(*theirs[:, index])
        scores.append(
            RunningScore(
                format_date(int(day) * DAY),
                float(tss_of(*ours[:, index])),
                (np.nan, np.nan) if few else central_interval(tss_of(*resampled[:, :, index].T)),
                *map(float, (reference.tss, reference.pod, reference.pofd)),
            )
        )
    return scores
