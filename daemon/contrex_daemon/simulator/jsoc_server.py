"""The simulated Sun as JSOC would serve it: jsoc_info, and FITS segments."""

import io
import re
import zlib
from functools import lru_cache
from typing import Any

import numpy as np

from contrex_daemon.simulator.faults import NOT_FOUND, Answer, Fault, Request, as_json
from contrex_daemon.simulator.patches import Patch
from contrex_daemon.simulator.sun import SimulatedSun, quality_at
from contrex_model.core.times import DAY, HOUR, SLOT, format_t_rec, multiples, parse_duration
from contrex_model.datasets.value_parsers import read_time
from contrex_model.observations.lorentz import SEGMENTS
from contrex_model.observations.parameters import JSOC_KEYWORDS, columns_of
from contrex_model.observations.records import RECORD_DELAY, Series

ECLIPSE_QUALITY = 0x600
BACKLOG_DELAY = 6 * HOUR
DEFINITIVE_DELAY = 35 * DAY
DEFINITIVE_OFFSET = 50_000  # added to a patch's live number

_KEYS = ("HARPNUM", "T_REC", "QUALITY", "NOAA_ARS", "LAT_FWT", "LON_FWT", *JSOC_KEYWORDS)
_COLUMNS = columns_of(JSOC_KEYWORDS)
_CURRENTS = [JSOC_KEYWORDS.index(name) for name in ("TOTUSJH", "TOTUSJZ", "ABSNJZH", "SAVNCPP")]
_RECORD_SET = re.compile(r"([\w.]+)\[(\d*)\]\[([\w.:]+)(?:-([\w.:]+)|/(\d+[mhd]))\]")
_SEGMENT_PATH = re.compile(rf"/SUM\d+/D(\d+)/S(\d+)/({'|'.join(SEGMENTS)})\.fits")
_LONGEST_QUERY = 8 * DAY
_SPOILT_SLOTS_KEPT = 10_000


class JsocServer:
    def __init__(self, sun: SimulatedSun) -> None:
        self._sun = sun
        self._rows_at = lru_cache(256)(self._format_rows)
        # A bad record stays bad when it is read again, and a good one good.
        self._newest_served: int | None = None
        self._spoilt: dict[int, Fault] = {}
        self._backlog: set[int] = set()
        self._backlog_due = 0

    def info(self, request: Request) -> Answer:
        _, query, now, fault = request
        match = _RECORD_SET.fullmatch(query.get("ds", ""))
        if query.get("op") != "rs_list" or not match or match[1] not in tuple(Series):
            return _json({"status": 1, "error": "The simulator lists records by time range only."})
        series, start = Series(match[1]), read_time(match[3])
        end = read_time(match[4]) + 1 if match[4] else start + parse_duration(match[5])
        if end - start > _LONGEST_QUERY:
            return _json({"status": 1, "error": "Out of memory."})
        newest = now - (RECORD_DELAY if series is Series.LIVE else DEFINITIVE_DELAY)
        self._spoil(newest, fault)
        silent = fault is Fault.EMPTY or (fault is Fault.EMPTY_BACK_FILL and end <= newest)
        rows = [
            row
            for t_rec in multiples(start, min(end, newest + 1))
            if not (silent or t_rec in self._backlog or (fault is Fault.GAPS and _is_gap(t_rec)))
            for row in self._rows_at(series, t_rec, self._spoilt.get(t_rec))
            if match[2] in ("", row[0])
        ]
        if not rows:
            return _json({"count": 0, "runtime": 0.01, "status": 0})
        rows.sort(key=lambda row: row[0])
        columns = dict(zip((*_KEYS, "folder"), zip(*rows, strict=True), strict=True))
        unknown = ["Invalid KeyLink"] * len(rows)
        keys, segments = (filter(None, query.get(part, "").split(",")) for part in ("key", "seg"))
        reply = {
            "keywords": [{"name": key, "values": columns.get(key, unknown)} for key in keys],
            "segments": [
                {"name": name, "values": [f"{folder}/{name}.fits" for folder in columns["folder"]]}
                for name in segments
            ],
            "links": [],
            "count": len(rows),
            "runtime": 0.01,
            "status": 0,
        }
        if fault is Fault.CHANGED_SHAPE:
            reply["columns"] = reply.pop("keywords")
        return _json(reply)

    def segment(self, request: Request) -> Answer:
        from astropy.io import fits

        if not (match := _SEGMENT_PATH.fullmatch(request.path)):
            return NOT_FOUND
        t_rec = int(match[1]) * SLOT
        patches = [p for p in self._sun.patches_at(t_rec) if p.harpnum == int(match[2])]
        if not patches:
            return NOT_FOUND
        image = self._sun.images(patches[0], t_rec)[match[3]].astype(np.int32)
        file = io.BytesIO()
        units = [fits.PrimaryHDU(), fits.CompImageHDU(image, compression_type="RICE_1")]
        fits.HDUList(units).writeto(file, output_verify="ignore")
        return Answer(file.getvalue(), content_type="application/fits")

    def _spoil(self, newest: int, fault: Fault | None) -> None:
        before = self._newest_served or newest - DAY
        self._newest_served = max(newest, before)
        if fault is Fault.BACKLOG:
            self._backlog.update(multiples(before + 1, newest + 1))
            self._backlog_due = newest + BACKLOG_DELAY
        elif newest >= self._backlog_due:
            self._backlog.clear()
        if fault in (Fault.TENFOLD, Fault.ECLIPSE):
            self._spoilt |= dict.fromkeys(
                multiples(max(before + 1, newest - DAY), newest + 1), fault
            )
            self._spoilt = dict(list(self._spoilt.items())[-_SPOILT_SLOTS_KEPT:])

    def _format_rows(
        self, series: Series, t_rec: int, fault: Fault | None
    ) -> list[tuple[str, ...]]:
        time = format_t_rec(t_rec)
        return [_row(patch, series, t_rec, time, fault) for patch in self._sun.patches_at(t_rec)]


def _is_gap(t_rec: int) -> bool:
    return zlib.crc32(str(t_rec).encode()) % 15 == 0


def _row(
    patch: Patch, series: Series, t_rec: int, time: str, fault: Fault | None
) -> tuple[str, ...]:
    values = patch.values[patch.slot(t_rec), _COLUMNS]
    if fault is Fault.TENFOLD:
        values[_CURRENTS] *= 10
    if series is Series.LIVE:
        harpnum, numbered = patch.harpnum, patch.numbered_at <= t_rec
        quality = ECLIPSE_QUALITY if fault is Fault.ECLIPSE else quality_at(t_rec)
    else:
        harpnum, numbered = patch.harpnum + DEFINITIVE_OFFSET, patch.numbered_at < patch.end
        quality = 0
    return (
        *(str(harpnum), time, f"0x{quality:08x}", str(patch.noaa_ar) if numbered else "MISSING"),
        *(f"{patch.latitude:.6f}", f"{patch.longitude(t_rec):.6f}"),
        *map("{:.7g}".format, values.tolist()),
        f"/SUM1/D{t_rec // SLOT}/S{patch.harpnum}",
    )


def _json(reply: dict[str, Any]) -> Answer:
    return Answer(as_json(reply).encode())
