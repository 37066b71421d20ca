"""A region's sunspots as inputs, from the newest summary that is known."""

import numpy as np

from contrex_model.core.arrays import Floats, Ints, take
from contrex_model.core.times import DAY
from contrex_model.features.in_view import Columns, InView
from contrex_model.features.regions import LONGEST_PASSAGE, rows_of
from contrex_model.features.subjects import SubjectKind
from contrex_model.features.unlisted_regions import LISTED_FOR
from contrex_model.observations.flares import NO_REGION
from contrex_model.observations.summaries import RegionSummaries

MEASURES = ("area", "extent", "spot_count")
# Their values in a small group.
_SMALL = np.array([30, 3, 3])
# Each of McIntosh's three letters, from the simplest to the most complex.
_MCINTOSH = {"size": "AHBCDEF", "penumbra": "xrsahk", "compactness": "xoic"}
_MOUNT_WILSON = ("beta", "gamma", "delta")
SPOT_COLUMNS = (*MEASURES, *_MCINTOSH, *_MOUNT_WILSON)


def spots_of(summaries: RegionSummaries, noaa_ar: Ints, time: Ints, days_ago: int = 0) -> Floats:
    """[row, SPOT_COLUMNS]. A region that a later summary omits has no spots; NaN is unknown."""
    if days_ago:
        time = summaries.newest_day(time) - (days_ago - 1) * DAY - 1
    row, then = summaries.newest_of(noaa_ar, time), summaries.newest_day(time)
    last = take(summaries.position_at, row, 0)
    known = (row >= 0) & (last >= then - LONGEST_PASSAGE) & (then >= time - LISTED_FOR)
    listed = last == then
    rows, index = np.unique(row[known & listed], return_inverse=True)
    spots = np.where(known[:, None], np.zeros(len(SPOT_COLUMNS)), np.nan)
    spots[known & listed] = _as_numbers(summaries[rows])[index]
    return spots


def spot_features(view: InView) -> Columns:
    """A patch has the sum of its regions' measures, and the most complex of their classes."""
    spots, yesterday = (_spots_in_view(view, days_ago) for days_ago in (0, 1))
    now, before = (np.log1p(each[:, : len(MEASURES)] / _SMALL) for each in (spots, yesterday))
    columns = np.column_stack([now, spots[:, len(MEASURES) :]]).T
    area, subjects, unknown = spots[:, 0], view.subjects, np.isnan(spots).all(axis=1)
    patch = rows_of(subjects[subjects.kind == SubjectKind.PATCH], subjects.harpnum, subjects.time)
    share = (area + _SMALL[0] / 3) / (take(area, patch) + _SMALL[0] / 3)
    return {f"spots_{name}": each for name, each in zip(SPOT_COLUMNS, columns, strict=True)} | {
        "spots_unknown": unknown * 1.0,
        "spots_none": np.where(unknown, np.nan, ~(spots > 0).any(axis=1)),
        "spots_area_change": now[:, 0] - before[:, 0],
        "spots_count_change": now[:, 2] - before[:, 2],
        "patch_share": np.log(np.nan_to_num(share, nan=1)),
        "patch_regions": np.log(take(subjects.region_count, patch, 1).clip(1)),
    }


def _spots_in_view(view: InView, days_ago: int) -> Floats:
    subjects, (patch, region) = view.subjects, view.pairs
    numbers = np.where(subjects.kind == SubjectKind.PATCH, NO_REGION, subjects.number)
    spots = spots_of(view.observations.summaries, numbers, subjects.time, days_ago)
    of_members, sums = spots[region], np.zeros((len(spots), len(MEASURES)))
    np.fmax.at(spots, patch, of_members)
    np.add.at(sums, patch, np.nan_to_num(of_members[:, : len(MEASURES)]))
    spots[:, : len(MEASURES)] = np.maximum(spots[:, : len(MEASURES)], sums)
    return spots


def _as_numbers(summaries: RegionSummaries) -> Floats:
    letters = [
        [
            order.find(mcintosh[place]) if len(mcintosh) == 3 else np.nan
            for mcintosh in summaries.mcintosh
        ]
        for place, order in enumerate(_MCINTOSH.values())
    ]
    kinds = [
        [name in each if each else np.nan for each in summaries.mount_wilson]
        for name in _MOUNT_WILSON
    ]
    classes = np.where(summaries.area == 0, np.nan_to_num(letters + kinds), letters + kinds)
    return np.column_stack([*(getattr(summaries, name) for name in MEASURES), *classes])
