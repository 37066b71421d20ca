"""/healthz for a supervisor, and /metrics for Prometheus."""

from collections.abc import Iterator
from types import SimpleNamespace

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest

from contrex_daemon.reports.outlook import load_outlook
from contrex_daemon.reports.status import Status, load_status
from contrex_daemon.web.api import Problem, json_response
from contrex_daemon.web.reading import UnavailableError, snapshot
from contrex_model.core.times import parse_time
from contrex_model.features.basis import Basis
from contrex_model.observations.targets import target_of
from contrex_storage.daily_sums import running_counts
from contrex_storage.database import Database

router = APIRouter()

_GAUGES = {
    "forecast_available": "1 if there is a forecast to read.",
    "info": "The kind of database, and the primary model.",
    "forecasts_stopped": "1 when /healthz fails.",
    "last_forecast_timestamp_seconds": "The last issue time.",
    "newest_record_timestamp_seconds": (
        "The time of the newest magnetic record behind the forecast."
    ),
    "basis": "1 for what the whole-disk forecast rests on.",
    "source_up": "1 if the source answered its last request; absent while it is not asked.",
    "disk_probability": "Of a flare of this class or larger, anywhere on the disk.",
    "highest_region_probability": "The same for the likeliest region.",
    "regions": "Patches and regions being forecast.",
    "running_tss": (
        "Of the patches' forecasts to date, by every primary model; NaN while undefined."
    ),
    "database_bytes": "The size of the database's file.",
}


@router.get("/healthz", response_model=Status, responses={503: {"model": Status | Problem}})
def healthz(request: Request) -> Response:
    """200 while forecasts are being issued, on whatever basis; 503 when they have stopped."""
    with snapshot(request) as db:
        status = load_status(db, load_outlook(db), None)
    return json_response(status, 503 if status.stopped else 200)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request) -> Response:
    """Prometheus metrics. It answers even without a database, to say so."""
    try:
        with snapshot(request) as db:
            samples = list(_samples(db))
    except UnavailableError:
        samples = []
    gauges = {name: Metric(f"contrex_{name}", text, "gauge") for name, text in _GAUGES.items()}
    for name, value, labels in [("forecast_available", bool(samples), {}), *samples]:
        gauges[name].add_sample(gauges[name].name, labels, value)
    scrape = SimpleNamespace(collect=lambda: [gauge for gauge in gauges.values() if gauge.samples])
    return Response(generate_latest(scrape), media_type=CONTENT_TYPE_LATEST)


def _samples(db: Database) -> Iterator[tuple[str, float, dict[str, str]]]:
    """The gauge, the value and the labels of each."""
    outlook = load_outlook(db)
    status, disk = load_status(db, outlook, None), outlook.disk
    yield "info", 1, {"database": outlook.database, "model": outlook.model}
    yield "forecasts_stopped", status.stopped, {}
    yield "last_forecast_timestamp_seconds", parse_time(outlook.issued_at), {}
    if disk.data_time:
        yield "newest_record_timestamp_seconds", parse_time(disk.data_time), {}
    for basis in Basis:
        yield "basis", basis == disk.basis, {"basis": basis.value}
    for source in status.sources:
        if source.state != "not asked":
            yield "source_up", source.state == "answered", {"source": source.name}
    for key, probability in disk.probabilities.items():
        labels = {name: str(value) for name, value in target_of(key)}
        highest = max((region.probabilities[key] for region in outlook.regions), default=0)
        yield "disk_probability", probability, labels
        yield "highest_region_probability", highest, labels
        if key == outlook.headline:
            yield "running_tss", running_counts(db, target_of(key))[0].tss, labels
    yield "regions", len(outlook.regions), {}
    yield "database_bytes", db.path.stat().st_size, {}
