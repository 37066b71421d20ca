"""A forecast's reasons, each with a fact that was known when it was issued."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from contrex_daemon.reports.returning import load_due_back
from contrex_daemon.reports.spots import Spots, load_spots
from contrex_daemon.reports.wording import counted, listing, percent, subject_name
from contrex_model.core.times import DAY, HOUR, MINUTE, format_duration, format_time
from contrex_model.features.in_view import HELD_DEGREES
from contrex_model.features.registry import Reason
from contrex_model.features.subjects import DISK, FRESH_FOR, SubjectKind
from contrex_model.observations.flares import NO_REGION, Flares
from contrex_model.observations.positions import CARRINGTON_SECONDS_A_DEGREE, format_position
from contrex_model.observations.records import region_numbers
from contrex_storage.browsing import record_and_earlier
from contrex_storage.database import Database
from contrex_storage.flares import load_flares
from contrex_storage.issued import IssuedForecast

# The models' flare history fades over about this long.
_FLARE_DAYS = 4
# For each reason that is a group of parameters, one that stands for them.
_MEASURES = {
    Reason.SIZE: ("USFLUX", "flux {:.1e} Mx"),
    Reason.TWIST: ("SAVNCPP", "net current {:.1e} A"),
    Reason.SHEAR: ("MEANSHR", "mean shear {:.0f}°"),
    Reason.FORCES: ("TOTFZ", "radial force {:.1e} dyn"),
}
_GROWING = {
    "USFLUX": "flux",
    "TOTPOT": "free energy",
    "TOTUSJH": "current helicity",
    "SAVNCPP": "net current",
}
_LEAST_CHANGE = 0.03


@dataclass(frozen=True)
class Explanation:
    raises: bool
    cause: str
    fact: str | None  # "2 X flares in 24 h": one of the things behind the cause


def in_one_line(reasons: list[Explanation]) -> str:
    """As "raised by growth (flux up 17% in a day); lowered by ..."."""
    groups = {
        verb: [
            f"{r.cause} ({r.fact})" if r.fact else r.cause for r in reasons if r.raises == raises
        ]
        for verb, raises in (("raised", True), ("lowered", False))
    }
    return "; ".join(f"{verb} by {', '.join(causes)}" for verb, causes in groups.items() if causes)


class Facts:
    """What the database knew at one cycle, whose forecasts are `rows`."""

    def __init__(self, db: Database, rows: list[IssuedForecast], headline: str) -> None:
        self._db, self.now, self.headline = db, rows[0].issued_at, headline
        self._rows = [row for row in rows if row.subject != DISK]
        self._flares = load_flares(db, self.now - _FLARE_DAYS * DAY, self.now, self.now)
        self.spots, self.due_back = load_spots(db, self.now), load_due_back(db, self.now)

    def spots_of(self, row: IssuedForecast) -> Spots | None:
        groups = [self.spots[n] for n in region_numbers(row.noaa_ars) if n in self.spots]
        return max(groups, key=lambda spots: spots.area or 0, default=None)

    def explain(self, row: IssuedForecast) -> list[Explanation]:
        return [
            self._growth(row, raises)
            if reason == Reason.GROWTH
            else Explanation(raises, reason.text, self._fact(row, reason))
            for reason, raises in ((Reason(abs(code)), code > 0) for code in row.reasons)
        ]

    def _fact(self, row: IssuedForecast, reason: Reason) -> str | None:
        flares, numbers = self._flares, region_numbers(row.noaa_ars)
        match reason:
            case _ if reason in _MEASURES:
                return self._measure(row, *_MEASURES[reason])
            case Reason.OWN_FLARES | Reason.DISK_FLARES if row.past_flux is None:
                return "recent reports are missing"
            case Reason.OWN_FLARES:
                own = np.isin(flares.noaa_ar, numbers)
                if row.subject.kind == SubjectKind.PATCH:
                    own |= (flares.noaa_ar == NO_REGION) & (flares.harpnum == row.harpnum)
                return self._largest(flares[own])
            case Reason.DISK_FLARES:
                return self._largest(flares)
            case Reason.UNCLAIMED_FLARES:
                patches = [each for each in self._rows if each.subject.kind == SubjectKind.PATCH]
                listed = [n for patch in patches for n in region_numbers(patch.noaa_ars)]
                return self._largest(flares[~np.isin(flares.noaa_ar, [NO_REGION, *listed])])
            case Reason.REGIONS_IN_VIEW:
                return self._likeliest()
            case Reason.AGE if records := self._records(row, self.now):
                return f"patch tracked for {format_duration(self.now - records[1].t_rec)}"
            case Reason.FIELD_AGE if records := self._records(row, 0):
                return f"measured {format_duration(self.now - records[0].t_rec)} ago"
            case Reason.UNREST if changes := self._changes(row, 12 * HOUR):
                return max(changes, key=lambda change: abs(change[0]))[1]
            case Reason.SPOTS if spots := self.spots_of(row):
                return spots.in_words
            case Reason.SPOTS:
                return "not in the newest summary" if self.spots else "there is no recent summary"
            case Reason.POSITION if row.latitude is not None and row.longitude is not None:
                return f"at {format_position(row.latitude, row.longitude)}"
            case Reason.NEIGHBOURS if row.harpnum:
                return self._neighbours(row)
            case Reason.RETURNING if self.due_back is not None:
                soonest = [f"AR {due.noaa_ar} on {due.due_at[5:10]}" for due in self.due_back[:2]]
                return listing(soonest) or "none"
        return None

    def _measure(self, row: IssuedForecast, parameter: str, words: str) -> str | None:
        records = self._records(row, 0)
        if not records or (value := getattr(records[0], parameter)) is None:
            return None
        return words.format(value).replace("e+", "e") + self._if_held(records[0].t_rec)

    def _if_held(self, t_rec: int) -> str:
        return f", as of {format_time(t_rec)[5:16]}" if self.now - t_rec > FRESH_FOR else ""

    def _neighbours(self, row: IssuedForecast) -> str:
        others = [
            each.noaa_ars
            for each in self._rows
            if each.subject.kind == SubjectKind.REGION
            and each.harpnum == row.harpnum
            and each != row
        ]
        return f"in HARP {row.harpnum} {f'with {listing(others)}' if others else 'alone'}"

    def _largest(self, flares: Flares) -> str:
        """The count of the highest class: in the last day, if there was one as high in it."""
        letters = np.array([goes_class[0] for goes_class in flares.goes_class], str)
        if not (letter := next((name for name in "XMC" if name in letters), None)):
            return f"no C flare in {_FLARE_DAYS} days"
        noun, starts = f"{letter} flare", flares.start[letters == letter]
        if lately := int((starts >= self.now - DAY).sum()):
            return f"{counted(lately, noun)} in 24 h"
        return f"{counted(len(starts), noun)} in {_FLARE_DAYS} days"

    def _likeliest(self) -> str:
        regions = [row for row in self._rows if row.subject.kind == SubjectKind.REGION]
        ranked = sorted(regions or self._rows, key=lambda row: -row.probabilities[self.headline])
        named = [
            f"{subject_name(row.subject, row.noaa_ars)} at "
            + percent(row.probabilities[self.headline])
            for row in ranked[:2]
        ]
        return listing(named) or "none is forecast"

    def _growth(self, row: IssuedForecast, raises: bool) -> Explanation:
        """The model weighs several changes at once. This is the first to run the forecast's way."""
        changes = self._changes(row, DAY) + self._changes(row, 6 * HOUR)
        for change, fact in changes:
            if (change if raises else -change) >= _LEAST_CHANGE:
                return Explanation(raises, "growth" if raises else "decay", fact)
        return Explanation(raises, "how its field is changing", changes[0][1] if changes else None)

    def _changes(self, row: IssuedForecast, reach: int) -> list[tuple[float, str]]:
        """Each parameter's change as a share, and in words."""
        records = self._records(row, reach)
        if len({record.t_rec for record in records}) < 2:
            return []
        new, old = records
        seconds = new.t_rec - old.t_rec
        span = "a day" if seconds > DAY - HOUR else format_duration(seconds).replace(".0", "")
        changes = []
        for name, words in _GROWING.items():
            if getattr(new, name) and getattr(old, name):
                points = round(100 * (change := getattr(new, name) / getattr(old, name) - 1))
                way = f"{'up' if points > 0 else 'down'} {abs(points)}%" if points else "unchanged"
                changes.append((change, f"{words} {way} in {span}{self._if_held(new.t_rec)}"))
        return changes

    def _records(self, row: IssuedForecast, reach: int) -> list[Any]:
        """The record that a forecast read, and the first in the `reach` before it; or neither."""
        if not row.harpnum or not row.data_time:
            return []
        # T_REC runs some seconds ahead of UTC.
        until = row.data_time + MINUTE
        if row.limb and row.longitude is not None:
            held_for = (row.longitude - HELD_DEGREES) * CARRINGTON_SECONDS_A_DEGREE
            until = min(until, self.now - round(held_for))
        return record_and_earlier(self._db, row.harpnum, until, reach, self.now)
