"""Queries to HEK, which sunpy builds and our transport carries."""

import json
import subprocess
import sys
from functools import lru_cache
from urllib.parse import urlencode

from contrex_daemon.sources.base import SourceError
from contrex_daemon.sources.transport import Transport
from contrex_model.datasets.feeds import Row, printable
from contrex_model.datasets.hek_replies import parse_page
from contrex_model.times import format_time

MAX_PAGES = 20
_WORDING_SECONDS = 60


def search_flares(url: str, transport: Transport, start: int, end: int) -> list[Row]:
    query, rows = _query(start, end), []
    for page in range(1, MAX_PAGES + 1):
        found, more = parse_page(transport.get(f"{url}{query}&page={page}").body, "the reply")
        rows += found
        if not more:
            return rows
    raise SourceError(f"the reply goes on beyond {MAX_PAGES} pages")


@lru_cache(maxsize=64)
def _query(start: int, end: int) -> str:
    """From a process of its own: sunpy.net would stay in the daemon's memory, for a rare need."""
    module = ["-P", "-m", "contrex_daemon.sources.hek_query"]
    try:
        worded = subprocess.run(
            [sys.executable, *module, format_time(start), format_time(end)],
            capture_output=True,
            text=True,
            timeout=_WORDING_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise SourceError(f"sunpy gave no query in {_WORDING_SECONDS} s") from None
    if worded.returncode:
        reason = worded.stderr.strip().rpartition("\n")[2]
        raise SourceError(f"sunpy gave no query: {printable(reason)}")
    return urlencode(json.loads(worded.stdout))
