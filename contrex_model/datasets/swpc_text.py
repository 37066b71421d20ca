"""SWPC's daily text products beside its events: the region summary and the forecasts."""

import re
from math import isnan, nan

from contrex_model.core.errors import InputError
from contrex_model.core.times import DAY, HOUR, format_date
from contrex_model.datasets.value_parsers import (
    full_region,
    read_mcintosh,
    read_mount_wilson,
    read_position,
    read_time,
)
from contrex_model.observations.flares import NO_REGION
from contrex_model.observations.summaries import NO_SPOTS, SUMMARY_DELAY, RegionSummaries
from contrex_model.observations.swpc import SwpcForecasts

MAX_TEXT_BYTES = 200_000

_SECTION = re.compile(r"(I|IA|II)\. ")
# A class or the count of spots is blank now and then.
_SPOTS = re.compile(r"\d{1,3} (\d{1,4}) ([A-Z]{3} )?(\d{1,3})(?: (\d{1,3}))?(?: ([-A-Z]+))?")
_FIRST_DAY = re.compile(r"(?:EVENT PROBABILITIES|:PREDICTION_DATES: \d{4} [A-Z]{3}) (\d\d?)\b")
_DISK_FORECAST = re.compile(r"(?m)^CLASS[ _]([MX]) (\d{1,3})[ /]\d+[ /]\d+")
_REGION_FORECAST = re.compile(r"(?m)^(\d{1,5}) (\d{1,3}) (\d{1,3}) (\d{1,3}) \d+$")


def looks_like_summary(head: bytes) -> bool:
    return bool(re.search(rb"(?i):Product:\s*\S*SRS\.txt|NOAA Solar Region Summary", head))


def parse_summary(body: bytes, origin: str) -> tuple[int, RegionSummaries]:
    """The midnight that a Solar Region Summary describes, and its regions, which may be none."""
    lines = _lines(body)
    issued_at = _issue_time(lines, origin)
    valid = re.search(r"VALID AT (\d\d)/2400", "\n".join(lines))
    # One may go out the evening before, and a correction later on.
    position_at = (issued_at + 3 * HOUR) // DAY * DAY
    if valid:
        position_at = _day_of_month(int(valid[1]), position_at - DAY) + DAY
    known_at = max(issued_at, position_at + SUMMARY_DELAY)
    rows, section = [], ""
    for number, line in enumerate(lines, 1):
        if heading := _SECTION.match(line):
            section = heading[1]
        elif section in ("I", "IA") and re.match(r"\d{4}", line):
            try:
                region, *rest = _read_region(line, has_spots=section == "I")
            except ValueError as error:
                raise InputError(f"{origin}, line {number}: {line[:80]!r} {error}.") from None
            rows.append((full_region(region, position_at), position_at, known_at, *rest))
        if section == "II":
            return position_at, RegionSummaries.from_rows(rows).each_once()
    raise InputError(f"{origin} is cut off: it ends before section II.")


def looks_like_forecast(head: bytes) -> bool:
    return bool(re.search(rb"(?i):Product:.*(RSGA|daypre|3-day.*predictions)", head))


def parse_forecast(body: bytes, origin: str) -> SwpcForecasts:
    """Day 1 of the daily report (RSGA), or of the 3-day predictions, which have regions too."""
    lines = _lines(body)
    issued_at, text = _issue_time(lines, origin), "\n".join(lines)
    first_day = _FIRST_DAY.search(text)
    percents = [(NO_REGION, *found) for found in _DISK_FORECAST.findall(text)]
    if not first_day or sorted(found[1] for found in percents) != ["M", "X"]:
        raise InputError(f"{origin} is cut off: it lacks the probabilities of classes M and X.")
    valid_from = _day_of_month(int(first_day[1]), (issued_at + 12 * HOUR) // DAY * DAY)
    for number, *figures in _REGION_FORECAST.findall(text.partition(":REG_PROB:")[2]):
        region = full_region(int(number), valid_from)
        percents += [(region, *pair) for pair in zip("CMX", figures, strict=True)]
    return SwpcForecasts.from_rows(
        [
            (issued_at, valid_from, issued_at, region, flare_class, int(percent) / 100)
            for region, flare_class, percent in percents
            # The least real value is 1; 0 holds the place of a forecast that was not made.
            if 0 < int(percent) <= 100
        ]
    )


def _read_region(
    line: str, has_spots: bool
) -> tuple[int, float, float, float, float, float, str, str]:
    number, location, rest = [*line.split(" ", 2), "", ""][:3]
    position = read_position(location)
    if not number.isdecimal() or isnan(position[0]):
        raise ValueError("has no region number and position")
    # A plage has been seen in section I.
    if not has_spots or rest.isdecimal():
        return int(number), *position, *NO_SPOTS
    if not (spots := _SPOTS.fullmatch(rest)):
        raise ValueError("is not a region with spots")
    classes = read_mcintosh(spots[2] or ""), read_mount_wilson(spots[5] or "")
    return int(number), *position, int(spots[1]), int(spots[3]), float(spots[4] or nan), *classes


def _lines(body: bytes) -> list[str]:
    """In capitals, as the oldest files are."""
    text = body.decode("utf-8-sig", errors="replace").upper()
    return [" ".join(line.split()) for line in text.splitlines()]


def _issue_time(lines: list[str], origin: str) -> int:
    found = [line.removeprefix(":ISSUED:") for line in lines if line.startswith(":ISSUED:")]
    if len(found) != 1:
        raise InputError(f"{origin} is not one file of SWPC's: it has {len(found)} :Issued: lines.")
    try:
        return read_time(found[0])
    except ValueError as error:
        raise InputError(f"{origin}: :Issued: {found[0][:40]!r} {error}.") from None


def _day_of_month(date: int, near: int) -> int:
    """The day nearest to `near` that has this number in its month."""
    days = (near + offset * DAY for offset in sorted(range(-3, 4), key=abs))
    return next((day for day in days if int(format_date(day)[-2:]) == date), near)
