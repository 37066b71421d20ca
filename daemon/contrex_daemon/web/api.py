"""The JSON API. The docstrings of its routes are its description in OpenAPI."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json

from contrex_daemon.reports.activity import Flare, describe_flare
from contrex_daemon.reports.history import (
    History,
    PastForecast,
    RegionReport,
    find_track,
    load_disk_history,
    load_region,
)
from contrex_daemon.reports.outlook import Outlook, load_outlook
from contrex_daemon.reports.skill import Skill, load_running_skill
from contrex_daemon.reports.status import Status, load_status
from contrex_daemon.reports.viewing import viewing_time
from contrex_daemon.web import queries
from contrex_daemon.web.queries import AsOf, Paging
from contrex_daemon.web.reading import snapshot
from contrex_model.core.errors import ContrexError, UsageError
from contrex_model.core.times import NEVER, format_time
from contrex_model.features.subjects import DISK, Subject, SubjectKind
from contrex_model.observations.flares import NO_REGION
from contrex_model.observations.parameters import PARAMETERS
from contrex_model.observations.records import region_numbers
from contrex_model.observations.targets import least_flux
from contrex_storage import browsing, tracks


@dataclass(frozen=True)
class Problem:
    detail: str


@dataclass(frozen=True)
class Page[Item]:
    """Items in order of time. `next` is the path of the next page, or null on the last."""

    database: str
    items: list[Item]
    next: str | None


@dataclass(frozen=True)
class Observation:
    t_rec: str  # on JSOC's TAI clock
    first_seen: str
    usable: bool
    noaa_ars: list[int]
    latitude: float | None
    longitude: float | None
    parameters: dict[str, float | None]


router = APIRouter(
    prefix="/api/v1",
    responses={
        404: {"model": Problem, "description": "No such forecast or patch is known."},
        422: {"model": Problem, "description": "A parameter is wrong, or unknown."},
        503: {"model": Problem, "description": "There is no readable database with a forecast."},
    },
)


def json_response(content: Any, status_code: int = 200) -> Response:
    body = to_json(content, inf_nan_mode="null")
    return Response(body, status_code, media_type="application/json")


@router.get("/forecast", response_model=Outlook)
def forecast(request: Request, query: Annotated[queries.ModelQuery, Query()]) -> Response:
    """The forecast for the disk and every region. Check `stopped` and `warnings` before use."""
    with snapshot(request) as db:
        return json_response(load_outlook(db, query.time(db), query.model_id(db)))


@router.get("/status", response_model=Status)
def status(request: Request, query: AsOf) -> Response:
    """The age of the forecast and of its data, and the health of each source."""
    with snapshot(request) as db:
        as_of = query.time(db)
        return json_response(load_status(db, load_outlook(db, as_of), as_of))


@router.get("/disk", response_model=History)
def disk(request: Request, query: Annotated[queries.DiskQuery, Query()]) -> Response:
    """The last days of whole-disk forecasts (see `thinned`), flares and X-ray flux."""
    with snapshot(request) as db:
        return json_response(load_disk_history(db, query.days, viewing_time(db, query.time(db))))


@router.get("/regions/{noaa_ar}", response_model=RegionReport)
def region(request: Request, noaa_ar: queries.NoaaInPath, query: AsOf) -> Response:
    """A NOAA region: its forecast with reasons, its flares and its hourly parameters.

    Its past forecasts are thinned to one in `step_minutes`. For all of them, page through
    /api/v1/forecasts?noaa_ar=13664.
    """
    return _history_of(Subject(SubjectKind.REGION, noaa_ar), request, query)


@router.get("/patches/{harpnum}", response_model=RegionReport)
def patch(request: Request, harpnum: queries.HarpInPath, query: AsOf) -> Response:
    """The same for one HARP, numbered or not."""
    return _history_of(Subject(SubjectKind.PATCH, harpnum), request, query)


@router.get("/skill", response_model=Skill)
def skill(request: Request, query: Annotated[queries.SkillQuery, Query()]) -> Response:
    """Scores with intervals, references, reliability, ROC and running TSS."""
    with snapshot(request) as db:
        return json_response(load_running_skill(db, query.selection(db)))


@router.get("/forecasts", response_model=Page[PastForecast])
def forecasts(request: Request, query: Annotated[queries.ForecastsQuery, Query()]) -> Response:
    """Every primary forecast for one region, for one patch or, given neither, for the disk."""
    if query.noaa_ar and query.harpnum:
        raise UsageError("Give noaa_ar or harpnum, not both.")
    start, end = query.span()
    with snapshot(request) as db:
        subject = Subject(SubjectKind.REGION, query.noaa_ar) if query.noaa_ar else DISK
        subject = Subject(SubjectKind.PATCH, query.harpnum) if query.harpnum else subject
        track = find_track(db, subject, viewing_time(db, None))
        track = replace(track, first=max(track.first, start), last=min(track.last, end - 1))
        rows = tracks.forecasts_after(db, track, query.key(), query.limit + 1)
        keyed = [(row.slot, row.subject.number, row) for row in rows]
        return _page(request, db.kind, query, keyed, lambda row: PastForecast.of(row[-1]))


@router.get("/flares", response_model=Page[Flare])
def flares(request: Request, query: Annotated[queries.FlaresQuery, Query()]) -> Response:
    """Every reported flare, as its report now stands."""
    start, end = query.span()
    key, flux = max(query.key(), (start, 0)), least_flux(query.flare_class)
    with snapshot(request) as db:
        number = query.noaa_ar or NO_REGION
        rows = browsing.flares_after(db, key, end, flux, number, query.limit + 1)
        return _page(request, db.kind, query, rows, lambda row: describe_flare(row[0], *row[2:]))


@router.get("/patches/{harpnum}/observations", response_model=Page[Observation])
def observations(
    request: Request, harpnum: queries.HarpInPath, query: Annotated[Paging, Query()]
) -> Response:
    """Every record of one HARP, with its 24 parameters."""
    start, end = query.span()
    with snapshot(request) as db:
        if not browsing.patch_records(db, harpnum, 0, NEVER, 1):
            raise ContrexError(f"There is no record of HARP {harpnum}.")
        start = max(start, query.key()[0] + 1)
        rows = browsing.patch_records(db, harpnum, start, end, query.limit + 1)
        return _page(request, db.kind, query, rows, _observation)


def _history_of(subject: Subject, request: Request, query: queries.Moment) -> Response:
    with snapshot(request) as db:
        return json_response(load_region(db, subject, viewing_time(db, query.time(db))))


def _observation(row: Any) -> Observation:
    t_rec, known_at, usable, noaa_ars, latitude, longitude, *values = row
    times, numbers = (format_time(t_rec), format_time(known_at)), list(region_numbers(noaa_ars))
    parameters = dict(zip(PARAMETERS, values, strict=True))
    return Observation(*times, bool(usable), numbers, latitude, longitude, parameters)


def _page[Item](
    request: Request, kind: str, query: Paging, rows: Sequence[Any], describe: Callable[[Any], Item]
) -> Response:
    """Each row begins with its key. One row beyond the limit shows that there is more."""
    link = None
    if len(rows) > query.limit:
        last = rows[query.limit - 1]
        url = request.url.include_query_params(cursor=f"{last[0]}_{last[1]}")
        link = f"{url.path}?{url.query}"
    return json_response(Page(kind, list(map(describe, rows[: query.limit])), link))
