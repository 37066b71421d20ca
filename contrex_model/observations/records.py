"""SHARP records: one patch's parameters at one 12-minute slot."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Self

import numpy as np

from contrex_model.core.arrays import Bools, Floats, Ints, Table, Texts, time_key
from contrex_model.core.times import MINUTE
from contrex_model.observations.parameters import PARAMETERS

# How late the live series is (median). Records read from files become known this long after T_REC.
RECORD_DELAY = 80 * MINUTE

NO_QUALITY = -1
# JSOC sets 0x400 on nearly every live record, so "QUALITY == 0" would reject them all. These bits
# mean no data, failures, an open loop, an eclipse or poor quality.
UNUSABLE_QUALITY_BITS = 0xFFFE4320

_USFLUX = PARAMETERS.index("USFLUX")


class Series(StrEnum):
    """The two series number their patches independently, so they must never be mixed."""

    LIVE = "hmi.sharp_cea_720s_nrt"
    DEFINITIVE = "hmi.sharp_cea_720s"


class Records(Table):
    harpnum: Ints
    t_rec: Ints
    known_at: Ints
    quality: Ints  # NO_QUALITY where it was not given
    noaa_ars: Texts  # "13664,13668", or "" while the patch has no number
    latitude: Floats  # degrees; NaN where unknown
    longitude: Floats  # degrees from the central meridian, west positive
    suspect: Bools  # part of a jump across patches; readers leave this False
    values: Floats  # [record, 24] in the order of PARAMETERS; NaN where nothing was measured

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", self.values.reshape(-1, len(PARAMETERS)))

    def sorted(self) -> Self:
        """Order by patch, then time."""
        return self[np.argsort(time_key(self.harpnum, self.t_rec), kind="stable")]

    def each_once(self) -> Self:
        """Order by patch and time, keeping the last of each."""
        keys = time_key(self.harpnum, self.t_rec)
        order = np.argsort(keys, kind="stable")
        return self[order[np.diff(keys[order], append=-1) != 0]]

    def usable(self) -> Bools:
        """Which records are measurements that a model may see."""
        flagged = (self.quality != NO_QUALITY) & (self.quality & UNUSABLE_QUALITY_BITS != 0)
        empty_patch = self.values[:, _USFLUX] == 0
        measured = np.isfinite(self.values).any(axis=1)
        usable: Bools = measured & ~(flagged | empty_patch | self.suspect)
        return usable

    def available_parameters(self) -> list[str]:
        return [PARAMETERS[i] for i in np.flatnonzero(np.isfinite(self.values).any(axis=0))]


@dataclass(frozen=True)
class RecordBatch:
    """One answer from a source of records."""

    records: Records
    # The span of T_REC, [start, end), that need not be asked for again.
    covers: tuple[int, int] | None = None


@lru_cache(maxsize=4096)
def region_numbers(noaa_ars: str) -> tuple[int, ...]:
    return tuple(int(number) for number in noaa_ars.split(",") if number)
