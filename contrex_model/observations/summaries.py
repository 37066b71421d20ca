"""SWPC's daily Solar Region Summary: where each numbered region is, and what spots it has."""

import numpy as np

from contrex_model.core.arrays import (
    Bools,
    Floats,
    Ints,
    Table,
    Texts,
    newest_known,
    take,
    time_key,
)
from contrex_model.core.times import MINUTE

# A summary describes the Sun at 00:00 UTC, and is issued this much later.
SUMMARY_DELAY = 30 * MINUTE
# The columns from `area` on, of a region without spots.
NO_SPOTS = (0, 0, 0, "", "")


class RegionSummaries(Table):
    """A row for each day and region. One without spots has 0 for its measures; NaN is unknown."""

    noaa_ar: Ints  # in full (13664)
    position_at: Ints  # the midnight at which the row holds
    known_at: Ints
    latitude: Floats
    longitude: Floats  # west positive, unlike SWPC's feed
    area: Floats  # of the spots, in millionths of a hemisphere
    extent: Floats  # of the spots, in degrees of longitude
    spot_count: Floats
    mcintosh: Texts  # "Fkc", or ""
    mount_wilson: Texts  # "beta-gamma-delta", or ""

    def has_spots(self) -> Bools:
        return np.asarray((self.spot_count > 0) | (self.area > 0) | (self.mcintosh != ""))

    def newest_day(self, times: Ints) -> Ints:
        """The `position_at` of the newest summary that is known at each time, or 0."""
        order = np.argsort(self.known_at)
        days: Ints = np.append(0, np.maximum.accumulate(self.position_at[order]))
        return days[np.searchsorted(self.known_at[order], times, "right")]

    def newest_of(self, noaa_ar: Ints, times: Ints) -> Ints:
        """The index of each region's newest row that is known at its time, or -1."""
        order = np.argsort(time_key(self.noaa_ar, self.position_at))
        return take(
            order, newest_known(self.noaa_ar[order], self.known_at[order], noaa_ar, times), -1
        )

    def each_once(self) -> RegionSummaries:
        """By day and region. Of a row given twice, the last counts."""
        _, last = np.unique(time_key(self.noaa_ar, self.position_at)[::-1], return_index=True)
        rows = self[::-1][last]
        return rows[np.argsort(rows.position_at, kind="stable")]
