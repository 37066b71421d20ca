"""Rows that one graph learns from, and how they are split for validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from contrex_model.core.arrays import Bools, Floats, Ints
from contrex_model.core.times import DAY, HOUR

SAMPLE_EVERY = 3 * HOUR
FOLDS = 4
_RUNS_PER_FOLD = 6


@dataclass(frozen=True, eq=False)
class Examples:
    time: Ints
    group: Ints  # rows that depend on each other: a patch, or a week of the disk; in order of time
    is_calibration_series: Bools  # of the series, live or definitive, that the model is meant for
    degraded: Bools  # an input was withheld or delayed: the row teaches, and does not calibrate
    windows: Floats  # [row, slot, parameter], raw
    outcomes: Floats  # [row, target]: 1, 0 or NaN
    flaring: Bools  # an M or X flare follows within a day
    features: dict[str, Floats]

    @classmethod
    def of_disk(
        cls,
        times: Ints,
        outcomes: Floats,
        flaring: Bools,
        features: dict[str, Floats],
        *,
        is_calibration_series: bool = True,
        degraded: bool = False,
    ) -> Examples:
        """Grouped by weeks, or by days if there are too few weeks to share among the folds."""
        return cls(
            time=times,
            group=times // (7 * DAY if np.ptp(times) > 60 * DAY else DAY),
            is_calibration_series=np.full(len(times), is_calibration_series),
            degraded=np.full(len(times), degraded),
            windows=np.empty((len(times), 1, 0), np.float32),
            outcomes=outcomes,
            flaring=flaring,
            features=features,
        )

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Ints | Bools | slice) -> Examples:
        *columns, features = vars(self).values()
        chosen = {name: values[rows] for name, values in features.items()}
        return Examples(*(column[rows] for column in columns), features=chosen)  # type: ignore[misc]

    @classmethod
    def concat(cls, parts: Sequence[Examples]) -> Examples:
        *columns, tables = zip(*(vars(part).values() for part in parts), strict=True)
        features = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return cls(*map(np.concatenate, columns), features=features)  # type: ignore[misc, arg-type]

    def matrix(self, names: Sequence[str]) -> Floats:
        columns = np.array([self.features[name] for name in names], np.float32)
        return columns.reshape(len(names), len(self)).T

    def calibrating(self) -> Bools:
        return self.is_calibration_series & ~self.degraded

    def flaring_groups(self) -> int:
        return len(np.unique(self.group[self.flaring]))

    def folds(self) -> Ints:
        """Deal out runs of consecutive groups, so that each fold gets its share of the flares."""
        flaring = np.unique(self.group[self.flaring])
        if len(flaring) < 2:
            flaring = np.unique(self.group)
        run = max(1, len(flaring) // (FOLDS * _RUNS_PER_FOLD))
        return np.searchsorted(flaring, self.group) // run % FOLDS
