"""SWPC's edited events: the daily text files and the 30-day JSON feed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan
from typing import NamedTuple

import numpy as np

from contrex_model.core.errors import InputError
from contrex_model.core.spans import Spans
from contrex_model.core.times import DAY, HOUR, MINUTE, NEVER
from contrex_model.datasets import feeds
from contrex_model.datasets.listings import Listing, clip, reports_around, tidy_flares
from contrex_model.datasets.value_parsers import is_missing, read_class, read_position, read_time
from contrex_model.observations.crosscheck import found_in
from contrex_model.observations.flares import NO_REGION, NO_TIME, FlareReport

SOURCE = "SWPC"
MAX_EVENT_FILE_BYTES = 2_000_000
MAX_FEED_BYTES = 20_000_000
FEED_SPAN = 30 * DAY

# The lists have been seen to run 6 hours behind, so a day's file is not whole at midnight.
LONGEST_LAG = 12 * HOUR
# Live, a longer time without X-ray rows is quiet only if the flux or the finished file agrees.
LONGEST_SILENCE = 12 * HOUR

_NOT_CHOSEN = "-"
OTHER_TYPES = {"FLA", "RSP", "RBR", "RNS", "DSF", "EPL", "BSL", "LPS", "SPY", "CME"}
_TIME = r"[ABU]?(\d{4}|/{4})"
_ROW = re.compile(
    rf"(\d{{1,5}}) (?:\+ )?{_TIME} {_TIME} {_TIME} \S{{3,4}} ?\S{{0,4}} ([A-Za-z]{{2,3}}) (\S.*)"
)
_X_RAY_DETAILS = re.compile(r"1-8A(?: (\S{2,6}))?(?: \d\.\dE[-+]?\d\d| /{4})?(?: (\d{4,5}))?")
_FLARE_CLASS = re.compile(r"[ABCMX]\d\d?\.\d")
# An optical flare in the same bin is the X-ray flare's counterpart if it starts this near to it.
_COUNTERPART = 2 * HOUR


@dataclass(frozen=True)
class EventFile:
    day: int
    created: int
    reports: list[FlareReport]  # one, unless the day has only begun or a flare has no class


class _Event(NamedTuple):
    bin: object
    start: int
    peak: int
    end: int
    kind: str
    detail: str  # an X-ray flare's class, an optical flare's position
    region: int
    chosen: bool = True


def looks_like_event_file(head: bytes) -> bool:
    return bool(re.search(rb"(?i):Product:\s*\S*events\.txt|Edited Events for", head[:2000]))


def parse_event_file(body: bytes, origin: str) -> EventFile:
    text = body.decode("utf-8-sig", errors="replace")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    day = _header_time(lines, ":Date:", origin) // DAY * DAY
    created = _header_time(lines, ":Created:", origin)
    events, quiet = [], False
    for number, line in enumerate(lines, 1):
        if line.upper().startswith("NO EVENT REPORTS"):
            quiet = True
        elif line and line[0] not in ":#\x1a":
            try:
                events.append(_read_row(line, day))
            except ValueError as error:
                raise InputError(f"{origin}, line {number}: {line[:80]!r} {error}.") from None
    if not events and not quiet:
        raise InputError(
            f"{origin} is cut off: it has no events, and does not say NO EVENT REPORTS."
        )
    # A file of today is stamped every few minutes, however far behind its events are.
    spans = [(day, day + DAY)] if created >= day + DAY else _x_ray_spans(events, day, created)
    finished = created >= day + DAY + LONGEST_LAG
    reports = [replace(report, finished=finished) for report in _reports(events, spans, created)]
    return EventFile(day, created, reports)


def parse_event_feed(
    body: bytes, origin: str, *, since: int = 0, now: int = NEVER, longest_silence: int = NEVER
) -> list[FlareReport]:
    """The feed vouches only for the time from its oldest X-ray event to its newest."""
    with feeds.expected_shape(origin):
        rows = feeds.rows_of(feeds.read_json(body, origin))
        begins = [feeds.time_in(row, "begin_datetime") for row in rows]
        past = [begin for begin in begins if begin < now]
        if not past:
            raise InputError(f"{origin} lists no events up to now.")
        if not {row["type"] for row in rows} & {"XRA", *OTHER_TYPES}:
            raise ValueError("no event has a known type")
        end = min(max(past) + MINUTE, now)
        start = max(end - FEED_SPAN, min(since, end - MINUTE))
        events = [
            _read_feed_row(row, begin)
            for row, begin in zip(rows, begins, strict=True)
            if start - DAY <= begin < end
        ]
        x_rays = [event for event in events if event.kind == "XRA"]
        if len(x_rays) > 2 and all(is_missing(event.detail) for event in x_rays):
            raise ValueError("no flare has a class")
        return _reports(events, _x_ray_spans(events, start, end, longest_silence), end)


def _x_ray_spans(
    events: Sequence[_Event], start: int, end: int, longest_silence: int = LONGEST_SILENCE
) -> list[tuple[int, int]]:
    """Radio and optical events come from other observers, and say nothing of GOES."""
    times = np.array(sorted(event.start for event in events if event.kind == "XRA"), np.int64)
    return Spans.joining(times, longest_silence).between(start, end).rows()


def _header_time(lines: Sequence[str], label: str, origin: str) -> int:
    found = [line[len(label) :].strip() for line in lines if line.startswith(label)]
    if len(found) != 1:
        raise InputError(f"{origin} is not one SWPC event file: it has {len(found)} {label} lines.")
    try:
        return read_time(re.sub(r"^(\d{4}) (\d\d) (\d\d)$", r"\1-\2-\3", found[0]))
    except ValueError as error:
        raise InputError(f"{origin}: {label} {found[0][:40]!r} {error}.") from None


def _read_row(line: str, day: int) -> _Event:
    row = _ROW.fullmatch(line)
    if not row or row[2] == "////":
        raise ValueError("is not an event")
    start, peak, end = _at(day, row[2]), _at(day, row[3]), _at(day, row[4])
    if row[5] != "XRA":
        if row[6].startswith("1-8A"):
            raise ValueError("is an X-ray flare of an unknown type")
        return _Event(row[1], start, peak, end, row[5], row[6].split()[0], NO_REGION)
    details = _X_RAY_DETAILS.fullmatch(row[6])
    if not details or start >= day + DAY:
        raise ValueError("is not an X-ray event")
    if not is_missing(goes_class := details[1] or ""):
        read_class(goes_class)
    return _Event(row[1], start, peak, end, "XRA", goes_class, int(details[2] or NO_REGION))


def _at(day: int, clock: str) -> int:
    return NO_TIME if clock == "////" else day + int(clock[:2]) * HOUR + int(clock[2:]) * MINUTE


def _read_feed_row(row: feeds.Row, begin: int) -> _Event:
    kind, particulars = row["type"], row["particulars1"] or ""
    if kind != "XRA":
        if row["frequency"] == "1-8A" or _FLARE_CLASS.fullmatch(str(particulars)):
            raise ValueError(f"an X-ray flare has the type {kind}")
        return _Event(row["bin"], begin, NO_TIME, NO_TIME, kind, row["location"] or "", NO_REGION)
    peak, end = (feeds.optional_time_in(row, key) for key in ("max_datetime", "end_datetime"))
    region, chosen = feeds.region_in(row, "region"), row["status_text"] != _NOT_CHOSEN
    return _Event(row["bin"], begin, peak, end, kind, particulars, region, chosen)


def _reports(
    events: Sequence[_Event], spans: Sequence[tuple[int, int]], edited_at: int
) -> list[FlareReport]:
    optical = defaultdict(list)
    for event in events:
        if event.kind == "FLA" and not isnan(read_position(event.detail)[1]):
            optical[event.bin].append(event)
    listings: list[Listing] = []
    passed_over: list[Listing] = []
    unclassified = []
    for event in (event for event in events if event.kind == "XRA"):
        if is_missing(event.detail):
            unclassified += [event.start] if event.chosen else []
            continue
        distance, location = min(
            ((abs(other.start - event.start), other.detail) for other in optical[event.bin]),
            default=(0, ""),
        )
        position = read_position(location if distance <= _COUNTERPART else "")
        listing = Listing(*event[1:4], *read_class(event.detail), event.region, position)
        (listings if event.chosen else passed_over).append(listing)
    report = FlareReport(SOURCE, 0, NEVER, tidy_flares(listings), edited_at=edited_at)
    if passed_over:
        twins = tidy_flares(passed_over)
        report = replace(report, unchosen=twins[~found_in(twins, report.flares)])
    return [part for span in spans for part in reports_around(clip(report, *span), unclassified)]
