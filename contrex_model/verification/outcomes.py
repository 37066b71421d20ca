"""Which flares verify which forecast. This looks ahead in time: never use it for inputs."""

import numpy as np

from contrex_model.core.arrays import Floats, Ints, Table, Texts, expand_ranges, time_key
from contrex_model.core.times import NEVER, tai_to_utc
from contrex_model.features.subjects import DISK_PASSAGE, RETIRE_AFTER, SubjectKind, subject_keys
from contrex_model.observations.flares import NO_REGION, Flares
from contrex_model.observations.harp_noaa_links import LINK_REACH, HarpNoaaLinks


class FlareAttribution(Table):
    """One row per flare and subject that owns it."""

    kind: Texts
    number: Ints
    start: Ints
    flux: Floats
    flare_id: Ints


def attribute_flares(flares: Flares, links: HarpNoaaLinks, series_t_recs: Ints) -> FlareAttribution:
    """Give each flare to the disk, its NOAA region, and every patch that lists that region.

    A patch must list it within LINK_REACH of the flare's start, or last thing before an outage
    that was still going on then. `series_t_recs` holds the times at which the series has records,
    in order. `flare_id` indexes `flares`.
    """
    next_news = np.searchsorted(series_t_recs, links.last_t_rec + RETIRE_AFTER)
    hidden_until = np.append(series_t_recs, NEVER)[next_news]
    hidden_until = np.minimum(hidden_until, links.last_t_rec + DISK_PASSAGE + LINK_REACH)
    first = tai_to_utc(links.first_t_rec) - LINK_REACH
    last = tai_to_utc(np.maximum(links.last_t_rec + LINK_REACH, hidden_until))

    keys = time_key(flares.noaa_ar, flares.start)
    order = np.argsort(keys)
    link, position = expand_ranges(
        np.searchsorted(keys[order], time_key(links.noaa_ar, first)),
        np.searchsorted(keys[order], time_key(links.noaa_ar, last), "right"),
    )
    listed, once = order[position], time_key(links.harpnum[link], order[position])
    unique = np.unique(once, return_index=True)[1]
    numbered = np.flatnonzero(flares.noaa_ar != NO_REGION)
    placed = np.flatnonzero(flares.harpnum != NO_REGION)
    owners = [
        (SubjectKind.DISK, np.zeros(len(flares), np.int64), np.arange(len(flares))),
        (SubjectKind.REGION, flares.noaa_ar[numbered], numbered),
        (SubjectKind.PATCH, flares.harpnum[placed], placed),
        (SubjectKind.PATCH, links.harpnum[link[unique]], listed[unique]),
    ]
    return FlareAttribution.concat(
        [
            FlareAttribution(
                np.full(len(ids), kind), number, flares.start[ids], flares.flux[ids], ids
            )
            for kind, number, ids in owners
        ]
    )


def peak_fluxes(
    attributed: FlareAttribution, kind: Texts | str, number: Ints, start: Ints, end: Ints
) -> Floats:
    """The flux of each subject's largest flare that starts in [start, end); 0 if there is none."""
    keys = time_key(subject_keys(attributed.kind, attributed.number), attributed.start)
    order, subject = np.argsort(keys), subject_keys(kind, number)
    row, position = expand_ranges(
        *np.searchsorted(keys[order], [time_key(subject, start), time_key(subject, end)])
    )
    fluxes = np.zeros(len(subject))
    np.maximum.at(fluxes, row, attributed.flux[order[position]])
    return fluxes
