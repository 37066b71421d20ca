"""Queries to HEK, which sunpy builds and our transport carries."""

from typing import Any
from urllib.parse import urlencode

from astropy.table import Table
from astropy.utils import iers
from sunpy.net import attrs
from sunpy.net.hek import HEKClient

from contrex_daemon.sources.base import SourceError
from contrex_daemon.sources.transport import Transport
from contrex_model.datasets.feeds import Row
from contrex_model.datasets.hek_replies import parse_page
from contrex_model.times import format_time

MAX_PAGES = 20

# astropy would otherwise fetch a table of leap seconds, past our transport.
iers.conf.auto_download = False


class _Client(HEKClient):  # type: ignore[misc]
    def __init__(self, url: str, transport: Transport) -> None:
        super().__init__(url)
        self._transport = transport
        self.rows: list[Row] = []

    def _download(self, data: dict[str, Any]) -> Any:
        """sunpy's own has no timeout and no last page, and its table fails on an empty time."""
        query = {key.replace("operator", "op"): value for key, value in data.items()}
        for page in range(1, MAX_PAGES + 1):
            body = self._transport.get(self.url + urlencode(query | {"page": page})).body
            rows, more = parse_page(body, "the reply")
            self.rows += rows
            if not more:
                return Table()
        raise SourceError(f"the reply goes on beyond {MAX_PAGES} pages")


def search_flares(url: str, transport: Transport, start: int, end: int) -> list[Row]:
    client = _Client(url, transport)
    span = attrs.Time(format_time(start), format_time(end))
    client.search(span, attrs.hek.FL, attrs.hek.FRM.Name == "SWPC")
    return client.rows
