"""The seven Lorentz parameters, from the magnetograms of the records in current windows."""

import re
from collections.abc import Iterator
from urllib.parse import urljoin

import numpy as np

from contrex_daemon.sources.base import SourceError
from contrex_daemon.sources.jsoc_client import JsocClient
from contrex_daemon.sources.service import Backoff, ServiceSource, failing_as
from contrex_model.core.times import HOUR, SLOT, format_t_rec
from contrex_model.datasets.feeds import printable
from contrex_model.datasets.jsoc_replies import read_image
from contrex_model.datasets.sharp_cells import records_from
from contrex_model.observations.lorentz import SEGMENTS, lorentz_parameters
from contrex_model.observations.parameters import LORENTZ, columns_of
from contrex_model.observations.records import RecordBatch, Records, Series
from contrex_storage.database import Database
from contrex_storage.records import records_between

RECORDS_PER_CYCLE = 100
FAILURES_PER_CYCLE = 3
# A patch with nothing newer has retired, or the series is in an outage.
_OLDEST_WINDOW = 4 * HOUR
_PATH = re.compile(r"(/[\w.-]+)+\.fits", re.ASCII)


class JsocSegments(ServiceSource):
    """One request at a time. The images are dropped as soon as they are summed."""

    name = "JSOC segments"

    def __post_init__(self) -> None:
        self._client = JsocClient(self.url, self.transport)
        self._tried = Backoff(2 * SLOT, _OLDEST_WINDOW)

    def _deliveries(self, now: int, db: Database) -> Iterator[RecordBatch]:
        records = _lacking(records_between(db, now - _OLDEST_WINDOW - HOUR, now + SLOT), now)
        keys = enumerate(_keys(records))
        wanted = [(row, key) for row, key in keys if self._tried.is_due(key, now)]
        if not (wanted := wanted[:RECORDS_PER_CYCLE]):
            return
        paths = self._paths(min(key[1] for _, key in wanted), max(key[1] for _, key in wanted))
        failures: list[SourceError] = []
        for row, key in wanted:
            if len(failures) == FAILURES_PER_CYCLE or not self.transport.has_time_to_spare():
                break
            self._tried.postpone(key, now)
            try:
                with failing_as(f"HARP {key[0]} at {format_t_rec(key[1])}: "):
                    measured = self._measure(paths.get(key))
            except SourceError as error:
                if error.pause_seconds:
                    raise
                failures.append(error)
                continue
            if measured:
                record = records[np.array([row])]
                record.values[0, columns_of(measured)] = list(measured.values())
                yield RecordBatch(record)
        if failures:
            raise failures[0]

    def _paths(self, first: int, last: int) -> dict[tuple[int, int], tuple[str, ...]]:
        cells = self._client.query(Series.LIVE, first, last + 1, ("HARPNUM", "T_REC"), SEGMENTS)
        paths = zip(*(cells.texts(name).to_pylist() for name in SEGMENTS), strict=True)
        return dict(zip(_keys(records_from(cells)), paths, strict=True))

    def _measure(self, paths: tuple[str, ...] | None) -> dict[str, float]:
        if paths is None:
            raise SourceError("the record is no longer listed")
        images = {}
        for name, path in zip(SEGMENTS, paths, strict=True):
            # A reply chooses the file, never the host.
            if not _PATH.fullmatch(path):
                raise SourceError(f"{name} is not on disk ({printable(path)})")
            images[name] = read_image(self.transport.get(urljoin(self.url, path)).body, name)
        return lorentz_parameters(images)


def _keys(records: Records) -> list[tuple[int, int]]:
    return list(zip(records.harpnum.tolist(), records.t_rec.tolist(), strict=True))


def _lacking(records: Records, now: int) -> Records:
    """Those in the hour up to each patch's newest usable record that lack them, newest first."""
    records = records[records.usable()].sorted()
    newest = records.t_rec[np.searchsorted(records.harpnum, records.harpnum, "right") - 1]
    in_window = (records.t_rec > newest - HOUR) & (newest >= now - _OLDEST_WINDOW)
    records = records[in_window & np.isnan(records.values[:, columns_of(LORENTZ)]).all(axis=1)]
    return records[np.argsort(-records.t_rec, kind="stable")]
