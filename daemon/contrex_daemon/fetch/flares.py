"""SWPC's daily event files, and its feed for the last days, which reach the archive late."""

from pathlib import Path

from contrex_daemon.fetch.saving import resumable, save
from contrex_daemon.fetch.swpc_products import fetch_products
from contrex_daemon.settings import Settings
from contrex_daemon.sources.swpc import EVENTS_PATH
from contrex_daemon.sources.swpc_products import EVENTS
from contrex_daemon.sources.transport import Transport
from contrex_model.core.progress import OnProgress
from contrex_model.core.spans import Spans
from contrex_model.core.times import DAY, format_date
from contrex_model.datasets.flare_lists import FEED_FILE
from contrex_model.datasets.swpc_events import FEED_SPAN, parse_event_feed


def fetch_flares(
    settings: Settings, span: tuple[int, int], folder: Path, now: int, on_progress: OnProgress
) -> tuple[int, list[int]]:
    """Return how many days the folder has of the span, and the days for which SWPC had nothing."""
    saved, unarchived = fetch_products([EVENTS], settings, span, folder, now, on_progress)
    if not unarchived or now - unarchived[-1] >= FEED_SPAN:
        return saved, unarchived
    with resumable("SWPC's feed"):
        body = Transport(settings.request_seconds).get(settings.swpc_url + EVENTS_PATH).body
        reports = parse_event_feed(body, "the reply", now=now)
    save(folder / f"{format_date(now)}-{FEED_FILE}", body)
    in_feed = Spans.union((report.start, report.end) for report in reports)
    missing = [day for day in unarchived if in_feed.gaps(day, day + DAY) == [(day, day + DAY)]]
    return saved + len(unarchived) - len(missing), missing
