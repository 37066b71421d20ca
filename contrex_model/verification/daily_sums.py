"""Sums over verified forecasts. Every score, interval and comparison is made from these."""

from typing import Literal, Self

import numpy as np

from contrex_model.core.arrays import Bools, Floats, Ints, Table, Texts
from contrex_model.core.times import DAY, MINUTE, SLOT
from contrex_model.features.basis import Basis
from contrex_model.features.subjects import FRESH_FOR, SubjectKind, subject_keys

# The subjects that are scored together.
Population = Literal["disk", "patches", "regions"]
POPULATIONS: dict[str, Population] = {
    SubjectKind.DISK: "disk",
    SubjectKind.PATCH: "patches",
    SubjectKind.UNLISTED: "patches",
    SubjectKind.REGION: "regions",
}
# Sums are stored with their places in these lists: a change needs a migration that drops them.
ZONES = ("unknown", "east limb", "east", "centre", "west", "west limb")
BIN_EDGES = (0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
_ZONE_EDGES = (-np.inf, -70, -30, 30.5, 70.5)

# data_time is UTC, which is less than a minute behind a record's nominal time.
FRESH_AGE = FRESH_FOR + MINUTE
WITHOUT_FIELD = (Basis.HISTORY_ONLY, Basis.CLIMATOLOGY)

_MERGED_BY = {
    "first_issued_at": np.minimum,
    "last_issued_at": np.maximum,
    **dict.fromkeys(("forecasts", "events", "probability_sum", "squared_error_sum"), np.add),
}


class VerifiedForecasts(Table):
    """One row per forecast and target."""

    issued_at: Ints
    kind: Texts
    number: Ints
    model_id: Ints
    is_primary: Ints
    in_sample: Ints
    basis: Texts
    numbered: Bools
    has_spots: Ints
    data_time: Floats  # NaN where unknown, as for the next two
    longitude: Floats
    past_flux: Floats
    flare_class: Texts
    horizon_hours: Ints
    least_flux: Floats
    probability: Floats
    threshold: Floats
    peak_flux: Floats


class DailyScoreSums(Table):
    """Each row sums the forecasts that agree in all keys: the fields up to `predicted`."""

    flare_class: Texts
    population: Texts
    kind: Texts
    basis: Texts
    horizon_hours: Ints
    day: Ints
    number: Ints
    model_id: Ints
    is_primary: Ints
    fresh: Ints  # made from a record at most 4 hours old
    at_midnight: Ints
    in_sample: Ints
    numbered: Ints
    has_spots: Ints
    zone: Ints  # into ZONES
    persistence: Ints  # whether the last 24 hours had such a flare; -1 if unknown
    bin: Ints  # into BIN_EDGES
    predicted: Ints
    first_issued_at: Ints
    last_issued_at: Ints
    forecasts: Ints
    events: Ints
    probability_sum: Floats
    squared_error_sum: Floats

    @classmethod
    def of(cls, rows: VerifiedForecasts) -> Self:
        events = rows.peak_flux >= rows.least_flux
        kinds, kind = np.unique(rows.kind, return_inverse=True)
        recent = rows.issued_at - rows.data_time <= FRESH_AGE
        singles = cls(
            **{name: column for name, column in vars(rows).items() if name in cls.dtypes},
            population=np.array([POPULATIONS[name] for name in kinds], str)[kind],
            day=rows.issued_at // DAY,
            fresh=1 * (recent & ~np.isin(rows.basis, WITHOUT_FIELD)),
            at_midnight=1 * (rows.issued_at % DAY < SLOT),
            zone=np.digitize(rows.longitude, _ZONE_EDGES) * ~np.isnan(rows.longitude),
            persistence=np.where(np.isnan(rows.past_flux), -1, rows.past_flux >= rows.least_flux),
            bin=np.digitize(rows.probability, BIN_EDGES[1:-1]),
            predicted=1 * (rows.probability >= rows.threshold),
            first_issued_at=rows.issued_at,
            last_issued_at=rows.issued_at,
            forecasts=np.ones(len(rows), np.int64),
            events=1 * events,
            probability_sum=rows.probability,
            squared_error_sum=(rows.probability - events) ** 2,
        )
        keys = [column for name, column in vars(singles).items() if name not in _MERGED_BY]
        # In the order of their key, so that storing them touches each page once.
        order = np.lexsort(keys[::-1])
        differs = np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)
        starts = np.flatnonzero(np.append(True, differs)[: len(rows)])
        sums = {
            name: merge.reduceat(vars(singles)[name][order], starts)
            for name, merge in _MERGED_BY.items()
        }
        return singles[order[starts]].replace(**sums)

    def cells(self, yes: Ints | None = None) -> Ints:
        """[row, 4]: the counts of Contingency, for our own yes and no unless others are given."""
        yes = self.predicted if yes is None else yes
        events, quiet = self.events, self.forecasts - self.events
        return np.array([yes * events, (1 - yes) * events, yes * quiet, (1 - yes) * quiet]).T

    def subjects(self) -> Ints:
        return subject_keys(self.kind, self.number)

    def groups(self) -> Ints:
        return resampling_groups(self.kind, self.number, self.day)


def resampling_groups(kind: Texts, number: Ints, day: Ints) -> Ints:
    """What may be taken as independent: whole regions, and whole weeks of the disk."""
    return np.where(kind == SubjectKind.DISK, day // 7, subject_keys(kind, number))
