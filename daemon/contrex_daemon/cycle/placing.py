"""Giving a reported flare without a region to the patch at its position."""

from dataclasses import replace

from contrex_model.flares import FlareReport
from contrex_model.positions import PLACING_REACH, place_flares, unplaced
from contrex_model.times import DAY
from contrex_storage.database import Database
from contrex_storage.records import sightings_between

# A week of flares is read again in every cycle, and placing them anew would take a third of it.
_REMEMBERED = "the patch at each start, latitude and longitude"
_REMEMBERED_FOR = 10 * DAY


def with_flares_placed(report: FlareReport, db: Database) -> FlareReport:
    flares, patches = report.flares, db.remembered.setdefault(_REMEMBERED, {})
    harpnum = flares.harpnum.copy()
    for row in unplaced(flares).tolist():
        start = int(flares.start[row])
        place = start, flares.latitude[row], flares.longitude[row]
        if place not in patches:
            sightings = sightings_between(db, start - PLACING_REACH, start + 1)
            (patches[place],) = place_flares(flares[row : row + 1], sightings).harpnum
        harpnum[row] = patches[place]
    return replace(report, flares=flares.replace(harpnum=harpnum))


def forget_places(db: Database, t_rec: int) -> None:
    """Records from this time on have come or changed, and may place later flares elsewhere."""
    db.remembered[_REMEMBERED] = {
        place: harpnum
        for place, harpnum in db.remembered.get(_REMEMBERED, {}).items()
        if t_rec - _REMEMBERED_FOR < place[0] < t_rec
    }
