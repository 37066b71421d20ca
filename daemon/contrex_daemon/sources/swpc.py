"""NOAA SWPC's live products: flare reports, regions, its own forecasts and the X-ray feed."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from contrex_daemon.sources.base import Delivery, Holdings, SourceError
from contrex_daemon.sources.service import ServiceSource, failing_as
from contrex_model.datasets import swpc_events, swpc_feeds
from contrex_model.datasets.listings import clip
from contrex_model.flares import FlareReport
from contrex_model.times import DAY, HOUR, NEVER, format_time

EVENTS_PATH = "json/edited_events.json"
LATEST_EVENTS_PATH = "text/solar-geophysical-event-reports.txt"
REGIONS_PATH = "json/solar_regions.json"
FORECASTS_PATH = "json/solar_probabilities.json"
X_RAYS_PATH = "json/goes/primary/xray-flares-7-day.json"

# Reports are revised for about three days; a 72-hour forecast is final seven days after its issue.
REVISED_FOR = 7 * DAY
FEED_LAG = HOUR


def as_learnt(
    reports: Iterable[FlareReport], spans: Iterable[tuple[int, int]], known_at: int
) -> list[FlareReport]:
    """The parts of reports within spans, with flares known from when they were fetched."""
    parts = [clip(report, *span) for span in spans for report in reports]
    return [
        replace(part, flares=part.flares.replace(known_at=np.full(len(part.flares), known_at)))
        for part in parts
        if part.start < part.end
    ]


class SwpcEvents(ServiceSource):
    name = "SWPC events"

    def _deliveries(self, now: int, holdings: Holdings) -> Iterator[FlareReport]:
        try:
            with failing_as(""):
                reports = self._feed(now, holdings)
        except SourceError as error:
            if error.pause_seconds:
                raise
            with failing_as(f"{error}; and the daily report: "):
                yield from self._latest_day(0, now)
            raise SourceError(f"{error}; read the daily report instead") from None
        yield from reports
        end = reports[-1].end if reports else 0
        if now - end > FEED_LAG:
            with failing_as(f"the feed ends at {format_time(end)[:16]}; and the daily report: "):
                yield from self._latest_day(end, now)

    def _feed(self, now: int, holdings: Holdings) -> list[FlareReport]:
        gaps = holdings.flare_coverage().gaps(now - swpc_events.FEED_SPAN, now)
        since = ((gaps[0][0] if gaps else now) - REVISED_FOR) // DAY * DAY
        body = self._transport.get(self._url + EVENTS_PATH).body
        reports = swpc_events.parse_event_feed(body, "the feed", since=since, now=now)
        return as_learnt(reports, [(0, NEVER)], self._clock())

    def _latest_day(self, start: int, now: int) -> list[FlareReport]:
        url = self._url + LATEST_EVENTS_PATH
        body = self._transport.get(url, max_bytes=swpc_events.MAX_EVENT_FILE_BYTES).body
        reports = swpc_events.parse_event_file(body, "the reply").reports
        return as_learnt(reports, [(start, now)], self._clock())


class _Feed(ServiceSource):
    """A whole feed, delivered when it has changed or one of its drafts has become the forecast."""

    _path: str
    _delivered: tuple[bytes, int] | None = None

    def _deliveries(self, now: int, holdings: Holdings) -> Iterator[Delivery]:
        body = self._transport.get(self._url + self._path).body
        # Also every six hours, in case the cycle that took it could not commit.
        state = (body, (now - swpc_feeds.ISSUE_HOUR) // (6 * HOUR))
        if state != self._delivered:
            yield from self._parse(body, self._clock())
            self._delivered = state

    @abstractmethod
    def _parse(self, body: bytes, now: int) -> Iterable[Delivery]: ...


class SwpcRegions(_Feed):
    name = "SWPC regions"
    _path = REGIONS_PATH

    def _parse(self, body: bytes, now: int) -> Iterable[Delivery]:
        return swpc_feeds.parse_regions(body, "the reply", now)


class SwpcDiskForecasts(_Feed):
    name = "SWPC forecasts"
    _path = FORECASTS_PATH

    def _parse(self, body: bytes, now: int) -> Iterable[Delivery]:
        return [swpc_feeds.parse_disk_forecasts(body, "the reply", now)]


class SwpcXRays(_Feed):
    name = "SWPC X-rays"
    _path = X_RAYS_PATH

    def _parse(self, body: bytes, now: int) -> Iterable[Delivery]:
        return [swpc_feeds.parse_prompt_flares(body, "the reply", now)]
