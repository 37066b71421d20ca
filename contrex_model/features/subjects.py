"""What is forecast at a given time: the disk, patches, and NOAA regions."""

from enum import StrEnum
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from contrex_model.core.arrays import (
    Bools,
    Floats,
    Ints,
    Table,
    Texts,
    expand_ranges,
    first_of_each,
    newest_known,
    take,
)
from contrex_model.core.times import DAY, HOUR, tai_to_utc
from contrex_model.observations.positions import MATCH_DEGREES, degrees_apart, rotate
from contrex_model.observations.records import Records, region_numbers


class SubjectKind(StrEnum):
    DISK = "disk"
    PATCH = "patch"
    REGION = "region"
    # A NOAA region that no patch lists, forecast and scored among the patches.
    UNLISTED = "unlisted"


class Subject(NamedTuple):
    kind: str
    number: int  # a HARP or a NOAA number; 0 for the disk


DISK = Subject(SubjectKind.DISK, 0)
NO_PATCH = NO_RECORD = 0

# A patch retires once the series has this much of newer records without it.
RETIRE_AFTER = 3 * HOUR
# Silence of the whole series retires nothing, until the Sun has turned every patch out of sight.
DISK_PASSAGE = 14 * DAY
# An older field is held: a model is told its age, and one that cannot be told does without it.
FRESH_FOR = 4 * HOUR


class Subjects(Table):
    """One row per forecast time and subject, holding only what was known at that time."""

    time: Ints
    kind: Texts
    number: Ints
    noaa_ars: Texts
    region_count: Ints  # of the NOAA regions that it holds or is
    harpnum: Ints  # its current patch, or NO_PATCH
    field_harpnum: Ints  # that, or the patch that it was last in
    first_t_rec: Ints  # these four are that patch's, or NO_RECORD
    newest_t_rec: Ints
    usable_t_rec: Ints
    field_t_rec: Ints  # where its window ends
    latitude: Floats  # at `time`
    longitude: Floats

    @classmethod
    def named(cls, kind: SubjectKind, time: Ints, number: Ints, **columns: Any) -> Subjects:
        """Subjects of which nothing is known but these columns."""
        if kind in (SubjectKind.REGION, SubjectKind.UNLISTED):
            columns["noaa_ars"] = number.astype(str).astype(object)
            columns["region_count"] = np.ones(len(time), np.int64)
        kinds = np.full(len(time), kind)
        return cls.blank(len(time), time=time, kind=kinds, number=number, **columns)

    def data_time(self) -> Ints:
        """The newest usable record's time in UTC."""
        return np.where(self.usable_t_rec == NO_RECORD, NO_RECORD, tai_to_utc(self.usable_t_rec))

    def fresh(self) -> Bools:
        # By the record's nominal time: TAI's few seconds must not cost the slot at exactly 4 hours.
        return self.time - self.usable_t_rec <= FRESH_FOR

    def field_is_held(self) -> Bools:
        return ~self.fresh() | (self.field_t_rec < self.usable_t_rec)


def subject_keys(kind: Texts | str, number: Ints) -> Ints:
    """An integer to sort and search subjects by. A region has one key, listed or not."""
    return np.asarray(2 * number + (kind == SubjectKind.PATCH))


def current_patches(records: Records, times: Ints) -> Subjects:
    """The patches that are current at each of the ascending `times`, by time and then HARP.

    `records` is sorted by patch and time, and may hold records that are not known yet.
    """
    harpnums, first, counts = np.unique(records.harpnum, return_index=True, return_counts=True)
    patch, time_index = expand_ranges(
        np.searchsorted(times, records.t_rec[first]),
        np.searchsorted(times, records.t_rec[first + counts - 1] + DISK_PASSAGE, "right"),
    )
    time = times[time_index]
    newest = newest_known(records.harpnum, records.known_at, harpnums[patch], time)
    t_rec = records.t_rec[newest]
    current = (
        (newest >= 0)
        & (_newest_in_series(records, times)[time_index] - t_rec < RETIRE_AFTER)
        & (time - t_rec <= DISK_PASSAGE)
    )
    rows = np.flatnonzero(current)[np.argsort(time_index[current], kind="stable")]
    patch, time, newest = patch[rows], time[rows], newest[rows]
    usable_t_rec = take(records.t_rec, newest_usable(records, harpnums[patch], time), NO_RECORD)
    noaa_ars, latitude = records.noaa_ars[newest], records.latitude[newest]
    return Subjects.named(
        SubjectKind.PATCH,
        time,
        harpnums[patch],
        noaa_ars=noaa_ars,
        region_count=np.array([len(region_numbers(each)) for each in noaa_ars], np.int64),
        harpnum=harpnums[patch],
        field_harpnum=harpnums[patch],
        first_t_rec=records.t_rec[first[patch]],
        newest_t_rec=records.t_rec[newest],
        usable_t_rec=usable_t_rec,
        field_t_rec=usable_t_rec,
        latitude=latitude,
        longitude=rotate(latitude, records.longitude[newest], time - records.t_rec[newest]),
    )


def newest_usable(records: Records, harpnum: Ints, time: Ints) -> Ints:
    """The index of each patch's last usable record that is known at its time, or -1."""
    usable = np.flatnonzero(records.usable())
    index = newest_known(records.harpnum[usable], records.known_at[usable], harpnum, time)
    return take(usable, index, -1)


def at_same_time(subjects: Subjects, others: Subjects) -> tuple[Ints, Ints]:
    """Every pair of a subject and another of its time. `others` is in order of time."""
    return expand_ranges(*np.searchsorted(others.time, [subjects.time, subjects.time + 1]))


def nearest_patches(regions: Subjects, patches: Subjects) -> tuple[Ints, Ints]:
    """Pairs of a region and the closest patch within MATCH_DEGREES of it."""
    region, patch = at_same_time(regions, patches)
    apart = degrees_apart(
        regions.latitude[region],
        regions.longitude[region],
        patches.latitude[patch],
        patches.longitude[patch],
    )
    close = np.flatnonzero(apart <= MATCH_DEGREES)
    closest = close[first_of_each(region[close], apart[close])]
    return region[closest], patch[closest]


def listed_numbers(patches: Subjects) -> tuple[Ints, Ints]:
    """Pairs of a row and each NOAA number on its newest record."""
    numbers = [region_numbers(each) for each in patches.noaa_ars]
    rows = np.repeat(np.arange(len(patches)), np.array([len(each) for each in numbers], np.int64))
    return rows, np.fromiter(chain.from_iterable(numbers), np.int64)


def _newest_in_series(records: Records, times: Ints) -> Ints:
    newest = np.full(len(times) + 1, NO_RECORD)
    np.maximum.at(newest, np.searchsorted(times, records.known_at), records.t_rec)
    return np.maximum.accumulate(newest[:-1])
