"""Which NOAA regions there are at each time, where they are, and which patches hold them."""

import numpy as np

from contrex_model.core.arrays import (
    Bools,
    Ints,
    Table,
    expand_ranges,
    first_of_each,
    newest_known,
    take,
    time_key,
)
from contrex_model.core.times import DAY
from contrex_model.features.subjects import (
    DISK_PASSAGE,
    NO_PATCH,
    NO_RECORD,
    SubjectKind,
    Subjects,
    listed_numbers,
    nearest_patches,
    newest_usable,
)
from contrex_model.features.unlisted_regions import LISTED_FOR, flaring_regions
from contrex_model.observations.harp_noaa_links import LINK_REACH, HarpNoaaLinks
from contrex_model.observations.observations import Observations
from contrex_model.observations.positions import rotate
from contrex_model.observations.records import Series

# Flares are seen from a region's high loops for about a day after its spots have set.
HIDDEN_DEGREES = 105
# A region that a patch listed this lately is accounted for, even if it has passed the west limb.
CLAIM_MEMORY = 6 * DAY
# From the east limb until a slowly turning region is hidden, with a margin.
LONGEST_PASSAGE = 18 * DAY
# How far back the summaries must reach: to a region's last one before it was hidden, and on until
# it is due back.
SUMMARY_HISTORY = 32 * DAY


class Members(Table):
    """Pairs of a patch and a NOAA region whose flares are the patch's too."""

    patch: Ints  # a row of the patches
    noaa_ar: Ints


def linked_regions(links: HarpNoaaLinks, patches: Subjects) -> Members:
    """The regions that each patch is known to have listed within LINK_REACH of its last record."""
    keys = time_key(links.harpnum, links.first_t_rec)
    order = np.argsort(keys)
    newest = time_key(patches.number, patches.newest_t_rec)
    row, position = expand_ranges(
        *np.searchsorted(keys[order], [newest - LINK_REACH - DAY, newest], "right")
    )
    link = order[position]
    known = links.known_at[link] <= patches.time[row]
    known &= links.last_t_rec[link] >= patches.newest_t_rec[row] - LINK_REACH
    members = Members(row[known], links.noaa_ar[link[known]])
    return members[first_of_each(time_key(members.patch, members.noaa_ar))]


def last_link(links: HarpNoaaLinks, noaa_ar: Ints, time: Ints) -> Ints:
    """The patch that last listed each region in the CLAIM_MEMORY before its time, or NO_PATCH."""
    links = links[np.lexsort((links.harpnum, links.first_t_rec, links.noaa_ar))]
    link = newest_known(links.noaa_ar, links.known_at, noaa_ar, time)
    recent = take(links.first_t_rec, link, NO_RECORD) > time - CLAIM_MEMORY
    return np.where(recent, take(links.harpnum, link, NO_PATCH), NO_PATCH)


def is_numbered(observations: Observations, noaa_ar: Ints, time: Ints) -> Bools:
    """Whether each number had been given by its time. Flare lists and definitive records have it
    sooner, by hindsight. Only summaries can tell, so without them every number counts.
    """
    summaries = observations.summaries
    summarised_at = take(summaries.position_at, summaries.newest_of(noaa_ar, time), 0)
    numbered = (summarised_at >= time - SUMMARY_HISTORY) | ~_has_summaries(observations, time)
    if observations.series == Series.LIVE:
        numbered |= last_link(observations.links, noaa_ar, time) != NO_PATCH
    return np.asarray(numbered)


def current_regions(
    observations: Observations, patches: Subjects, times: Ints
) -> tuple[Subjects, Members]:
    """The NOAA regions at each time, by time and number, and the patches that hold them."""
    members = linked_regions(observations.links, patches)
    regions = _placed_by_summaries(observations, _candidates(observations, patches, times))
    row = rows_of(regions, members.noaa_ar, patches.time[members.patch])
    members, row = members[row >= 0], row[row >= 0]

    # Of several patches, the one that lists it now; of several such, the one that it has to itself.
    lists_it = np.isin(time_key(members.patch, members.noaa_ar), time_key(*listed_numbers(patches)))
    best = first_of_each(row, ~lists_it, patches.region_count[members.patch])
    patch = np.full(len(regions), -1)
    patch[row[best]] = members.patch[best]
    # One whose patch has ended keeps that field, and does not take a neighbour's.
    earlier = last_link(observations.links, regions.number, regions.time)
    unmatched = np.flatnonzero(
        (earlier == NO_PATCH) & (patch < 0) & ~(regions.longitude > HIDDEN_DEGREES)
    )
    near, nearest = nearest_patches(regions[unmatched], patches)
    patch[unmatched[near]] = nearest
    members = Members.concat([members, Members(nearest, regions.number[unmatched[near]])])

    harpnum = take(patches.number, patch, NO_PATCH)
    regions = regions.replace(harpnum=harpnum, field_harpnum=np.where(patch < 0, earlier, harpnum))
    regions = _placed_by_patches(observations, regions)
    regions = regions[~(regions.longitude > HIDDEN_DEGREES)]
    return regions, members[rows_of(regions, members.noaa_ar, patches.time[members.patch]) >= 0]


def rows_of(subjects: Subjects, number: Ints, time: Ints) -> Ints:
    """The row of the subject with each number and time, or -1. The subjects are of one kind."""
    keys, wanted = time_key(subjects.number, subjects.time), time_key(number, time)
    order = np.argsort(keys)
    row = take(order, np.searchsorted(keys[order], wanted), -1)
    return np.where(take(keys, row, -1) == wanted, row, -1)


def _has_summaries(observations: Observations, time: Ints) -> Bools:
    return observations.summaries.newest_day(time) >= time - DISK_PASSAGE


def _candidates(observations: Observations, patches: Subjects, times: Ints) -> Subjects:
    """The regions that a summary, a patch or, without summaries, a flare has lately named."""
    summaries, links = observations.summaries, observations.links
    lasting = np.where(np.isnan(summaries.longitude), LISTED_FOR, LONGEST_PASSAGE)
    numbers = np.append(summaries.noaa_ar, links.noaa_ar)
    known_at = np.append(summaries.known_at, links.known_at)
    until = np.append(summaries.position_at + lasting, links.first_t_rec + LISTED_FOR)
    sign, index = expand_ranges(*np.searchsorted(times, [known_at, until]))
    patch, listed = listed_numbers(patches)
    flared_at, flaring = flaring_regions(observations, times[~_has_summaries(observations, times)])

    time = np.concatenate([times[index], patches.time[patch], flared_at])
    noaa_ar = np.concatenate([numbers[sign], listed, flaring])
    once = np.unique(time_key(np.searchsorted(times, time), noaa_ar), return_index=True)[1]
    once = once[is_numbered(observations, noaa_ar[once], time[once])]
    return Subjects.named(SubjectKind.REGION, time[once], noaa_ar[once])


def _placed_by_summaries(observations: Observations, regions: Subjects) -> Subjects:
    summaries = observations.summaries
    row = summaries.newest_of(regions.number, regions.time)
    elapsed = regions.time - take(summaries.position_at, row, 0)
    row = np.where(elapsed <= SUMMARY_HISTORY, row, -1)
    latitude = take(summaries.latitude, row)
    longitude = rotate(latitude, take(summaries.longitude, row), elapsed)
    return regions.replace(latitude=latitude, longitude=longitude)


def _placed_by_patches(observations: Observations, regions: Subjects) -> Subjects:
    """Give each region the time of its patch's newest usable record and, if need be, its place."""
    records = observations.records
    row = newest_usable(records, regions.field_harpnum, regions.time)
    t_rec, latitude = take(records.t_rec, row, NO_RECORD), take(records.latitude, row)
    longitude = rotate(latitude, take(records.longitude, row), regions.time - t_rec)
    unplaced = np.isnan(regions.longitude)
    return regions.replace(
        usable_t_rec=t_rec,
        latitude=np.where(unplaced, latitude, regions.latitude),
        longitude=np.where(unplaced, longitude, regions.longitude),
    )
