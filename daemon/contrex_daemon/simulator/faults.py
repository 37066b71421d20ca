"""Requests and answers, and the ways in which the real services have failed."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

JSON = "application/json"
HTML = "text/html"


@dataclass(frozen=True)
class Answer:
    """An HTTP reply. As a fault, it is sent whatever was asked."""

    body: bytes
    status: int = 200
    content_type: str = JSON


def as_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def text_answer(lines: Iterable[str]) -> Answer:
    return Answer("\n".join([*lines, ""]).encode(), content_type="text/plain")


class Fault(StrEnum):
    # On the wire, for any service.
    HANG = auto()
    DRIP = auto()  # the body, a byte at a time
    DRIP_HEADERS = auto()
    RESET = auto()
    CUT_CONNECTION = auto()  # half of the length announced
    OVERSIZED = auto()  # a body without end
    HTTP_404 = auto()
    HTTP_502 = auto()
    HTML = auto()
    CUT_JSON = auto()  # half of the body, as if it were all
    # In what is said, for any service.
    EMPTY = auto()  # no records, no events
    CHANGED_SHAPE = auto()
    TIME_BACKWARDS = auto()  # the service is as it was two hours ago
    LAGGING = auto()  # the same, three days ago
    # SWPC's own.
    NO_X_RAY_ROWS = auto()  # the edited lists hold only radio and optical events
    X_RAY_ROWS_MISSING = auto()  # the same, for the events that start while the fault lasts
    GOES_GAP = auto()  # no flux and no prompt flares, for the minutes while the fault lasts
    # JSOC's own.
    STATUS_ERROR = auto()
    STOP = auto()
    TENFOLD = auto()  # currents ten times too large, in records that appear while the fault lasts
    ECLIPSE = auto()  # eclipse bits in QUALITY, likewise
    BACKLOG = auto()  # records that appear while the fault lasts come six hours after its end
    EMPTY_BACK_FILL = auto()  # no records, unless the query reaches the newest
    GAPS = auto()  # one slot in fifteen has no records


class Request(NamedTuple):
    path: str
    query: dict[str, str]
    now: int
    fault: Fault | None


CANNED = {
    Fault.HTTP_404: Answer(b"<html><h1>Not Found</h1></html>", 404, HTML),
    Fault.HTTP_502: Answer(b"<html><h1>Bad Gateway</h1></html>", 502, HTML),
    Fault.HTML: Answer(b"<!DOCTYPE html>\n<html><p>Down for maintenance</p></html>", 200, HTML),
    Fault.STATUS_ERROR: Answer(b'{"status": 6, "error": "The simulated database is down.\\n"}'),
    Fault.STOP: Answer(
        b'{"status":4,"error":"STOP - Your address is overworking this simulator."}'
    ),
}
NOT_FOUND = CANNED[Fault.HTTP_404]
