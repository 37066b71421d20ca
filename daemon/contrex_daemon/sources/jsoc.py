"""The live SHARP series: what is new in one query, then whatever is missing."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from contrex_daemon.sources.base import SourceError
from contrex_daemon.sources.holes import due_holes
from contrex_daemon.sources.jsoc_client import JsocClient
from contrex_daemon.sources.service import Backoff, ServiceSource, failing_as
from contrex_model.core.spans import Spans
from contrex_model.core.times import DAY, HOUR, SLOT, format_time, parse_time, tai_to_utc
from contrex_model.datasets.sharp_cells import records_from
from contrex_model.observations.records import RecordBatch, Records, Series
from contrex_storage.clock_steps import first_credible_cycle
from contrex_storage.coverage import load_coverage
from contrex_storage.database import Database
from contrex_storage.records import records_between

# Some patches are processed late, and a few values are revised.
OVERLAP = 3 * HOUR
HISTORY = 14 * DAY
BACK_FILL_QUERIES = 15
BACK_FILL_FAILED = "back-fill of "
FIRST_RECORD = parse_time("2010-05-01")


class JsocRecords(ServiceSource):
    name = "JSOC"

    def __post_init__(self) -> None:
        self._client = JsocClient(self.url, self.transport)
        self._failed_spans = Backoff(2 * SLOT, DAY)

    def _deliveries(self, now: int, db: Database) -> Iterator[RecordBatch]:
        # Spans dated in the future are left from a clock that has since stepped back.
        covered = [(a, min(b, now)) for a, b in load_coverage(db, "records").rows() if a < now]
        resume = covered[-1][1] - OVERLAP if covered else 0
        start = max(resume, now - DAY + SLOT) // SLOT * SLOT
        records = self._records(start, now + 1, now)
        # Time after the newest record stays open: JSOC answers "no records" in an outage too.
        end = int(records.t_rec.max(initial=0)) + SLOT
        yield RecordBatch(records, (start, end) if end > start else None)

        if len(coverage := Spans.union([*covered, (start, end)])):
            first_cycle = min(first_credible_cycle(db) or now, now)
            oldest = max(first_cycle - HISTORY, FIRST_RECORD) // SLOT * SLOT
            gaps = coverage.gaps(oldest, int(coverage.end[-1]))
            filling = chain(self._back_fill(gaps, now), self._refill(db, oldest, start, now))
            yield from islice(filling, BACK_FILL_QUERIES)

    def _back_fill(self, gaps: list[tuple[int, int]], now: int) -> Iterator[RecordBatch]:
        days = (
            (max(end - DAY, first), end)
            for first, last in reversed(gaps)
            for end in range(last, first, -DAY)
        )
        for span in (span for span in days if self._failed_spans.is_due(span, now)):
            if not self.transport.has_time_to_spare():
                return
            try:
                batch = self._older(*span, now)
            except SourceError:
                self._failed_spans.postpone(span, now)
                raise
            yield batch

    def _refill(self, db: Database, oldest: int, before: int, now: int) -> Iterator[RecordBatch]:
        """Holes are asked for only while they fill, so real gaps cost a cycle one query at most."""
        holes = due_holes(db, oldest, before, now)
        while self.transport.has_time_to_spare() and (span := next(holes, None)):
            held = records_between(db, *span).t_rec
            yield (batch := self._older(*span, now))
            if np.isin(batch.records.t_rec, held).all():
                return

    def _older(self, start: int, end: int, now: int) -> RecordBatch:
        with failing_as(f"{BACK_FILL_FAILED}{format_time(start)[:16]}: "):
            return RecordBatch(self._records(start // SLOT * SLOT, end, now), (start, end))

    def _records(self, start_tai: int, end_tai: int, now: int) -> Records:
        records = records_from(self._client.query(Series.LIVE, start_tai, end_tai)).each_once()
        return records[tai_to_utc(records.t_rec) <= now].learnt_at(self.clock())
