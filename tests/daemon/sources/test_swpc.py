from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from contrex_daemon.simulator import Answer, Fault
from contrex_daemon.sources.base import SourceError
from contrex_daemon.sources.hek import search_flares
from contrex_daemon.sources.transport import Transport
from contrex_model.core.times import DAY, HOUR, MINUTE, SLOT, parse_time
from contrex_model.observations.flares import FlareReport, Flares
from tests.loopback import serving


def assert_matches_the_sun(rig):
    """Within what is covered, the flares are the Sun's: no more, no fewer."""
    held = rig.flares()
    truth = Flares.concat([rig.sun.flares(*span) for span in rig.flare_coverage().rows()])
    assert len(truth) > 0
    revised = held.start < rig.now - 2 * DAY
    np.testing.assert_array_equal(held.goes_class[revised], truth.goes_class[revised])
    for name in ("start", "peak", "noaa_ar", "latitude", "longitude"):
        np.testing.assert_array_equal(getattr(held, name), getattr(truth, name))


def cover_all_but(rig, *gaps):
    edges = [0, *(edge for gap in gaps for edge in gap), rig.now]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        rig.store(FlareReport("earlier", start, end, Flares.empty()))


def test_the_feed_gives_a_month_at_first_and_then_the_week_that_may_be_revised(rig):
    first, *_, last = rig.take("SWPC events")
    assert last.end - first.start > 29 * DAY
    assert (first.flares.known_at == rig.now).all()
    rig.take("SWPC archive")
    rig.now += DAY
    assert 7 * DAY <= rig.now - rig.take("SWPC events")[0].start < 8 * DAY
    assert_matches_the_sun(rig)


def test_cover_never_runs_ahead_of_the_flares_that_are_listed(rig):
    for _ in range(12):
        rig.now += 37 * MINUTE
        rig.take("SWPC events")
        assert rig.flare_coverage().end[-1] == rig.flares().start[-1] + MINUTE
        assert_matches_the_sun(rig)


def test_the_daily_report_covers_today_when_the_feed_lags(rig):
    rig.faults["events"] = Fault.LAGGING
    *_, from_feed, from_text = rig.take("SWPC events")
    assert from_feed.end < rig.now - 3 * DAY
    assert rig.now // DAY * DAY < from_text.start < from_text.end < rig.now
    assert_matches_the_sun(rig)


@pytest.mark.parametrize("fault", [Fault.EMPTY, Fault.CUT_JSON, Fault.CHANGED_SHAPE])
def test_the_daily_report_stands_in_when_the_feed_fails(rig, fault):
    rig.faults["events"] = fault
    (report,), error = rig.poll("SWPC events")
    assert report.start == rig.sun.flares_on(rig.now // DAY * DAY)[0].start
    assert str(error).endswith("read the daily report instead")


def test_the_archive_fills_120_days_politely_and_then_rests(rig):
    rig.take("SWPC events")
    counts = []
    for _ in range(8):
        rig.take("SWPC archive")
        counts.append(rig.requests["archive"])
    assert counts == [15] * 6 + [3, 0]
    assert rig.flare_coverage().start.tolist() == [(rig.now - 120 * DAY) // DAY * DAY]
    assert_matches_the_sun(rig)


def test_missing_days_are_asked_for_ever_more_rarely_and_starve_no_others(rig):
    today = rig.now // DAY * DAY
    cover_all_but(rig, (today - 40 * DAY, today - 20 * DAY))
    rig.faults["archive"] = Fault.HTTP_404
    assert str(rig.poll("SWPC archive")[1]) == "2025-02-17: HTTP 404 Not Found (and 14 more days)"
    rig.faults.clear()
    rig.now += SLOT
    assert len(rig.take("SWPC archive")) == 5
    rig.faults["archive"] = Fault.HTTP_404
    asked = []
    for _ in range(3):
        rig.now += 6 * HOUR
        cover_all_but(rig, (today - 40 * DAY, today - 20 * DAY))
        rig.poll("SWPC archive")
        asked.append(rig.requests["archive"])
    assert asked == [15, 0, 15]


def test_the_archive_fills_the_day_of_a_gap_and_refuses_another_days_file(rig):
    day = (rig.now - 50 * DAY) // DAY * DAY
    cover_all_but(rig, (day + HOUR, day + 5 * HOUR))
    rig.faults["archive"], _ = rig.services.answer(
        "/archive/solar_event_reports/2025/01/20250101events.txt"
    )
    assert "the file of 2025-01-01" in str(rig.poll("SWPC archive")[1])
    rig.faults.clear()
    rig.restart()
    (report,) = rig.take("SWPC archive")
    assert (report.start, report.end) == (day, day + DAY)


def test_the_archives_rate_limit_pauses_the_archive_alone(rig):
    rig.faults["archive"] = Answer(b"", status=429)
    assert rig.poll("SWPC archive")[1].pause_seconds == 0
    rig.faults.clear()
    rig.now += SLOT
    assert "left alone" in str(rig.poll("SWPC archive")[1])
    assert not rig.requests
    rig.now += HOUR
    assert rig.take("SWPC archive")


def test_regions_and_forecasts_arrive_when_they_change(rig):
    today = rig.now // DAY * DAY
    listed, by_region = rig.take("SWPC regions")
    (for_disk,) = rig.take("SWPC forecasts")
    assert by_region.valid_from.max() == for_disk.valid_from.max() == today
    newest = listed[listed.position_at == today]
    truth = {p.noaa_ar: round(p.longitude(today)) for p in rig.sun.patches_at(today - 2 * HOUR)}
    assert len(newest) and all(truth[row[0]] == row[4] for row in newest.rows())
    rig.now += MINUTE
    assert rig.take("SWPC forecasts") == []
    rig.now = today + 22 * HOUR + SLOT
    assert rig.take("SWPC forecasts")[0].valid_from.max() == today + DAY
    assert rig.take("SWPC regions")[1].valid_from.max() == today + DAY


def test_the_x_ray_feed_shows_a_flare_in_progress(rig):
    flare = rig.sun.flares_between(rig.now, rig.now + 3 * DAY)[0]
    rig.now = flare.peak
    (flares,) = rig.take("SWPC X-rays")
    assert flares[-1:].rows() == [(flare.start, flare.peak, 0, rig.now, flare.goes_class)]


def test_hek_is_asked_only_after_swpc_has_had_hours_to_fill_a_gap(rig):
    gap = (rig.now - 20 * DAY, rig.now - 10 * DAY)
    cover_all_but(rig, gap)
    for _ in range(6):
        assert rig.take("HEK") == [] and not rig.requests
        rig.now += HOUR
    reports = rig.take("HEK")
    assert rig.requests["hek"] > 2, "two weeks, in pages"
    assert not any(report.names_regions for report in reports)
    assert rig.flare_coverage(names_regions=False).gaps(*gap) == []
    assert rig.flares().start.tolist() == rig.sun.flares(*gap).start.tolist()
    assert len(rig.flare_coverage()) == 2


def test_an_empty_hek_covers_nothing_and_is_left_alone_for_a_while(rig):
    gap = (rig.now - 20 * DAY, rig.now - 19 * DAY)
    rig.faults["hek"] = Fault.EMPTY
    asked = []
    for _ in range(4):
        cover_all_but(rig, gap)
        assert rig.take("HEK") == []
        asked.append(rig.requests["hek"])
        rig.now += 6 * HOUR
    assert asked == [0, 1, 0, 1]


def test_hek_cannot_page_for_ever(rig):
    rig.faults["hek"] = Answer(b'{"result": [], "overmax": true}')
    with pytest.raises(SourceError, match="beyond 20 pages"):
        search_flares(rig.services.urls["hek_url"], rig.transport, rig.now - DAY, rig.now)


def test_our_query_is_the_one_that_sunpy_would_send():
    from sunpy.net import attrs, hek

    asked = []

    def reply(request):
        asked.append(dict(parse_qsl(urlsplit(request.path).query)))
        return 200, {}, b'{"result": [], "overmax": false}'

    with serving(reply) as url:
        span = attrs.Time("2024-05-10", "2024-05-11")
        hek.HEKClient(url + "?").search(span, attrs.hek.FL, attrs.hek.FRM.Name == "SWPC")
        search_flares(url + "?", Transport(10), parse_time("2024-05-10"), parse_time("2024-05-11"))
    assert asked[0] == asked[1]
    assert asked[1]["value0"] == "SWPC"
