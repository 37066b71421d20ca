"""SWPC's archive of daily event files, for the days that its live products left in doubt."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice

from contrex_daemon.sources.base import Delivery, SourceError
from contrex_daemon.sources.service import Backoff, ServiceSource
from contrex_daemon.sources.swpc import as_learnt, refuse_if_lacking
from contrex_daemon.sources.swpc_products import EVENTS
from contrex_daemon.sources.transport import NotFoundError
from contrex_model.core.errors import InputError
from contrex_model.core.times import DAY, HOUR, format_date
from contrex_model.datasets.swpc_events import LONGEST_LAG
from contrex_model.observations.flares import FlareReport, Flares
from contrex_storage.clock_steps import first_credible_cycle
from contrex_storage.coverage import load_coverage
from contrex_storage.database import Database
from contrex_storage.flares import load_flares
from contrex_storage.goes import load_seen_flares

HISTORY = 120 * DAY
FILES_PER_CYCLE = 15
# A day's file has its last revision, and should be in the archive, this long after the day began.
SETTLED_AFTER = 5 * DAY
_EVERY_DAY = "every day"


def history_start(now: int, db: Database, history: int = HISTORY) -> int:
    first_cycle = min(first_credible_cycle(db) or now, now)
    return max(first_cycle - history, EVENTS.first_day) // DAY * DAY


class DailyArchive(ServiceSource):
    """Asks for the file of each day that is wanted, newest first, and waits after a failure."""

    def __post_init__(self) -> None:
        self._answered = Backoff(6 * HOUR, 30 * DAY)
        # Outcomes may be waiting for a young day's file, which can appear at any hour.
        self._young = Backoff(2 * HOUR, 2 * HOUR)
        # An outage says nothing about a day, but one day that always fails must not block the rest.
        self._unanswered = Backoff(HOUR, 3 * HOUR)

    @abstractmethod
    def _wanted_days(self, now: int, db: Database) -> set[int]: ...

    @abstractmethod
    def _fetch(self, day: int, db: Database) -> Sequence[Delivery]: ...

    def _deliveries(self, now: int, db: Database) -> Iterator[Delivery]:
        if not self._unanswered.is_due(_EVERY_DAY, now):
            raise SourceError("left alone for a while, as it asked")
        due = (
            day
            for day in sorted(self._wanted_days(now, db), reverse=True)
            if self._waits(day, now).is_due(day, now) and self._unanswered.is_due(day, now)
        )
        problems = []
        for day in islice(due, FILES_PER_CYCLE):
            if not self.transport.has_time_to_spare():
                break
            try:
                deliveries = self._fetch(day, db)
            except (NotFoundError, InputError) as error:
                if now - day >= SETTLED_AFTER or isinstance(error, InputError):
                    problems.append(f"{format_date(day)}: {error}".rstrip("."))
            except SourceError as error:
                # The archive is another host, so its rate limit must not pause SWPC's live feeds.
                self._unanswered.postpone(_EVERY_DAY if error.pause_seconds else day, now)
                raise SourceError(f"{format_date(day)}: {error}") from None
            else:
                yield from deliveries
            self._waits(day, now).postpone(day, now)
        if problems:
            more = f" (and {len(problems) - 1} more days)" if problems[1:] else ""
            raise SourceError(problems[0] + more)

    def _waits(self, day: int, now: int) -> Backoff:
        return self._young if now - day < SETTLED_AFTER else self._answered


class SwpcArchive(DailyArchive):
    name = "SWPC archive"

    def _wanted_days(self, now: int, db: Database) -> set[int]:
        first = history_start(now, db)
        gaps = load_coverage(db, "regions").gaps(first, (now - 3 * HOUR) // DAY * DAY)
        gaps += load_coverage(db, "revised").gaps(first, (now - SETTLED_AFTER) // DAY * DAY + DAY)
        return {day for start, end in gaps for day in range(start // DAY * DAY, end, DAY)}

    def _fetch(self, day: int, db: Database) -> list[FlareReport]:
        _, file = EVENTS.fetch(self.url, day, self.transport)
        if file.created >= day + DAY + LONGEST_LAG:
            unlisted = load_seen_flares(db, "unlisted_flares", day, day + DAY)
            refuse_if_lacking(
                file.reports, Flares.concat([load_flares(db, day, day + DAY), unlisted])
            )
        # The feed may be newer than a file that was not finished.
        finished = any(report.finished for report in file.reports)
        spans = (
            [(day, day + DAY)] if finished else load_coverage(db, "regions").gaps(day, day + DAY)
        )
        return as_learnt(file.reports, spans, self.clock())
