"""NOAA SWPC's live products: flare reports, regions, its own forecasts and the GOES feeds."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from contrex_daemon.sources.base import Delivery, SourceError
from contrex_daemon.sources.service import Backoff, ServiceSource, failing_as
from contrex_model.core.errors import InputError
from contrex_model.core.spans import Spans
from contrex_model.core.times import DAY, HOUR, MINUTE, format_time
from contrex_model.datasets import swpc_events, swpc_feeds
from contrex_model.datasets.listings import clip
from contrex_model.observations.crosscheck import found_in, lacks_too_much
from contrex_model.observations.flares import FlareReport, Flares
from contrex_model.observations.swpc import PromptFlares
from contrex_model.observations.xrays import FLUX_STALE_AFTER, XRayFlux
from contrex_storage.coverage import load_coverage
from contrex_storage.database import Database
from contrex_storage.flares import load_flares
from contrex_storage.goes import newest_flux_time

EVENTS_PATH = "json/edited_events.json"
LATEST_EVENTS_PATH = "text/solar-geophysical-event-reports.txt"
REGIONS_PATH = "json/solar_regions.json"
FORECASTS_PATH = "json/solar_probabilities.json"
X_RAYS_PATH = "json/goes/primary/xray-flares-7-day.json"
FLUX_PATH = "json/goes/primary/xrays-{}.json"
FLUX_SPANS = {"6-hour": 6 * HOUR, "1-day": DAY, "7-day": 7 * DAY}

# Reports are revised for about three days; a 72-hour forecast is final seven days after its issue.
REVISED_FOR = 7 * DAY
FEED_LAG = HOUR


def as_learnt(
    reports: Iterable[FlareReport], spans: Iterable[tuple[int, int]], now: int
) -> list[FlareReport]:
    """The parts of reports within spans, with flares known from when they were fetched."""
    parts = [clip(report, *span) for span in spans for report in reports]
    return [
        replace(part, flares=part.flares.learnt_at(now), unchosen=part.unchosen.learnt_at(now))
        for part in parts
        if part.start < part.end
    ]


def refuse_if_lacking(reports: Sequence[FlareReport], known: Flares) -> None:
    listed = Flares.concat([report.flares for report in reports])
    if lacks_too_much(listed, known):
        lacking = (~found_in(known, listed)).sum()
        raise InputError(f"the reply lacks {lacking} of {len(known)} known flares, and is refused.")


class SwpcEvents(ServiceSource):
    name = "SWPC events"

    def _deliveries(self, now: int, db: Database) -> Iterator[FlareReport]:
        try:
            with failing_as(""):
                reports = self._feed(now, db)
        except SourceError as error:
            if error.pause_seconds:
                raise
            with failing_as(f"{error}; and the daily report: "):
                yield from self._latest_day(0, now, db)
            raise SourceError(f"{error}; read the daily report instead") from None
        yield from reports
        end = reports[-1].end if reports else 0
        if now - end > FEED_LAG:
            with failing_as("the feed has nothing of the last hour; and the daily report: "):
                yield from self._latest_day(end, now, db)

    def _feed(self, now: int, db: Database) -> list[FlareReport]:
        unread = load_coverage(db, "revised").gaps(now - swpc_events.FEED_SPAN, now)
        since = min([now - REVISED_FOR, *(start for start, _ in unread)]) // DAY * DAY
        body = self._get(EVENTS_PATH)
        reports = swpc_events.parse_event_feed(
            body, "the feed", since=since, now=now, longest_silence=swpc_events.LONGEST_SILENCE
        )
        if not reports:
            refuse_if_lacking([], load_flares(db, now - REVISED_FOR, now))
        return self._believed(reports, 0, now, db)

    def _latest_day(self, start: int, now: int, db: Database) -> list[FlareReport]:
        body = self._get(LATEST_EVENTS_PATH, swpc_events.MAX_EVENT_FILE_BYTES)
        reports = swpc_events.parse_event_file(body, "the reply").reports
        return self._believed(reports, start, now, db)

    def _believed(
        self, reports: list[FlareReport], start: int, end: int, db: Database
    ) -> list[FlareReport]:
        """The parts of a list that may yet change which can replace what is held."""
        if not reports:
            return []
        listed = Flares.concat([report.flares for report in reports])
        spans = Spans.union((report.start, report.end) for report in reports).between(start, end)
        held = load_flares(db, reports[0].start, reports[-1].end)
        lost = held.start[~found_in(held, listed)]
        # It may revise what a finished day's file gave, but not withdraw it.
        kept = lost[load_coverage(db, "finished").cover(lost, lost + 1)]
        spans = spans.without(Spans.joining(kept, MINUTE))
        refuse_if_lacking(reports, held[spans.cover(held.start, held.start + 1)])
        return as_learnt(reports, spans.rows(), self.clock())


class _Feed(ServiceSource):
    """A whole feed, delivered when it has changed or one of its drafts has become the forecast."""

    _path: str
    _delivered: tuple[bytes, int] | None = None

    def _deliveries(self, now: int, db: Database) -> Iterator[Delivery]:
        body = self._get(self._path)
        # Also every six hours, in case the cycle that took it could not commit.
        state = (body, (now - swpc_feeds.ISSUE_HOUR) // (6 * HOUR))
        if state != self._delivered:
            yield from self._parse(body, self.clock())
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


class SwpcFlux(ServiceSource):
    name = "SWPC X-ray flux"

    def __post_init__(self) -> None:
        self._longer = Backoff(HOUR, 6 * HOUR)

    def _deliveries(self, now: int, db: Database) -> Iterator[XRayFlux]:
        newest = newest_flux_time(db)
        name = next((n for n, span in FLUX_SPANS.items() if now - newest < span - MINUTE), "7-day")
        # While GOES is out, the large files are not worth fetching in every cycle.
        if name != "6-hour" and not self._longer.is_due(newest, now):
            name = "6-hour"
        body = self._get(FLUX_PATH.format(name))
        if name != "6-hour":
            self._longer.postpone(newest, now)
        yield (flux := swpc_feeds.parse_flux(body, "the reply", self.clock()))
        if now - (newest := int(flux.time.max(initial=newest))) > FLUX_STALE_AFTER:
            since = f" since {format_time(newest)[:16]}" if newest else ""
            raise SourceError(f"nothing has been measured{since}")


class SwpcXRays(ServiceSource):
    """Delivered also when it is unchanged: it then says that no flare has come since."""

    name = "SWPC X-rays"

    def _deliveries(self, now: int, db: Database) -> Iterator[PromptFlares]:
        yield swpc_feeds.parse_prompt_flares(self._get(X_RAYS_PATH), "the reply", self.clock())
