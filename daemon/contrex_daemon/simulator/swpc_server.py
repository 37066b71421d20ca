"""The simulated Sun as SWPC's feeds, its archive and HEK would serve it."""

import math
import re
from functools import lru_cache
from typing import Any

from contrex_daemon.simulator.event_lists import LISTING_DELAY, EventLists, iso, json_list
from contrex_daemon.simulator.faults import NOT_FOUND, Answer, Fault, Request, as_json, text_answer
from contrex_daemon.simulator.region_reports import PUBLISHED, RegionReports
from contrex_daemon.simulator.sun import Flare, SimulatedSun
from contrex_model.core.times import DAY, MINUTE, format_date
from contrex_model.datasets.value_parsers import read_time
from contrex_model.observations.summaries import SUMMARY_DELAY

ARCHIVE_DELAY = 2 * DAY  # from the start of a day until its file is there
HEK_PAGE = 50
_FEED_DAYS = 30
# A renamed field for each product.
_RENAMED = (
    b'"type"',
    b'"observed_date"',
    b'"m_class_1_day"',
    b'"begin_time"',
    b'"energy"',
    b'"result"',
    b":Date:",
    b":Issued:",
)


class SwpcServer:
    def __init__(self, sun: SimulatedSun) -> None:
        self._sun = sun
        self.lists = EventLists(sun)
        self._reports = RegionReports(sun)
        self._final_regions = lru_cache(_FEED_DAYS + 2)(lambda day: self._regions(day, day + DAY))
        self._final_disk = lru_cache(_FEED_DAYS + 2)(self._disk)

    def latest_day(self, request: Request) -> Answer:
        return text_answer(
            self.lists.daily_file((request.now - LISTING_DELAY) // DAY * DAY, request.now)
        )

    def archive(self, request: Request) -> Answer:
        match = re.search(r"/(\w+)/(\d{4})/(\d\d)/(\2\3\d\d)(\w+)\.txt$", request.path)
        if not match or request.now < (day := read_time(match[4])) + ARCHIVE_DELAY:
            return NOT_FOUND
        match match[1], match[5]:
            case "solar_event_reports", "events":
                return text_answer(self.lists.daily_file(day, request.now))
            case "solar_region_summaries", "SRS":
                lines = self._reports.summary(day)
            case "daypre", "daypre":
                lines = self._reports.predictions(day)
            case "reports_solar_geophysical_activity", "RSGA":
                lines = self._reports.activity_report(day)
            case _:
                return NOT_FOUND
        return text_answer(lines)

    def latest_summary(self, request: Request) -> Answer:
        return text_answer(self._reports.summary((request.now - SUMMARY_DELAY) // DAY * DAY))

    def regions(self, request: Request) -> Answer:
        today, *past = _feed_days(request.now)
        return json_list([self._regions(today, request.now), *map(self._final_regions, past)])

    def disk_forecasts(self, request: Request) -> Answer:
        today, *past = _feed_days(request.now)
        # Until the evening, today's row repeats yesterday's figures.
        source = today if request.now >= today + PUBLISHED else past[0]
        draft = self._final_disk(source).replace(format_date(source), format_date(today))
        return json_list([draft, *map(self._final_disk, past)])

    def hek(self, request: Request) -> Answer:
        start, end = (read_time(request.query[f"event_{edge}time"]) for edge in ("start", "end"))
        flares = [
            f for f in self._sun.flares_between(start, min(end, request.now)) if f.end < request.now
        ]
        first = (int(request.query.get("page", 1)) - 1) * HEK_PAGE
        rows = [_hek_row(flare) for flare in flares[first : first + HEK_PAGE]]
        return Answer(as_json({"result": rows, "overmax": first + HEK_PAGE < len(flares)}).encode())

    def _regions(self, day: int, now: int) -> str:
        return ",".join(map(as_json, self._reports.feed_rows(day, now)))

    def _disk(self, day: int) -> str:
        percents = self._reports.disk_percents(day)
        figures = {f"{name}_class": percent for name, percent in percents.items()}
        figures["10mev_protons"] = 1
        by_day = {f"{name}_{n}_day": value for name, value in figures.items() for n in (1, 2, 3)}
        return as_json({"date": iso(day), **by_day, "polar_cap_absorption": "green"})


def distorted(answer: Answer, fault: Fault | None) -> Answer:
    """An answer of SWPC's or HEK's under the faults that change what is said."""
    body = answer.body
    if fault is Fault.EMPTY:
        body = {b"[": b"[]", b"{": b'{"result":[],"overmax":false}'}.get(body[:1], b"")
    elif fault is Fault.NO_X_RAY_ROWS:
        body = re.sub(rb'{[^{}]*"XRA"[^{}]*},?|(?m:^.* XRA .*$)', b"", body)
        body = body.replace(b",]", b"]")
    elif fault is Fault.CHANGED_SHAPE:
        for name in _RENAMED:
            body = body.replace(name, name[:1] + b"new_" + name[1:])
    return Answer(body, answer.status, answer.content_type)


def _hek_row(flare: Flare) -> dict[str, Any]:
    latitude, longitude = (0, 0) if math.isnan(flare.position[0]) else flare.position
    return {
        "event_type": "FL",
        "frm_name": "SWPC",
        "event_starttime": iso(flare.start),
        "event_peaktime": iso(flare.peak) if flare.peak // MINUTE % 30 else "",
        "event_endtime": iso(flare.end),
        "fl_goescls": flare.goes_class,
        "ar_noaanum": 0 if flare.peak // MINUTE % 8 else flare.noaa_ar,
        "hgs_x": longitude,
        "hgs_y": latitude,
    }


def _feed_days(now: int) -> list[int]:
    return [(now // DAY - back) * DAY for back in range(_FEED_DAYS)]
