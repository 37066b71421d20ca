"""The simulated Sun's flares as SWPC's edited events, in the JSON feed and the daily file."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache

from contrex_daemon.simulator.faults import Answer, Fault, Request, as_json
from contrex_daemon.simulator.sun import SimulatedSun
from contrex_model.core.times import DAY, HOUR, MINUTE, format_iso, format_time
from contrex_model.datasets.value_parsers import read_class
from contrex_model.observations.flares import NO_REGION, NO_TIME
from contrex_model.observations.positions import format_position
from contrex_model.observations.xrays import class_of

FEED_DAYS = 30
# An event is listed this long after its start at the least: after its peak, mostly before its end.
LISTING_DELAY = 10 * MINUTE
# On two days of three the editors fall behind, and list the day's events this seldom.
_EDITED_EVERY = (MINUTE, 3 * HOUR, 9 * HOUR)
_REVISED_AFTER = 30 * HOUR
LAST_REVISION = 3 * DAY + 4 * HOUR
_RADIO_BURSTS_EVERY = 3 * HOUR


@dataclass(frozen=True)
class _Event:
    start: int
    peak: int
    end: int
    observatory: str
    kind: str
    band_or_location: str
    particulars: str
    region: int = NO_REGION
    status: str = ""
    first_class: str = ""  # until it is revised

    @property
    def bin(self) -> int:
        return (self.start // (12 * MINUTE) % 999 + 1) * 10


class EventLists:
    def __init__(self, sun: SimulatedSun) -> None:
        self._sun = sun
        self._events_on = lru_cache(FEED_DAYS + 4)(self._all_events)
        self._whole_day = lru_cache(FEED_DAYS + 4)(lambda day: self._feed_rows(day, day + 3 * DAY))
        self._days_without_x_rays: set[int] = set()

    def feed(self, request: Request) -> Answer:
        now, today = request.now, request.now // DAY * DAY
        if request.fault is Fault.X_RAY_ROWS_MISSING:
            self._days_without_x_rays.add(today)
            self._whole_day.cache_clear()
        days = range(today - FEED_DAYS * DAY, today + DAY, DAY)
        rows = (
            self._whole_day(day) if now >= day + 3 * DAY else self._feed_rows(day, now)
            for day in days
        )
        return json_list(rows)

    def daily_file(self, day: int, now: int) -> list[str]:
        created = min(now - LISTING_DELAY, day + LAST_REVISION)
        date, stamp = (datetime.fromtimestamp(time, UTC) for time in (day, created))
        rows = [_text_row(event) for event in self._listed(day, created) if event.status != "-"]
        return [
            f":Product: {date:%Y%m%d}events.txt",
            f":Created: {stamp:%Y %b %d %H%M} UT",
            f":Date: {date:%Y %m %d}",
            "# Simulated by contrex. None of this happened.",
            "#",
            f"#                            Edited Events for {date:%Y %b %d}",
            "#",
            "#Event    Begin    Max       End  Obs  Q  Type  Loc/Frq   Particulars       Reg#",
            "#" + "-" * 79,
            "",
            *(rows or ["NO EVENT REPORTS."]),
        ]

    def _listed(self, day: int, now: int) -> list[_Event]:
        edited = now - now % _EDITED_EVERY[day // DAY % 3]
        listed = []
        for event in self._events_on(day):
            if event.first_class and now < event.start + _REVISED_AFTER:
                event = replace(event, particulars=event.first_class)
            if event.start + LISTING_DELAY <= edited:
                listed.append(event if event.end <= edited else replace(event, end=NO_TIME))
        return listed

    def _feed_rows(self, day: int, now: int) -> str:
        lost = "XRA" if day in self._days_without_x_rays else ""
        return ",".join(_feed_row(e) for e in self._listed(day, now) if e.kind != lost)

    def _all_events(self, day: int) -> list[_Event]:
        events = [
            _Event(time, NO_TIME, time + MINUTE, "SVI", "RSP", "025-180", "III/1")
            for time in range(day + 43 * MINUTE, day + DAY, _RADIO_BURSTS_EVERY)
        ]
        for flare in self._sun.flares_on(day):
            times, region = (flare.start, flare.peak, flare.end), flare.noaa_ar % 10_000
            first_class = "C9.9" if flare.goes_class in ("M1.0", "M1.1") else ""
            events.append(
                _Event(*times, "G18", "XRA", "1-8A", flare.goes_class, region, "+", first_class)
            )
            # A second satellite lists it too, a little differently, and is not chosen.
            twin = flare.start - MINUTE, flare.peak, flare.end - MINUTE
            events.append(
                _Event(*twin, "G19", "XRA", "1-8A", class_of(1.1 * flare.flux), region, "-")
            )
            if not math.isnan(flare.position[0]):
                location = format_position(*flare.position)
                events.append(_Event(*times, "LEA", "FLA", location, "SF", region))
        return sorted(events, key=lambda event: event.start)


def iso(time: int, zone: str = "") -> str | None:
    return format_iso(time) + zone if time else None


def json_list(rows: Iterable[str]) -> Answer:
    return Answer(f"[{','.join(filter(None, rows))}]".encode())


@lru_cache(512)
def _feed_row(event: _Event) -> str:
    x_ray, optical = event.kind == "XRA", event.kind == "FLA"
    flux = read_class(event.particulars)[1] if x_ray else None
    row = {
        "begin_datetime": iso(event.start),
        "begin_quality": "",
        "max_datetime": iso(event.peak),
        "max_quality": "",
        "end_datetime": iso(event.end),
        "end_quality": "",
        "observatory": event.observatory,
        "quality": "5" if x_ray else "3",
        "type": event.kind,
        "coded_type": 1 if x_ray else 2,
        "obsid": 0,
        "location": event.band_or_location if optical else "",
        "frequency": "" if optical else event.band_or_location,
        "particulars1": event.particulars,
        "particulars2": flux and f"{flux * 400:.1E}",
        "particulars10": flux and f"{flux:.1E}",
        "region": event.region or None,
        "bin": event.bin,
        "age": None,
        "status_code": {"": 5, "+": 4, "-": 2}[event.status],
        "status_text": event.status,
        "change_flag": 0,
    }
    return as_json(row)


def _text_row(event: _Event) -> str:
    start, peak, end = (
        format_time(time)[11:16].replace(":", "") if time else "////"
        for time in (event.start, event.peak, event.end)
    )
    x_ray = event.kind == "XRA"
    fluence = f"{read_class(event.particulars)[1] * 400:.1E}" if x_ray else ""
    region = f"{event.region:04d}" if event.region else ""
    return (
        f"{event.bin:4d} {' +'[x_ray]}     {start}   {peak}      {end}  {event.observatory}"
        f"  {'35'[x_ray]}   {event.kind}  {event.band_or_location:<10}{event.particulars:<8}"
        f"{fluence:<10}{region:<4}"
    )
