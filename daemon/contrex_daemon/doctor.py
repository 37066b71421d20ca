"""Checks of an installation. Each says what it found or, on failure, what to do."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from contrex_daemon.forecaster import check_alerts, live_models
from contrex_daemon.reports.outlook import STOPPED_AFTER
from contrex_daemon.settings import Settings
from contrex_daemon.sources.base import Source, service_of
from contrex_daemon.sources.hek import HekFlares, search_flares
from contrex_daemon.sources.live import live_sources
from contrex_daemon.sources.service_clocks import ServiceClocks
from contrex_daemon.sources.swpc_archive import SwpcArchive
from contrex_daemon.sources.swpc_products import EVENTS
from contrex_daemon.sources.transport import Transport
from contrex_model.core.errors import ContrexError
from contrex_model.core.times import DAY, MINUTE, format_date, format_duration, format_time
from contrex_model.features.subjects import FRESH_FOR
from contrex_model.observations.records import RecordBatch, Series
from contrex_storage.backup import integrity_problems
from contrex_storage.database import Database, DatabaseKind
from contrex_storage.forecasts import last_issue_time
from contrex_storage.health import paused_sources
from contrex_storage.opening import open_reader, open_writer

_CLOCK_TOLERANCE = 2 * MINUTE
_A_YEAR_OF_GROWTH = 700_000_000


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str


class _Caution(ContrexError):
    """Worth knowing, but the forecaster works."""


def examine(settings: Settings) -> Iterator[Finding]:
    yield Finding("Settings", "ok", "Every name and value is valid.")
    yield _finding("Models", partial(_models, settings))
    yield _finding("Database", partial(_database, settings.db))
    yield _finding("Free space", partial(_free_space, settings.db))
    transport = Transport(settings.request_seconds, _now)
    paused = _paused_services(settings.db)
    # An empty database makes each source ask as on a first start.
    with (
        TemporaryDirectory() as folder,
        open_writer(Path(folder) / "empty.db", DatabaseKind.LIVE, Series.LIVE) as empty,
    ):
        for source in live_sources(settings, _now, transport):
            service = service_of(source.name)
            transport.begin_turn(service)
            check, url = partial(_answers, source, empty), f"CONTREX_{service}_URL"
            if isinstance(source, SwpcArchive):
                check, url = partial(_archive, source), "CONTREX_SWPC_ARCHIVE_URL"
            elif isinstance(source, HekFlares):
                check = partial(_hek, source)
            if until := paused.get(service):
                yield Finding(source.name, "warning", f"It asked for a pause, to {until}.")
            else:
                yield _finding(source.name, check, url)
    yield _finding("Clock", partial(_clock, transport.service_clocks))


def _finding(name: str, check: Callable[[], str], url_setting: str = "") -> Finding:
    try:
        return Finding(name, "ok", check())
    except _Caution as caution:
        return Finding(name, "warning", str(caution))
    except (ContrexError, OSError) as error:
        advice = f" Check the network and {url_setting}; if both are right, the service is down."
        return Finding(name, "failed", f"{str(error).rstrip('.')}.{advice if url_setting else ''}")


def _now() -> int:
    return int(time.time())


def _models(settings: Settings) -> str:
    primary, *shadows = live_models(settings)
    check_alerts(settings, primary)
    if not primary.manifest.calibrated_for_live_use:
        raise _Caution(f"{primary.name} is not calibrated on live records. See docs/retraining.md.")
    return f"The source gives all that {', '.join(m.name for m in (primary, *shadows))} require."


def _database(path: Path) -> str:
    if not path.exists():
        if not os.access(path.resolve().parent, os.W_OK):
            raise ContrexError(f"{path} cannot be made. Create its folder, or use another --db.")
        raise _Caution(f"There is no {path} yet. `contrex run` makes it.")
    with open_reader(path) as db:
        if problems := integrity_problems(db):
            raise ContrexError(f"{path} is damaged ({problems[0]}). Restore it from a backup.")
        if db.kind != DatabaseKind.LIVE:
            raise _Caution(f"{path} is whole, but {db.kind}: `contrex run` needs another --db.")
        last = last_issue_time(db)
    if last is None or abs(_now() - last) > STOPPED_AFTER:
        when = f"the last is of {format_time(last)}" if last else "there is none yet"
        raise _Caution(f"{path} is whole, but has no current forecast: {when}. Is the daemon up?")
    return f"{path} is whole, and its last forecast is {format_duration(_now() - last)} old."


def _free_space(path: Path) -> str:
    free = shutil.disk_usage(path.resolve().parent).free
    needed = _A_YEAR_OF_GROWTH + (path.stat().st_size if path.exists() else 0)
    if free < needed:
        raise ContrexError(
            f"Only {free / 1e9:.1f} GB are free. Make it {needed / 1e9:.1f}: a year's growth, "
            "and the backup that an upgrade makes."
        )
    return f"{free / 1e9:.1f} GB."


def _clock(clocks: ServiceClocks) -> str:
    if not clocks.ahead:
        raise _Caution("No service gave a time to compare with. See `timedatectl`.")
    agreeing = [name for name, ahead in clocks.ahead.items() if abs(ahead) <= _CLOCK_TOLERANCE]
    if not agreeing:
        raise ContrexError(f"It is {clocks.describe()}. Set it right: timedatectl set-ntp true")
    return f"It agrees with that of {', '.join(agreeing)}."


def _paused_services(path: Path) -> dict[str, str]:
    try:
        with open_reader(path) as db:
            paused = paused_sources(db, _now())
    except ContrexError:
        return {}
    return {service_of(name): format_time(until) for name, until in paused.items()}


def _answers(source: Source, db: Database) -> str:
    first = next(source.poll(_now(), db), None)
    if not isinstance(first, RecordBatch):
        return "It answers, in the form expected."
    age = _now() - int(first.records.t_rec.max(initial=0))
    if age > FRESH_FOR:
        raise _Caution("It answers, but has no fresh record. Forecasts will rest on flare history.")
    return f"Its newest record is {format_duration(age)} old."


def _archive(source: SwpcArchive) -> str:
    day = (_now() // DAY - 40) * DAY
    EVENTS.fetch(source.url, day, source.transport)
    return f"It has the file of {format_date(day)}."


def _hek(source: HekFlares) -> str:
    search_flares(source.url, source.transport, _now() - 2 * DAY, _now())
    return "It answers, in the form expected."
