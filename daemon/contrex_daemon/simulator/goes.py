"""The simulated Sun as GOES sees it: the X-ray flux, and the prompt feed of flares."""

import json
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from contrex_daemon.simulator.event_lists import iso, json_list
from contrex_daemon.simulator.faults import Answer, Fault, Request
from contrex_daemon.simulator.sun import Flare, SimulatedSun
from contrex_daemon.sources.swpc import FLUX_SPANS
from contrex_model.core.times import DAY, HOUR, MINUTE, multiples
from contrex_model.observations.flares import NO_TIME

_ECLIPSE = range(8 * HOUR + 30 * MINUTE, 9 * HOUR + 38 * MINUTE)
_ECLIPSE_MONTHS = (3, 9)


class Goes:
    def __init__(self, sun: SimulatedSun) -> None:
        self._sun = sun
        self._rows_of_hour = lru_cache(7 * 24 + 2)(self._format_hour)
        self.outages: list[range] = []
        self._asked_at = 0

    def is_watching(self, time: int) -> bool:
        eclipsed = (
            time % DAY in _ECLIPSE and datetime.fromtimestamp(time, UTC).month in _ECLIPSE_MONTHS
        )
        return not eclipsed and not any(time in outage for outage in self.outages)

    def flux(self, request: Request) -> Answer:
        now, seconds = request.now, FLUX_SPANS[Path(request.path).stem.partition("-")[2]]
        if request.fault is Fault.GOES_GAP:
            self.outages.append(range(self._asked_at or now, now))
        self._asked_at = now
        minutes = multiples(now - seconds, now - MINUTE, MINUTE)
        self.outages = [outage for outage in self.outages if outage.stop > now - 8 * DAY]
        rows = (
            self._rows_of_hour(time // HOUR * HOUR)[time % HOUR // MINUTE]
            for time in filter(self.is_watching, minutes)
        )
        return json_list(rows)

    def flares(self, request: Request) -> Answer:
        now = request.now
        flares = self._sun.flares_between(now - 7 * DAY, now - MINUTE)
        return json_list(
            _flare_row(flare, flare.peak <= now, flare.end <= now)
            for flare in flares
            if self.is_watching(flare.start)
        )

    def _format_hour(self, hour: int) -> list[str]:
        rows = []
        for time in range(hour, hour + HOUR, MINUTE):
            flux = self._sun.flux_on(time // DAY * DAY)[time % DAY // MINUTE]
            # Now and then a minute is bad.
            values = (flux / 20, flux) if time // MINUTE % 997 else (0, 0)
            head = f'{{"time_tag":"{iso(time, "Z")}","satellite":18,"flux":'
            rows.append(
                f'{head}{values[0]:.4e},"energy":"0.05-0.4nm"}},'
                f'{head}{values[1]:.4e},"energy":"0.1-0.8nm"}}'
            )
        return rows


@lru_cache(512)
def _flare_row(flare: Flare, has_peaked: bool, has_ended: bool) -> str:
    return json.dumps(
        {
            "time_tag": iso(flare.start, "Z"),
            "begin_time": iso(flare.start, "Z"),
            "begin_class": "B9.0",
            "max_time": iso(flare.peak, "Z") if has_peaked else "Unk",
            "max_class": flare.goes_class if has_peaked else None,
            "max_xrlong": flare.flux if has_peaked else None,
            "max_ratio": None,
            "max_ratio_time": "Unk",
            "current_int_xrlong": None,
            "end_time": iso(flare.end if has_ended else NO_TIME, "Z"),
            "end_class": "B9.5" if has_ended else None,
            "satellite": 18,
        }
    )
