import gzip
import random

import numpy as np
import pytest
from typer.testing import CliRunner

from contrex_daemon.cli.main import app
from contrex_daemon.fetch import swan_sf
from contrex_daemon.simulator import Fault
from contrex_daemon.sources.jsoc_client import KEYS
from contrex_daemon.sources.swpc import FORECASTS_PATH, REGIONS_PATH
from contrex_model.core.errors import ContrexError, UsageError
from contrex_model.core.spans import Spans
from contrex_model.core.times import DAY, parse_time
from contrex_model.datasets.flare_lists import read_flares
from contrex_model.datasets.region_summaries import read_region_summaries
from contrex_model.datasets.sharp_tables import read_sharp
from contrex_model.datasets.swpc_feeds import parse_disk_forecasts, parse_regions
from contrex_model.datasets.swpc_forecasts import read_swpc_forecasts
from contrex_model.observations.flares import Flares
from contrex_model.observations.records import Series
from tests.loopback import Dataverse, serving

NOW = parse_time("2025-03-10T12:00")
SPAN = ("--start", "2024-12-30", "--end", "2025-01-02")
SECONDS = (parse_time(SPAN[1]), parse_time(SPAN[3]))
LAST_WEEK = ("--start", "2025-03-03", "--end", "2025-03-06")
ARCHIVE = gzip.compress(random.Random(0).randbytes(5000))


@pytest.fixture
def services_now(monkeypatch):
    monkeypatch.setattr("contrex_daemon.cli.commands.fetch.time", lambda: NOW)
    return lambda: NOW


def fetch(*arguments):
    result = CliRunner().invoke(app, ["fetch", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_fetched_records_read_back_as_the_sun_had_them(services, tmp_path):
    assert "for 3 of 3 days" in fetch("sharp", tmp_path, *SPAN)
    table, truth = read_sharp(tmp_path), services.sun.records(*SECONDS)
    assert table.series is Series.LIVE
    for name in ("harpnum", "t_rec", "known_at", "quality", "noaa_ars"):
        assert getattr(table.records, name).tolist() == getattr(truth, name).tolist()
    np.testing.assert_allclose(table.records.values, truth.values, rtol=1e-6)


def test_a_stopped_fetch_keeps_its_days_and_resumes(services, tmp_path):
    fetch("sharp", tmp_path, *SPAN[:3], "2024-12-31")
    services.faults["jsoc"] = Fault.STOP
    with pytest.raises(ContrexError, match=r"2024-12-31: .*STOP.*again in a few hours"):
        fetch("sharp", tmp_path, *SPAN)
    services.faults.clear()
    services.requests.clear()
    fetch("sharp", tmp_path, *SPAN)
    assert services.requests["jsoc"] == 2


def test_days_that_can_still_grow_or_came_back_empty_are_fetched_again(services, tmp_path):
    services.faults["jsoc"] = Fault.EMPTY
    with pytest.raises(ContrexError, match="for any of these days"):
        fetch("sharp", tmp_path, "--start", "2025-03-06")
    services.faults.clear()
    fetch("sharp", tmp_path, "--start", "2025-03-06")
    services.requests.clear()
    assert "for 5 of 5 days" in fetch("sharp", tmp_path, "--start", "2025-03-06")
    assert services.requests["jsoc"] == 3


@pytest.mark.parametrize("name", ["live-2024-12-30.unfinished.parquet", "live-2024-12-30.parquet"])
def test_day_with_a_hole_is_fetched_again_and_a_poorer_reply_loses_nothing(
    services, tmp_path, name
):
    def fetch_day(hours):
        span = f"{Series.LIVE}[][2024.12.30_00:00_TAI/{hours}h]&key={','.join(KEYS)}"
        services.faults.clear()
        services.faults["jsoc"], _ = services.answer(
            f"/cgi-bin/ajax/jsoc_info?op=rs_list&ds={span}"
        )
        fetch("sharp", tmp_path, *SPAN[:3], "2024-12-31")
        return len(set(read_sharp(tmp_path).records.t_rec)) / 5

    assert fetch_day(12) == 12
    next(tmp_path.iterdir()).replace(tmp_path / name)
    assert [fetch_day(6), fetch_day(24)] == [12, 24]
    assert [path.name for path in tmp_path.iterdir()] == ["live-2024-12-30.parquet"]


def test_the_two_series_are_never_saved_together(services, tmp_path):
    fetch("sharp", tmp_path, *SPAN, "--series", "definitive")
    assert read_sharp(tmp_path).series is Series.DEFINITIVE
    with pytest.raises(UsageError, match="holds definitive records"):
        fetch("sharp", tmp_path, *SPAN)


@pytest.mark.parametrize(
    ("start", "end"),
    [("2025-01-02", "2025-01-01"), ("2030-01-01", "2030-01-02"), ("1990-01-01", "1990-01-02")],
)
def test_a_span_with_nothing_in_it_is_wrong_usage(services, tmp_path, start, end):
    with pytest.raises(UsageError):
        fetch("flares", tmp_path, "--start", start, "--end", end)
    assert not services.requests


def test_fetched_flares_read_back_with_their_cover_and_are_fetched_once(services, tmp_path):
    fetch("flares", tmp_path, *SPAN)
    fetch("flares", tmp_path, *SPAN)
    assert services.requests["swpc"] == 3
    reports = read_flares(tmp_path)
    assert Spans.union((r.start, r.end) for r in reports).rows() == [SECONDS]
    flares, truth = Flares.concat([r.flares for r in reports]), services.sun.flares(*SECONDS)
    assert [row[:7] for row in flares.rows()] == [row[:7] for row in truth.rows()] != []


def test_fetched_summaries_read_back_as_the_feed_has_them_and_are_fetched_once(services, tmp_path):
    for _ in range(2):
        assert "for 3 of 3 days" in fetch("regions", tmp_path, *LAST_WEEK)
    assert services.requests["swpc"] == 3
    saved = read_region_summaries(tmp_path)
    feed, _ = parse_regions(services.answer(f"/swpc/{REGIONS_PATH}")[0].body, "the feed")
    assert saved.rows() == feed[np.isin(feed.position_at, saved.position_at)].rows()
    assert len(set(saved.position_at)) == 3 and saved.has_spots().any()


@pytest.mark.parametrize("fault", [None, Fault.HTTP_404, Fault.HTML])
def test_fetched_forecasts_read_back_as_the_feeds_have_them(services, tmp_path, fault):
    services.faults["predictions"] = fault
    assert "for 3 of 3 days" in fetch("swpc-forecasts", tmp_path, *LAST_WEEK)
    saved = read_swpc_forecasts(tmp_path)
    disk, regions = (services.answer(f"/swpc/{p}")[0].body for p in (FORECASTS_PATH, REGIONS_PATH))
    feeds = {*parse_disk_forecasts(disk, "x").rows(), *parse_regions(regions, "x")[1].rows()}
    assert set(saved.rows()) <= feeds
    assert (saved.noaa_ar == 0).sum() == 6
    assert saved.noaa_ar.any() == (fault is None)


@pytest.mark.parametrize("what", ["flares", "regions"])
def test_users_own_file_under_a_days_name_is_not_overwritten(services, tmp_path, what):
    fetch(what, tmp_path, *SPAN)
    own = next(tmp_path.rglob("*.txt"))
    own.write_text("my notes on this day")
    with pytest.raises(UsageError, match="in the way"):
        fetch(what, tmp_path, *SPAN)
    assert own.read_text() == "my notes on this day"


def test_days_not_yet_in_the_archive_come_from_the_feed(services, tmp_path):
    assert "for 5 of 5 days" in fetch("flares", tmp_path, "--start", "2025-03-06")
    covered = Spans.union((r.start, r.end) for r in read_flares(tmp_path))
    assert covered.gaps(NOW - 4 * DAY, NOW - DAY // 6) == []


def test_a_day_that_the_archive_lacks_is_named_and_stays_uncovered(services, tmp_path):
    fetch("flares", tmp_path, *SPAN[:3], "2025-01-01")
    services.faults["archive"] = Fault.HTML
    assert "had none for 2025-01-01." in fetch("flares", tmp_path, *SPAN)
    assert read_flares(tmp_path)[-1].end == parse_time("2025-01-01")


@pytest.fixture
def dataverse(monkeypatch):
    monkeypatch.setattr(swan_sf, "RANGE_BYTES", 2000)
    with serving(dataverse := Dataverse(ARCHIVE)) as url:
        monkeypatch.setenv("CONTREX_DATAVERSE_URL", url)
        yield dataverse


def test_swan_sf_resumes_where_it_was_cut_off(dataverse, tmp_path):
    dataverse.ranges_left = 4
    with pytest.raises(ContrexError, match=r"partition2_instances\.tar\.gz: HTTP 403"):
        fetch("swan-sf", tmp_path)
    assert [path.name for path in tmp_path.glob("p*")] == ["partition1_instances.tar.gz"]
    dataverse.ranges_left = 1000
    fetch("swan-sf", tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [ARCHIVE] * 5
    assert dataverse.sent < 5 * len(ARCHIVE) + 20


@pytest.mark.parametrize(("ranges_per_signature", "accesses"), [(1000, 1), (2, 2)])
def test_dataverse_is_asked_once_a_file_and_again_if_its_signature_expires(
    dataverse, tmp_path, ranges_per_signature, accesses
):
    dataverse.ranges_per_signature = ranges_per_signature
    fetch("swan-sf", tmp_path, "--partition", 3)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [ARCHIVE]
    assert dataverse.accesses == accesses


def test_an_archive_that_changed_between_attempts_is_not_kept(dataverse, tmp_path):
    dataverse.ranges_left = 1
    with pytest.raises(ContrexError, match="HTTP 403"):
        fetch("swan-sf", tmp_path, "--partition", 3)
    dataverse.archive, dataverse.ranges_left = gzip.compress(random.randbytes(5000)), 1000
    with pytest.raises(ContrexError, match="arrived damaged"):
        fetch("swan-sf", tmp_path, "--partition", 3)
    fetch("swan-sf", tmp_path, "--partition", 3)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [dataverse.archive]


def test_a_server_that_ignores_ranges_is_reported(dataverse, tmp_path):
    dataverse.honours_ranges = False
    with pytest.raises(ContrexError, match="did not send the range"):
        fetch("swan-sf", tmp_path)
