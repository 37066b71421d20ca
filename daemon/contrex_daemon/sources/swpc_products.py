"""The files that NCEI's archive has of each day: SWPC's events, region summaries and forecasts."""

from collections.abc import Callable
from dataclasses import dataclass

from contrex_daemon.sources.transport import Transport
from contrex_model.core.errors import InputError
from contrex_model.core.times import DAY, format_date, parse_time
from contrex_model.datasets.swpc_events import MAX_EVENT_FILE_BYTES, EventFile, parse_event_file
from contrex_model.datasets.swpc_text import MAX_TEXT_BYTES, parse_forecast, parse_summary
from contrex_model.observations.flares import LAST_REVISION
from contrex_model.observations.swpc import SwpcForecasts

_FIRST_FILE = parse_time("1996-01-01")


@dataclass(frozen=True)
class DailyProduct[T]:
    folder: str
    name: str
    parse: Callable[[bytes, str], tuple[int, T]]  # gives the day that the file is named for, too
    is_final: Callable[[T], bool] = lambda content: True
    first_day: int = _FIRST_FILE
    max_bytes: int = MAX_TEXT_BYTES

    def path(self, day: int) -> str:
        """Within the product's folder."""
        year, month, date = format_date(day).split("-")
        return f"{year}/{month}/{year}{month}{date}{self.name}.txt"

    def fetch(self, archive_url: str, day: int, transport: Transport) -> tuple[bytes, T]:
        url = f"{archive_url}{self.folder}/{self.path(day)}"
        body = transport.get(url, max_bytes=self.max_bytes).body
        its_day, content = self.parse(body, "the reply")
        if its_day != day:
            raise InputError(f"the reply is the file of {format_date(its_day)}.")
        return body, content


def _dated_events(body: bytes, origin: str) -> tuple[int, EventFile]:
    file = parse_event_file(body, origin)
    return file.day, file


def _dated_forecast(body: bytes, origin: str) -> tuple[int, SwpcForecasts]:
    forecasts = parse_forecast(body, origin)
    if not len(forecasts):
        raise InputError(f"{origin} has no probabilities.")
    return int(forecasts.valid_from[0]) - DAY, forecasts


EVENTS = DailyProduct(
    "solar_event_reports",
    "events",
    _dated_events,
    is_final=lambda file: file.created - file.day >= LAST_REVISION,
    first_day=parse_time("1996-07-31"),
    max_bytes=MAX_EVENT_FILE_BYTES,
)
SUMMARY = DailyProduct("solar_region_summaries", "SRS", parse_summary)
PREDICTIONS = DailyProduct("daypre", "daypre", _dated_forecast)
ACTIVITY_REPORT = DailyProduct("reports_solar_geophysical_activity", "RSGA", _dated_forecast)
