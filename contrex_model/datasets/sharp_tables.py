"""Tables of SHARP records, as JSOC sends them and as drms, pandas or a spreadsheet save them."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from contrex_model.arrays import Floats, Ints, time_key
from contrex_model.datasets.cells import Cells
from contrex_model.datasets.series import which_series
from contrex_model.datasets.spellings import full_region, is_missing, read_regions
from contrex_model.datasets.tables import TABLE_SUFFIXES, Layout, files_ending_in, read_cells
from contrex_model.errors import InputError
from contrex_model.flares import NO_TIME
from contrex_model.parameters import PARAMETERS
from contrex_model.records import NO_QUALITY, RECORD_DELAY, Records, Series
from contrex_model.times import DAY, MINUTE, SLOT

SHARP_TABLE = Layout(
    names={
        "HARPNUM": ("harp", "harp_number", "harp_no", "harp_id"),
        "T_REC": ("t_rec_tai", "timestamp", "datetime", "true_time", "time"),
        "NOAA_ARS": ("noaa_ar", "noaa", "noaa_number", "noaa_active_region"),
        "LAT_FWT": ("latitude", "lat"),
        "LON_FWT": ("longitude", "lon"),
        **dict.fromkeys(("SERIES", "QUALITY", "CRVAL1", "CRVAL2", "CRLN_OBS", *PARAMETERS), ()),
    },
    required=("HARPNUM", "T_REC"),
    advice="Add HARPNUM and T_REC to the query's keys.",
    max_bytes=2_000_000_000,
    max_rows=20_000_000,
)
_MAX_HARPNUM = 10**7


@dataclass(frozen=True)
class SharpTable:
    series: Series
    records: Records  # by patch, then time; each once


def read_sharp(path: Path, series: Series | None = None) -> SharpTable:
    """Read a CSV or Parquet file, or a folder of them. Of a record given twice, the last counts."""
    files = files_ending_in(TABLE_SUFFIXES, path.iterdir()) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no CSV or Parquet file.")
    parts: list[Records] = []
    named: set[Series] = set()
    for file in files:
        cells = read_cells(file, SHARP_TABLE)
        if not any(name in cells for name in PARAMETERS):
            raise InputError(f"{file} has no column of a SHARP parameter, such as USFLUX.")
        parts.append(records_from(cells))
        if "SERIES" in cells:
            named |= set(cells.convert("SERIES", _read_series)) - {None}
        if sum(map(len, parts)) > SHARP_TABLE.max_rows:
            raise InputError(f"{path} has more than the limit of {SHARP_TABLE.max_rows:,} rows.")
    records = Records.concat(parts)
    parts.clear()
    if not len(records):
        raise InputError(f"{path} holds no records.")
    records = each_once(records)
    declared = {series} if series and len(named) < 2 else named
    return SharpTable(which_series(records, declared, str(path)), records)


def records_from(cells: Cells) -> Records:
    """Convert columns with JSOC's names, keeping the order of the rows."""
    harpnum = cells.numbers("HARPNUM", whole=True)
    whole = (harpnum > 0) & (harpnum < _MAX_HARPNUM) & (harpnum == harpnum.round())
    cells.require("HARPNUM", whole, "is not a HARP number")
    t_rec = _slots(cells)
    latest = int(t_rec.max(initial=0))

    def labels(text: str) -> str:
        numbers = {full_region(number, latest) for number in read_regions(text)}
        return ",".join(map(str, sorted(numbers)))

    values = np.full((len(cells), len(PARAMETERS)), np.nan)
    for column, name in enumerate(PARAMETERS):
        if name in cells:
            values[:, column] = cells.numbers(name)
    records = Records(
        harpnum.astype(np.int64),
        t_rec,
        t_rec + RECORD_DELAY,
        cells.convert("QUALITY", _read_quality, np.int64),
        cells.convert("NOAA_ARS", labels),
        *_positions(cells),
        np.zeros(len(cells), bool),
        values,
    )
    if not (t_rec % DAY).any() and len(each_once(records)) < len(records) / 2:
        raise cells.error("T_REC", 0, "and the others have lost their time of day")
    return records


def each_once(records: Records) -> Records:
    """Order by patch and time, keeping the last of each."""
    keys = time_key(records.harpnum, records.t_rec)
    order = np.argsort(keys, kind="stable")
    return records[order[np.diff(keys[order], append=-1) != 0]]


def _slots(cells: Cells) -> Ints:
    times = cells.times("T_REC")
    cells.require("T_REC", times != NO_TIME, "is missing")
    # A time that was converted to UTC lies up to 37 seconds before its slot.
    slots = (times + SLOT // 2) // SLOT * SLOT
    cells.require("T_REC", abs(times - slots) <= MINUTE, "is not one of JSOC's 12-minute slots")
    return slots


def _positions(cells: Cells) -> tuple[Floats, Floats]:
    latitude = cells.numbers("LAT_FWT" if "LAT_FWT" in cells else "CRVAL2")
    if "LON_FWT" in cells:
        longitude = cells.numbers("LON_FWT")
    else:
        longitude = (cells.numbers("CRVAL1") % 360 - cells.numbers("CRLN_OBS") + 180) % 360 - 180
    return (
        np.where(abs(latitude) <= 90, latitude, np.nan),
        np.where(abs(longitude) <= 180, longitude, np.nan),
    )


def _read_quality(text: str) -> int:
    if is_missing(text):
        return NO_QUALITY
    if re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}", text):
        return int(text, 16)
    if match := re.fullmatch(r"(-?[0-9]{1,10})([.,]0+)?", text):
        # JSOC's type is a signed integer, and its top bit means "no data".
        return int(match[1]) & 0xFFFFFFFF
    raise ValueError("is neither a whole number nor hex like 0x00000400")


def _read_series(text: str) -> Series | None:
    if is_missing(text):
        return None
    if re.fullmatch(r"live|nrt|hmi\.sharp_\w+_nrt", text.lower()):
        return Series.LIVE
    if re.fullmatch(r"definitive|hmi\.sharp_(cea_)?720s", text.lower()):
        return Series.DEFINITIVE
    raise ValueError("is neither live nor definitive")
