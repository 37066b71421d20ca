"""Regions that flared, went behind the west limb, and are due back at the east one."""

import numpy as np

from contrex_model.core.arrays import Floats, Ints, Table, expand_ranges, take, time_key
from contrex_model.core.times import DAY
from contrex_model.features.history import HISTORY
from contrex_model.features.in_view import Columns, InView
from contrex_model.features.regions import HIDDEN_DEGREES, SUMMARY_HISTORY
from contrex_model.observations.flares import Flares
from contrex_model.observations.positions import CARRINGTON_SECONDS_A_DEGREE, LIMB_DEGREES
from contrex_model.observations.summaries import RegionSummaries

# How far back the summaries and flares must reach.
MEMORY = SUMMARY_HISTORY
_EAST_LIMB_DEGREES = 360 - LIMB_DEGREES
# SWPC takes a day or two to give a region that has returned its new number.
_OVERDUE_AFTER = 2 * DAY


class ReturningRegions(Table):
    """One row per time and region. Its flares are those of the last HISTORY."""

    time: Ints
    noaa_ar: Ints
    latitude: Floats
    due_at: Ints  # at the east limb
    m_flares: Ints
    x_flares: Ints
    peak_flux: Floats


def returning_regions(summaries: RegionSummaries, flares: Flares, times: Ints) -> ReturningRegions:
    """The hidden regions that had an M or X flare, by time and then by when they are due."""
    flares = flares[flares.levels() >= 2].by_start()
    index, flare = expand_ranges(*np.searchsorted(flares.start, [times - HISTORY, times]))
    known = flares.known_at[flare] <= times[index]
    index, flares = index[known], flares[flare[known]]
    keys = time_key(index, flares.noaa_ar)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    time, noaa_ar = times[index[first]], flares.noaa_ar[first]
    peak_flux = np.zeros(len(first))
    np.maximum.at(peak_flux, group, flares.flux)

    row = summaries.newest_of(noaa_ar, time)
    elapsed, latitude = time - take(summaries.position_at, row, 0), take(summaries.latitude, row)
    longitude = take(summaries.longitude, row) + elapsed / CARRINGTON_SECONDS_A_DEGREE
    wait = (_EAST_LIMB_DEGREES - longitude) * CARRINGTON_SECONDS_A_DEGREE
    m_flares, x_flares = (
        np.bincount(group[flares.levels() == level], minlength=len(first)) for level in (2, 3)
    )
    due_at = time + np.nan_to_num(wait).astype(np.int64)
    regions = ReturningRegions(time, noaa_ar, latitude, due_at, m_flares, x_flares, peak_flux)
    regions = regions[(longitude > HIDDEN_DEGREES) & (wait > -_OVERDUE_AFTER) & (elapsed <= MEMORY)]
    return regions[np.lexsort((regions.due_at, regions.time))]


def returning_features(view: InView) -> Columns:
    """The M and X flares of the regions that are due back about now."""
    seen, times = view.observations, view.times
    regions = returning_regions(seen.summaries, seen.flares, times)
    nearness = np.exp(-np.square((regions.due_at - regions.time) / (2 * DAY)))
    amounts = np.log1p(regions.m_flares + 3 * regions.x_flares) * nearness
    return {"returning": np.bincount(np.searchsorted(times, regions.time), amounts, len(times))}
