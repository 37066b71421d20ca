"""SHARP records and the NOAA numbers that they carry."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import (
    ScalarSelect,
    Select,
    bindparam,
    exists,
    func,
    select,
    true,
    tuple_,
    union_all,
)

from contrex_model.core.arrays import Ints
from contrex_model.core.times import DAY, HOUR, SLOT
from contrex_model.features.subjects import RETIRE_AFTER
from contrex_model.features.windows import CHANGE_HOURS, CHANGE_SLACK, record_offsets
from contrex_model.observations.harp_noaa_links import HarpNoaaLinks
from contrex_model.observations.parameters import PARAMETERS
from contrex_model.observations.positions import HarpPositions
from contrex_model.observations.records import Records
from contrex_storage.database import Database, each, select_fields
from contrex_storage.tables import VALUE_COLUMNS, harp_noaa_links, hole_waits, records

type Span = tuple[int, int]

_NUMBERS = ("harpnum", "t_rec", "known_at", "quality", "latitude", "longitude", "suspect")
_record, _other, _link = records.c, records.alias().c, harp_noaa_links.c
_RECORDS = select(*_record["noaa_ars", *_NUMBERS, *VALUE_COLUMNS])
_IN_SPAN = (_record.t_rec >= bindparam("start")) & (_record.t_rec < bindparam("end"))
_BETWEEN = _RECORDS.where(_IN_SPAN)
_NEWEST = select(func.max(_record.t_rec)).where(_record.t_rec < bindparam("end"))
_LINKS = select_fields(HarpNoaaLinks, harp_noaa_links).where(_link.day >= bindparam("day"))
_SAVE = records.insert().prefix_with("OR REPLACE")
_WIDEN_LINK = (
    harp_noaa_links.update()
    .where(*(_link[name] == bindparam(f"of_{name}") for name in ("day", "harpnum", "noaa_ar")))
    .values(first_t_rec=func.min(_link.first_t_rec, bindparam("of_first_t_rec")))
    .values(last_t_rec=func.max(_link.last_t_rec, bindparam("of_last_t_rec")))
)


def _last_usable(harpnum: Any, last: Any, first: Any = 0, count: Any = 1) -> ScalarSelect[Any]:
    usable = select(_other.t_rec).where(_other.harpnum == harpnum, _other.usable == 1)
    newest_first = usable.where(_other.t_rec.between(first, last)).order_by(_other.t_rec.desc())
    return newest_first.limit(count).scalar_subquery()


def _current() -> Select[Any]:
    series_end = select(func.max(_other.t_rec)).scalar_subquery()
    recent = (
        select(_record.harpnum, func.max(_record.t_rec).label("newest"))
        .where(_record.t_rec > series_end - RETIRE_AFTER)
        .group_by(_record.harpnum + 0)  # the bare column would make SQLite walk its whole index
        .subquery()
    )
    last = _last_usable(recent.c.harpnum, recent.c.newest).label("last")
    patch = select(recent, last).cte("patch").prefix_with("MATERIALIZED").c
    return _describing(patch.harpnum, patch.last, patch.newest)


def _held() -> Select[Any]:
    pair = each(bindparam("pairs")).c.value
    harpnum = func.json_extract(pair, "$[0]")
    last = _last_usable(harpnum, func.json_extract(pair, "$[1]")).label("last")
    patch = select(harpnum.label("harpnum"), last).cte("patch").prefix_with("MATERIALIZED").c
    return _describing(patch.harpnum, patch.last)


def _describing(harpnum: Any, last: Any, *also: Any) -> Select[Any]:
    """Each patch's window up to `last`, and the records that its growth is measured against."""
    born = select(func.min(_other.t_rec)).where(_other.harpnum == harpnum).scalar_subquery()
    earlier = [last - hours * HOUR for hours in CHANGE_HOURS]
    times = [*also, born, *(_last_usable(harpnum, t, t - CHANGE_SLACK) for t in earlier)]
    window = select(harpnum, last - _OFFSETS.c.value)
    wanted = union_all(window.join(_OFFSETS, true()), *(select(harpnum, time) for time in times))
    return _RECORDS.where(tuple_(_record.harpnum, _record.t_rec).in_(select(wanted.subquery())))


_OFFSETS, _PATCHES = each(bindparam("offsets")), each(bindparam("harpnums"))
_CURRENT, _HELD = _current(), _held()
_ANY_USABLE = select(
    exists()
    .where(_last_usable(_PATCHES.c.value, bindparam("last")).is_not(None))
    .select_from(_PATCHES)
)
_LAST_USABLE = _RECORDS.join(_PATCHES, _record.harpnum == _PATCHES.c.value).where(
    _record.t_rec.in_(_last_usable(_PATCHES.c.value, bindparam("last"), count=bindparam("count")))
)


def save_records(db: Database, new: Records) -> None:
    values = dict(zip(VALUE_COLUMNS, new.values.T, strict=True))
    db.insert_columns(_SAVE, vars(new) | values | {"usable": new.usable()})


def save_links(db: Database, links: HarpNoaaLinks) -> bool:
    """Return whether any of them is the first of its day."""
    rows = [row | {"day": row["first_t_rec"] // DAY} for row in links.dicts()]
    named = [{f"of_{name}": value for name, value in row.items()} for row in rows]
    if db.execute_many(_WIDEN_LINK, named) == len(rows):
        return False
    return db.execute_many(harp_noaa_links.insert().prefix_with("OR IGNORE"), rows) > 0


def records_between(db: Database, start_tai: int, end_tai: int) -> Records:
    """Records with T_REC in [start, end), by patch and time."""
    batches = db.stream(_BETWEEN, {"start": start_tai, "end": end_tai})
    return Records.concat([_records(rows) for rows in batches]).sorted()


def record_holes(db: Database, start_tai: int, end_tai: int, shortest: int) -> list[Span]:
    """Runs of empty slots of `shortest` seconds or more, each up to the record that ends it."""
    # Such a run holds one of the probes, which spares reading every record.
    probe = each(range(start_tai, end_tai, shortest)).c.value
    before = select(func.max(_record.t_rec)).where(_record.t_rec < probe).scalar_subquery()
    after = select(func.min(_record.t_rec)).where(_record.t_rec > probe).scalar_subquery()
    empty = ~exists().where(_record.t_rec == probe)
    found = db.rows(select(before, after).distinct().select_from(probe.table).where(empty))
    runs = [(max(start_tai, (last or 0) + SLOT), end) for last, end in found if end]
    return [(start, end) for start, end in runs if end - start >= shortest]


def load_hole_waits(db: Database) -> dict[Span, Span]:
    """For each hole, since when and until when it is left alone."""
    return {(row.start, row.end): (row.since, row.until) for row in db.rows(select(hole_waits))}


def save_hole_waits(db: Database, waits: dict[Span, Span]) -> None:
    db.execute(hole_waits.delete())
    rows = [
        {"start": start, "end": end, "since": since, "until": until}
        for (start, end), (since, until) in waits.items()
    ]
    db.execute_many(hole_waits.insert(), rows)


def positions_between(db: Database, start_tai: int, end_tai: int) -> HarpPositions:
    query = select_fields(HarpPositions, records).where(_IN_SPAN)
    return HarpPositions.from_rows(db.rows(query, {"start": start_tai, "end": end_tai}))


def current_records(db: Database, window_slots: int) -> Records:
    """Of each patch that has not retired, just the records that its inputs are built from."""
    return _records(db.rows(_CURRENT, {"offsets": str(record_offsets(window_slots))})).sorted()


def field_records(db: Database, window_slots: int, harpnums: Ints, until_tai: Ints) -> Records:
    """The same of these patches, each as it last was by its time."""
    pairs = str(np.column_stack([harpnums, until_tai]).tolist())
    return _records(db.rows(_HELD, {"offsets": str(record_offsets(window_slots)), "pairs": pairs}))


def last_usable_records(db: Database, harpnums: Ints, before_tai: int, count: int = 1) -> Records:
    wanted = {"harpnums": str(harpnums.tolist()), "last": before_tai - 1, "count": count}
    return _records(db.rows(_LAST_USABLE, wanted))


def has_usable_record(db: Database, harpnums: Ints, before_tai: int) -> bool:
    return bool(db.value(_ANY_USABLE, {"harpnums": str(harpnums.tolist()), "last": before_tai - 1}))


def newest_t_rec(db: Database, before_tai: int) -> int | None:
    newest: int | None = db.value(_NEWEST, {"end": before_tai})
    return newest


def links_since(db: Database, t_rec: int) -> HarpNoaaLinks:
    return HarpNoaaLinks.from_rows(db.rows(_LINKS, {"day": t_rec // DAY}))


def next_t_recs(db: Database, times_tai: Ints) -> Ints:
    """The series' first T_REC at or after each time, where there is one; each once, in order."""
    times = each(np.unique(times_tai).tolist())
    first = select(func.min(_record.t_rec)).where(_record.t_rec >= times.c.value).scalar_subquery()
    found = set(db.execute(select(first).select_from(times)).scalars())
    return np.array(sorted(found - {None}), np.int64)


def _records(rows: Sequence[Any]) -> Records:
    # Floats hold the integer columns exactly, and one conversion is faster than 31.
    cells = chain.from_iterable(row[1:] for row in rows)
    numbers = np.fromiter(cells, float).reshape(-1, len(_NUMBERS) + len(PARAMETERS))
    harpnum, t_rec, known_at, quality = numbers[:, :4].T.astype(np.int64)
    noaa_ars = np.array([row[0] for row in rows], object)
    measured = numbers[:, 4], numbers[:, 5], numbers[:, 6] > 0, numbers[:, 7:]
    return Records(harpnum, t_rec, known_at, quality, noaa_ars, *measured)
