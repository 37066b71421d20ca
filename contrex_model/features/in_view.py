"""All the subjects but the disk at each time, and the records that describe them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from contrex_model.core.arrays import Bools, Floats, Ints, newest_known, take
from contrex_model.core.times import DAY
from contrex_model.features.regions import Members, current_regions, linked_regions, rows_of
from contrex_model.features.subjects import NO_RECORD, Subjects, current_patches
from contrex_model.features.unlisted_regions import unlisted_regions
from contrex_model.observations.observations import Observations
from contrex_model.observations.positions import seconds_to_turn
from contrex_model.observations.records import Records

# Further west, foreshortening takes a region's flux away faster than the Sun does.
HELD_DEGREES = 62
# How much older a field may be than the one that is wanted.
HELD_FOR = 2 * DAY

# From patches and times to the records that describe each patch as it last was by its time.
type FieldLoader = Callable[[Ints, Ints], Records]
type Columns = dict[str, Floats]
# What computes some features: see registry.py.
type Source = Callable[[InView], Columns]


@dataclass(frozen=True)
class InView:
    observations: Observations
    times: Ints
    subjects: Subjects  # the patches, the unlisted regions, then the regions; each by time
    members: Members
    pairs: tuple[Ints, Ints]  # of a patch's row and the row of a region that it holds
    has_field: Bools  # whose window may be used
    _columns: dict[Source, Columns] = field(default_factory=dict, init=False)

    @cached_property
    def time_index(self) -> Ints:
        """Each subject's index into `times`."""
        return np.searchsorted(self.times, self.subjects.time)

    @cached_property
    def usable(self) -> Ints:
        """The rows of the records that a model may see."""
        return np.flatnonzero(self.observations.records.usable())

    def columns(self, source: Source) -> Columns:
        """A source's columns, computed once."""
        if source not in self._columns:
            self._columns[source] = source(self)
        return self._columns[source]


def patches_in_view(observations: Observations, times: Ints) -> InView:
    """For a bundle without region graphs, which can use a field only while it is fresh."""
    patches = current_patches(observations.records, times)
    subjects = Subjects.concat([patches, unlisted_regions(observations, patches, times)])
    members = linked_regions(observations.links, patches)
    none = np.empty(0, np.int64)
    return InView(observations, times, subjects, members, (none, none), subjects.fresh())


def regions_in_view(
    observations: Observations, times: Ints, load_fields: FieldLoader | None = None
) -> InView:
    patches = current_patches(observations.records, times)
    regions, members = current_regions(observations, patches, times)
    unlisted = unlisted_regions(observations, patches, times)
    region = rows_of(regions, members.noaa_ar, patches.time[members.patch])

    def or_its_regions(own: Floats, of_regions: Floats) -> Floats:
        placed = np.isfinite(of_regions[region])
        patch, values = members.patch[placed], of_regions[region[placed]]
        counts = np.bincount(patch, minlength=len(patches))
        means = np.bincount(patch, values, len(patches)) / np.where(counts, counts, np.nan)
        return np.where(np.isnan(own), means, own)

    patches = patches.replace(
        region_count=np.bincount(members.patch, minlength=len(patches)),
        latitude=or_its_regions(patches.latitude, regions.latitude),
        longitude=or_its_regions(patches.longitude, regions.longitude),
    )
    subjects = Subjects.concat([patches, unlisted, regions])
    if load_fields:
        wanted_at = _field_wanted_at(subjects)
        held, gone = wanted_at < subjects.usable_t_rec, subjects.harpnum != subjects.field_harpnum
        harpnums = np.append(subjects.field_harpnum[held], subjects.field_harpnum[gone])
        fields = load_fields(harpnums, np.append(wanted_at[held], subjects.usable_t_rec[gone]))
        records = Records.concat([observations.records, fields]).each_once()
        observations = replace(observations, records=records)
    subjects = _with_held_fields(observations.records, subjects)
    pairs = members.patch, region + len(patches) + len(unlisted)
    return InView(observations, times, subjects, members, pairs, subjects.field_t_rec != NO_RECORD)


def _field_wanted_at(subjects: Subjects) -> Ints:
    """Now, or when the subject passed HELD_DEGREES."""
    since = seconds_to_turn(subjects.latitude, subjects.longitude - HELD_DEGREES)
    return subjects.time - np.fmax(since, 0).astype(np.int64)


def _with_held_fields(records: Records, subjects: Subjects) -> Subjects:
    """End each window at the last record before the limb or, failing that, at the newest."""
    harpnum, wanted_at = subjects.field_harpnum, _field_wanted_at(subjects)
    usable = np.flatnonzero(records.usable())
    t_recs, until = records.t_rec[usable], np.minimum(wanted_at, subjects.usable_t_rec)
    before = take(t_recs, newest_known(records.harpnum[usable], t_recs, harpnum, until), NO_RECORD)
    newest = np.where(subjects.time - subjects.usable_t_rec <= HELD_FOR, subjects.usable_t_rec, 0)
    first = take(records.t_rec, np.searchsorted(records.harpnum, harpnum), NO_RECORD)
    return subjects.replace(
        first_t_rec=np.where(subjects.usable_t_rec == NO_RECORD, subjects.first_t_rec, first),
        field_t_rec=np.where(wanted_at - before <= HELD_FOR, before, newest),
    )
