"""HEK as the last resort for flares. It can settle the disk, but never a region."""

from collections.abc import Iterator
from itertools import islice
from urllib.parse import urlencode

from contrex_daemon.sources.base import SourceError
from contrex_daemon.sources.service import Backoff, ServiceSource
from contrex_daemon.sources.swpc import as_learnt
from contrex_daemon.sources.swpc_archive import history_start
from contrex_daemon.sources.transport import Transport
from contrex_model.core.times import DAY, HOUR, MINUTE, format_iso
from contrex_model.datasets.feeds import Row
from contrex_model.datasets.hek_replies import parse_page, reports_from
from contrex_model.observations.flares import FlareReport
from contrex_storage.coverage import load_coverage
from contrex_storage.database import Database

# SWPC gets at least this long to fill a gap, and HEK is asked no more often.
PATIENCE = 6 * HOUR
QUERIES_PER_CYCLE = 4
QUERY_SPAN = 7 * DAY
MAX_PAGES = 20
_SWPC_FLARES = (
    "cosec=2&cmd=search&type=column&event_type=fl&event_coordsys=helioprojective"
    "&x1=-5000&y1=-5000&x2=5000&y2=5000&param0=FRM_Name&op0=%3D&value0=SWPC"
)


class HekFlares(ServiceSource):
    name = "HEK"

    def __post_init__(self) -> None:
        self._asked = Backoff(2 * PATIENCE, 30 * DAY)
        self._looked_at: int | None = None

    def _deliveries(self, now: int, db: Database) -> Iterator[FlareReport]:
        then = self._looked_at
        if then is not None and then <= now < then + PATIENCE:
            return
        self._looked_at = now
        if then is None or now < then:
            return
        # Cover only grows, so what is a gap now and lies before the last look was one then too.
        covered = load_coverage(db, "disk")
        weeks = (
            (start, min(start + QUERY_SPAN, last))
            for first, last in reversed(covered.gaps(history_start(now, db), then))
            # A single minute is where SWPC lists a flare without a class; HEK knows no better.
            if last - first > MINUTE
            for start in reversed(range(first, last, QUERY_SPAN))
        )
        for span in islice((w for w in weeks if self._asked.is_due(w, now)), QUERIES_PER_CYCLE):
            if not self.transport.has_time_to_spare():
                return
            # The flares on either side are what shows that HEK has the span.
            rows = search_flares(self.url, self.transport, span[0] - DAY, min(span[1] + DAY, now))
            yield from as_learnt(reports_from(rows, "the reply"), [span], self.clock())
            self._asked.postpone(span, now)


def search_flares(url: str, transport: Transport, start: int, end: int) -> list[Row]:
    """sunpy's client has no timeout and no last page, so we send its query."""
    span = urlencode({"event_starttime": format_iso(start), "event_endtime": format_iso(end)})
    rows = []
    for page in range(1, MAX_PAGES + 1):
        body = transport.get(f"{url}{_SWPC_FLARES}&{span}&page={page}").body
        found, more = parse_page(body, "the reply")
        rows += found
        if not more:
            return rows
    raise SourceError(f"the reply goes on beyond {MAX_PAGES} pages")
