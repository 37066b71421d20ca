"""SWPC's region summaries as text, for the days that its feed of regions has not given."""

from collections.abc import Iterator

from contrex_daemon.sources.service import Backoff, ServiceSource
from contrex_daemon.sources.swpc_archive import DailyArchive, history_start
from contrex_daemon.sources.swpc_products import SUMMARY
from contrex_model.core.times import DAY, HOUR, SLOT
from contrex_model.datasets.swpc_text import MAX_TEXT_BYTES, parse_summary
from contrex_model.observations.summaries import SUMMARY_DELAY, RegionSummaries
from contrex_storage.database import Database
from contrex_storage.swpc import summarised_days

LATEST_SUMMARY_PATH = "text/srs.txt"
# A turn of the Sun and a passage across the disk, for the regions that are due back.
HISTORY = 45 * DAY


class SwpcLatestSummary(ServiceSource):
    name = "SWPC summary"

    def __post_init__(self) -> None:
        # A day without regions leaves no rows, and an issue can be late.
        self._answered = Backoff(2 * SLOT, 6 * HOUR)

    def _deliveries(self, now: int, db: Database) -> Iterator[RegionSummaries]:
        today = (now - SUMMARY_DELAY) // DAY * DAY
        if today in summarised_days(db, today) or not self._answered.is_due(today, now):
            return
        body = self._get(LATEST_SUMMARY_PATH, MAX_TEXT_BYTES)
        day, summaries = parse_summary(body, "the reply")
        self._answered.postpone(today, now)
        if day <= today:
            yield summaries.learnt_at(self.clock())


class SwpcSummaryArchive(DailyArchive):
    name = "SWPC summary archive"

    def _wanted_days(self, now: int, db: Database) -> set[int]:
        first = history_start(now, db, HISTORY)
        return set(range(first, now - DAY, DAY)) - summarised_days(db, first)

    def _fetch(self, day: int, db: Database) -> list[RegionSummaries]:
        return [SUMMARY.fetch(self.url, day, self.transport)[1].learnt_at(self.clock())]
