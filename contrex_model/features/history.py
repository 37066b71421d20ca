"""Flare history as an input: only flares, labels and positions known at the forecast's time."""

import numpy as np

from contrex_model.core.arrays import Bools, Floats, Ints, expand_ranges, take, time_key
from contrex_model.core.spans import Spans
from contrex_model.core.times import DAY, HOUR
from contrex_model.features.in_view import Columns, InView
from contrex_model.features.regions import CLAIM_MEMORY, is_numbered, last_link, rows_of
from contrex_model.features.subjects import NO_PATCH, SubjectKind, subject_keys
from contrex_model.features.windows import growth
from contrex_model.observations.flares import CLASS_FLUX, FLARE_DELAY, NO_REGION, Flares
from contrex_model.observations.harp_noaa_links import LINK_REACH

# One solar rotation, and less than SWPC's feed holds: a new site has all of it in its first cycle.
HISTORY = 27 * DAY
DECAY_HOURS = (6, 24, 96)
ROOT_DECAY_HOURS = (3, 12, 48)
SHARED_SUMS = ("C_6h", "C_24h", "size_24h", "size_96h")
# How far back the links must reach.
LINK_HISTORY = CLAIM_MEMORY + HOUR * 6

_COVERED_OF_LAST_DAY = 18 * HOUR
_DAYS_FOR_A_RATE = 2
_FLOOR = 0.1


def reports_are_current(coverage: Spans, times: Ints) -> Bools:
    """Whether flare reports cover the recent past. Missing reports are not a quiet Sun."""
    return coverage.seconds_within(times - DAY, times - FLARE_DELAY) >= _COVERED_OF_LAST_DAY


def region_history(view: InView) -> Columns:
    """Each subject's own flares, and for a patch those of its regions too."""
    flares, subjects, members = view.observations.flares, view.subjects, view.members
    row = np.append(np.arange(len(subjects)), members.patch)
    owner = np.append(
        subject_keys(subjects.kind, subjects.number),
        subject_keys(SubjectKind.REGION, members.noaa_ar),
    )
    owners = np.where(
        flares.noaa_ar == NO_REGION,
        subject_keys(SubjectKind.PATCH, flares.harpnum),
        subject_keys(SubjectKind.REGION, flares.noaa_ar),
    )
    keys = time_key(owners, flares.start)
    order = np.argsort(keys, kind="stable")
    now = time_key(owner, subjects.time[row])
    pair, position = expand_ranges(*np.searchsorted(keys[order], [now - HISTORY, now]))
    return _summarise("region", flares, order[position], row[pair], subjects.time)


def disk_history(view: InView) -> Columns:
    flares, coverage, times = view.observations.flares, view.observations.coverage, view.times
    row, flare = expand_ranges(*np.searchsorted(flares.start, [times - HISTORY, times]))
    sums = _summarise("disk", flares, flare, row, times) | _disk_rates(flares, coverage, times)
    return sums | {"disk_background": _background(flares, flare, row, times)}


def unclaimed_history(view: InView) -> Columns:
    """Each subject's share of the recent flares of NOAA regions that no patch has listed yet."""
    flares, links, times = view.observations.flares, view.observations.links, view.times
    row, flare = expand_ranges(*np.searchsorted(flares.start, [times - LINK_REACH, times]))
    keys = np.sort(time_key(links.noaa_ar, links.known_at))
    now = time_key(flares.noaa_ar[flare], times[row])
    first, last = np.searchsorted(keys, [now - CLAIM_MEMORY, now], "right")
    unclaimed = (first == last) & (flares.noaa_ar[flare] != NO_REGION)
    return _shared_out("unclaimed", view, flare[unclaimed], row[unclaimed])


def newcomer_history(view: InView) -> Columns:
    """Each subject's share of the recent flares that no patch accounts for, by list or by place."""
    observations, times = view.observations, view.times
    flares, regions = observations.flares, view.subjects[view.subjects.kind == SubjectKind.REGION]
    row, flare = expand_ranges(*np.searchsorted(flares.start, [times - LINK_REACH, times]))
    noaa_ar, time = flares.noaa_ar[flare], times[row]
    claimed = last_link(observations.links, noaa_ar, time) != NO_PATCH
    claimed |= take(regions.harpnum, rows_of(regions, noaa_ar, time), NO_PATCH) != NO_PATCH
    claimed &= is_numbered(observations, noaa_ar, time)
    claimed |= flares.harpnum[flare] != NO_PATCH
    return _shared_out("newcomer", view, flare[~claimed], row[~claimed])


def _shared_out(prefix: str, view: InView, flare: Ints, row: Ints) -> Columns:
    totals = _totals(view.observations.flares, flare, row, view.times)
    shares = view.columns(growth)["newcomer_share"]
    return {
        f"{prefix}_{name}": np.log(totals[name][view.time_index] * shares + _FLOOR)
        for name in SHARED_SUMS
    }


def last_reported(coverage: Spans, times: Ints) -> Ints:
    """The latest moment that reports had covered by each time."""
    latest = times - FLARE_DELAY
    ends: Ints = np.append(0, coverage.end)[np.searchsorted(coverage.start, latest)]
    return np.minimum(latest, ends)


def _disk_rates(flares: Flares, coverage: Spans, times: Ints) -> Columns:
    """Flares a day over the last rotation that was reported: the disk's recent climatology."""
    end = last_reported(coverage, times)
    days = coverage.seconds_within(end - HISTORY, end) / DAY
    days = np.where(days < _DAYS_FOR_A_RATE, np.nan, days)
    row, flare = expand_ranges(*np.searchsorted(flares.start, [end - HISTORY, end]))
    levels = flares.levels()[flare] * (flares.known_at[flare] <= times[row])
    return {
        f"disk_rate_{name}": np.log(np.bincount(row, levels >= level, len(times)) / days + 0.03)
        for level, name in enumerate("CM", 1)
    }


def _background(flares: Flares, flare: Ints, row: Ints, times: Ints) -> Floats:
    """The harmonic mean of the last day's fluxes. A bright Sun hides its small flares, so this
    follows the X-ray background, of which the archives have no record.
    """
    weights = np.exp((flares.start[flare] - times[row]) / DAY) * (
        flares.known_at[flare] <= times[row]
    )
    sizes = np.fmax(flares.flux[flare], CLASS_FLUX["A"]) / CLASS_FLUX["C"]
    # A day without flares counts as a third of one of class B3.
    counts, inverses = (np.bincount(row, each, len(times)) for each in (weights, weights / sizes))
    return np.asarray(np.log((counts + 0.3) / (inverses + 1)))


def _summarise(prefix: str, flares: Flares, flare: Ints, row: Ints, times: Ints) -> Columns:
    totals = _totals(flares, flare, row, times)
    largest = totals.pop("peak_flux_24h")
    features = {f"{prefix}_{name}": np.log(total + _FLOOR) for name, total in totals.items()}
    return features | {f"{prefix}_peak_flux_24h": largest}


def _totals(flares: Flares, flare: Ints, row: Ints, times: Ints) -> Columns:
    """Counts and sizes of the flares paired with each row, fading with their age."""
    known = flares.known_at[flare] <= times[row]
    flare, row = flare[known], row[known]
    hours = (times[row] - flares.start[flare]) / HOUR
    level = flares.levels()[flare]
    amounts = {"C": level >= 1, "M": level >= 2, "size": flares.flux[flare] / CLASS_FLUX["C"]}
    totals: Columns = {}
    for decay in DECAY_HOURS:
        fade = np.exp(-hours / decay)
        for name, amount in amounts.items():
            # bincount adds in order, so a row's sum is the same whatever other rows there are.
            totals[f"{name}_{decay}h"] = np.bincount(row, fade * amount, len(times)).astype(float)
    # Between counts, which ignore size, and sizes, which one X flare rules.
    roots = np.sqrt(flares.flux[flare] / CLASS_FLUX["C"]) * (level >= 1)
    for decay in ROOT_DECAY_HOURS:
        totals[f"root_{decay}h"] = np.bincount(row, np.exp(-hours / decay) * roots, len(times))
    totals["peak_flux_24h"] = np.zeros(len(times))
    np.maximum.at(totals["peak_flux_24h"], row, flares.flux[flare] * (hours <= 24))
    return totals
