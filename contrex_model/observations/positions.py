"""Matching things on the disk by where they are."""

from functools import cache
from typing import Any

import numpy as np

from contrex_model.core.arrays import Floats, Ints, Table
from contrex_model.core.times import DAY, HOUR
from contrex_model.observations.flares import NO_REGION, Flares
from contrex_model.observations.records import Records

LIMB_DEGREES = 90
# Carrington's frame, as seen from the Earth. It needs no sunpy, whose import would slow `now`.
CARRINGTON_SECONDS_A_DEGREE = 27.2753 * DAY / 360
# About the half-width of a large patch.
MATCH_DEGREES = 12
# How far in time a record may be from a flare and still say where its patch was.
PLACING_REACH = 6 * HOUR


class HarpPositions(Table):
    """Where records put their patches."""

    harpnum: Ints
    t_rec: Ints
    known_at: Ints
    latitude: Floats
    longitude: Floats

    @classmethod
    def of(cls, records: Records) -> HarpPositions:
        return cls(*(getattr(records, name) for name in cls.dtypes))


def rotate(latitude: Floats, longitude: Floats, seconds: Ints) -> Floats:
    """Where the Sun's rotation has carried these longitudes, as seen from the Earth."""
    if np.isnan(longitude).all():
        return longitude
    return np.asarray(longitude + _degrees_a_day(latitude) * seconds / DAY)


def seconds_to_turn(latitude: Floats, degrees: Floats) -> Floats:
    if np.isnan(degrees).all():
        return degrees
    return np.asarray(degrees / _degrees_a_day(latitude) * DAY)


def degrees_apart(latitude: Any, longitude: Any, latitudes: Floats, longitudes: Floats) -> Floats:
    lat, lats, apart = np.radians(latitude), np.radians(latitudes), longitudes - longitude
    cosine = np.sin(lat) * np.sin(lats) + np.cos(lat) * np.cos(lats) * np.cos(np.radians(apart))
    return np.asarray(np.degrees(np.arccos(cosine.clip(-1, 1))))


def nearest(latitude: float, longitude: float, latitudes: Floats, longitudes: Floats) -> int | None:
    """The index of the closest position within MATCH_DEGREES, if any."""
    apart = degrees_apart(latitude, longitude, latitudes, longitudes)
    return int(np.nanargmin(apart)) if (apart <= MATCH_DEGREES).any() else None


def format_position(latitude: float, longitude: float) -> str:
    """As SWPC writes it: N13E39."""
    north, west = "NS"[latitude < 0], "WE"[longitude < 0]
    return f"{north}{abs(latitude):02.0f}{west}{abs(longitude):02.0f}"


def unplaced(flares: Flares) -> Ints:
    """The flares that have a position but no region."""
    return np.flatnonzero((flares.noaa_ar == NO_REGION) & np.isfinite(flares.longitude))


def place_flares(flares: Flares, positions: HarpPositions) -> Flares:
    """Give a flare without a region to the patch that was at its position, by earlier records."""
    harpnum = flares.harpnum.copy()
    positions = positions[np.isfinite(positions.longitude)]
    positions = positions[np.argsort(positions.t_rec, kind="stable")]
    for flare in unplaced(flares):
        start = flares.start[flare]
        seen = positions[
            slice(*np.searchsorted(positions.t_rec, [start - PLACING_REACH, start + 1]))
        ]
        seen = seen[seen.known_at <= flares.known_at[flare]]
        longitudes = rotate(seen.latitude, seen.longitude, start - seen.t_rec)
        match = nearest(flares.latitude[flare], flares.longitude[flare], seen.latitude, longitudes)
        if match is not None:
            harpnum[flare] = seen.harpnum[match]
    return flares.replace(harpnum=harpnum)


def _degrees_a_day(latitude: Floats) -> Floats:
    return np.asarray(np.interp(np.abs(latitude), *rotation_rates()))


@cache
def rotation_rates() -> tuple[Floats, Floats]:
    """Tabulated once, since astropy's units would cost a tenth of every cycle."""
    from astropy import units
    from sunpy.sun.models import differential_rotation

    latitudes = np.arange(91.0)
    turned = differential_rotation(1 * units.day, latitudes * units.deg, frame_time="synodic")
    return latitudes, turned.to_value(units.deg)
