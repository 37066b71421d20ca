import numpy as np
import pytest

from contrex_model.core.errors import InputError
from contrex_model.core.times import HOUR, parse_time
from contrex_model.datasets import hek_replies, swpc_feeds
from contrex_model.datasets.swpc_events import parse_event_feed, parse_event_file
from contrex_model.datasets.swpc_forecasts import read_swpc_forecasts
from contrex_model.observations.flares import NO_TIME
from tests.model.datasets import samples
from tests.model.datasets.samples import as_json, disk, event, event_file, hek, prompt, region


def may(text):
    return parse_time(f"2024-05-{text}")


def spans(reports):
    return [(report.start, report.end) for report in reports]


def test_an_event_file_gives_x_ray_flares_with_the_optical_position():
    (report,) = parse_event_file(event_file().encode(), "x").reports
    assert spans([report]) == [(may("13"), may("14"))]
    first, second = report.flares.rows()
    assert first[:3] == (may("13T08:40"), may("13T09:40"), may("13T10:50"))
    assert (first[4], *first[6:9]) == ("M6.5", 13664, -20, 81)
    assert second[:3] == (may("13T23:50"), may("14T00:05"), may("14T00:20"))
    assert (second[4], second[6]) == ("X1.5", 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (event_file(""), "cut off"),
        (event_file(samples.EVENT_ROWS[:78]), "line 6: .* not an X-ray event"),
        (event_file().replace("XRA", "XFL"), "unknown type"),
        (event_file().replace("M6.5", "6.5M"), "not a GOES class"),
        (event_file() * 2, "2 :Date: lines"),
        (event_file(created="soon"), ":Created: 'soon UT'"),
        ("<html></html>", "not one SWPC event file"),
    ],
)
def test_a_damaged_event_file_is_never_a_quiet_day(text, message):
    with pytest.raises(InputError, match=message):
        parse_event_file(text.encode(), "x")


def test_a_file_of_today_covers_only_the_time_between_its_x_ray_events():
    (report,) = parse_event_file(event_file(created="2024 May 13 2358").encode(), "x").reports[:1]
    assert spans([report]) == [(may("13T08:40"), may("13T08:41"))]
    assert not report.finished


def test_the_feed_holds_only_the_chosen_flares_and_remembers_a_lone_other():
    twin = {"status_text": "-", "particulars1": "M1.1"}
    rows = [
        event("12T05:00", particulars1="M1.0"),
        event("12T04:59", **twin),
        event("12T09:00", **twin),
    ]
    (report,) = parse_event_feed(as_json(rows), "x")
    assert report.flares.goes_class.tolist() == ["M1.0"]
    assert report.unchosen.start.tolist() == [may("12T09:00")]


def test_flux_leaves_out_bad_minutes_and_the_other_band():
    rows = [
        {"time_tag": f"2024-05-12T05:0{minute}:00Z", "energy": energy, "flux": flux}
        for minute, flux in enumerate([1e-6, 0, None, -99999, 2e-6])
        for energy in ("0.05-0.4nm", "0.1-0.8nm")
    ]
    assert swpc_feeds.parse_flux(as_json(rows), "x", may("13")).flux.tolist() == [1e-6, 2e-6]


def test_recorded_flux_is_one_quiet_day(real_data):
    body = (real_data / "replies/swpc/xrays-1-day_2026-08-08.json").read_bytes()
    flux = swpc_feeds.parse_flux(body, "x", parse_time("2026-08-09"))
    assert (len(flux), len(flux.spans()), len(flux.flares())) == (1438, 1, 0)


def test_the_feed_covers_from_its_oldest_to_its_newest_x_ray_event():
    rows = [event("13T09:00", "RSP"), event("10T01:00", "RBR"), event("12T05:00", region=3664)]
    (report,) = parse_event_feed(as_json(rows), "x")
    assert spans([report]) == [(may("12T05:00"), may("12T05:01"))]
    assert report.flares.noaa_ar.tolist() == [13664]
    assert report.flares.end.tolist() == [NO_TIME]


def test_stray_dates_do_not_stretch_the_feed():
    rows = [event("13T09:00"), event("30T00:00"), event("", begin_datetime="2001-01-01T00:00:00")]
    reports = parse_event_feed(as_json(rows), "x", now=may("14"))
    assert spans(reports) == [(may("13T09:00"), may("13T09:01"))]


def test_two_flares_in_one_bin_each_take_the_nearest_position():
    rows = [
        event("12T05:00"),
        event("12T05:40", particulars1="X1.0"),
        event("12T05:02", "FLA", location="N10E20"),
        event("12T05:41", "FLA", location="N11E19"),
        event("12T05:40", "FLA", location="S30W60", bin=20),
    ]
    (report,) = parse_event_feed(as_json(rows), "x")
    assert report.flares.longitude.tolist() == [-20, -19]


def test_a_flare_without_a_class_leaves_its_minute_uncovered():
    rows = [event("12T01:00"), event("12T05:00", particulars1=None), event("12T09:00")]
    assert spans(parse_event_feed(as_json(rows), "x")) == [
        (may("12T01:00"), may("12T05:00")),
        (may("12T05:01"), may("12T09:01")),
    ]


@pytest.mark.parametrize(
    "data",
    [
        [],
        {"events": [event("12T05:00")]},
        [event("12T05:00", type="X-ray"), event("12T06:00", "RSP")],
        [event("12T05:00", "flare")],
        [event(f"12T0{hour}:00", particulars1=None) for hour in range(3)],
        [event("12T05:00", particulars1=1e-5)],
        [event("12T05:00", begin_datetime=1715490000)],
        [{key: value for key, value in event("12T05:00").items() if key != "region"}],
    ],
)
def test_a_feed_of_another_shape_is_no_report(data):
    with pytest.raises(InputError):
        parse_event_feed(as_json(data), "x")


def test_regions_are_west_positive_and_forecast_the_next_day():
    rows = [region("2024-05-11"), region("2024-05-11", 3650, status="d", c_flare_probability=0)]
    rows[1] |= dict.fromkeys(("area", "extent", "number_spots", "spot_class", "mag_class"))
    rows[1]["m_flare_probability"] = 0
    listed, forecasts = swpc_feeds.parse_regions(as_json(rows), "x")
    assert listed.rows() == [
        (13664, may("12"), may("12T00:30"), -19, 62, 2400, 20, 58, "Fkc", "beta-gamma-delta")
    ]
    issue = (may("11T22:00"), may("12"), may("11T22:00"), 13664)
    assert forecasts.rows() == [(*issue, "C", 0.99), (*issue, "M", 0.8)]


@pytest.mark.parametrize("change", [{"longitude": 62}, {"m_flare_probability": 0.8}])
def test_a_change_of_sign_or_unit_in_the_regions_is_noticed(change):
    with pytest.raises(InputError, match="changed shape"):
        swpc_feeds.parse_regions(as_json([region("2024-05-11", **change)]), "x")


@pytest.mark.parametrize(("now", "percents"), [("12T21:59", [60]), ("12T22:00", [60, 70])])
def test_todays_disk_forecast_counts_from_its_issue(now, percents):
    body = as_json([disk("2024-05-12", 70), disk("2024-05-11", 60)])
    forecasts = swpc_feeds.parse_disk_forecasts(body, "x", may(now))
    assert (100 * forecasts.probability[forecasts.flare_class == "M"]).tolist() == percents
    assert (forecasts.known_at == may(now)).all()


def test_a_prompt_flare_in_progress_has_its_class_so_far():
    done = prompt("12T01:00", max_class="M2.0", end_time="2024-05-12T01:30:00Z")
    body = as_json([done, prompt("12T05:00", current_class="C7.0")])
    flares = swpc_feeds.parse_prompt_flares(body, "x", may("12T05:05"))
    assert flares.goes_class.tolist() == ["M2.0", "C7.0"]
    assert flares.end.tolist() == [may("12T01:30"), NO_TIME]


def test_hek_vouches_only_for_time_between_flares_under_a_day_apart():
    rows = [hek("10T01:00"), hek("10T20:00"), hek("10T20:00", ar_noaanum=3664), hek("12T00:00")]
    (report,) = hek_replies.reports_from(rows, "x")
    assert spans([report]) == [(may("10T01:00"), may("10T20:01"))]
    assert not report.names_regions
    assert report.flares.noaa_ar.tolist() == [0, 13664]
    assert np.isnan(report.flares.longitude).all()
    assert hek_replies.reports_from([], "x") == []


def test_a_table_of_forecasts_gives_swpcs_own(tmp_path):
    forecasts = read_swpc_forecasts(samples.write(tmp_path, samples.FORECASTS))
    assert forecasts.rows() == [(may("12T22:00"), may("13"), may("12T22:00"), 13664, "M", 0.75)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.75", "75", "between 0 and 1"),
        ("NOAA_1", "ASAP", "no forecasts by SWPC"),
        ("method", "who", "no method column"),
    ],
)
def test_a_bad_table_of_forecasts_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_swpc_forecasts(samples.write(tmp_path, samples.FORECASTS.replace(old, new)))


@pytest.mark.parametrize(
    ("name", "count", "for_regions"),
    [
        ("peers/region-forecasts-2023-2024.csv", 539, True),
        ("peers/disk-forecasts-2016-2017.csv", 731, False),
        ("replies/swpc/20240510RSGA.txt", 2, False),
        ("replies/swpc/solar_probabilities_2025-10-24.json", 87, False),
        ("replies/swpc/solar_regions_2020-12-16.json", 278, True),
        ("replies/swpc/solar_regions_2026-07-03.json", 553, True),
    ],
)
def test_real_forecasts_are_known_the_evening_before(real_data, name, count, for_regions):
    forecasts = read_swpc_forecasts(real_data / name)
    assert len(forecasts) == count
    assert ((forecasts.noaa_ar > 10_000) == for_regions).all()
    lead = forecasts.valid_from - forecasts.known_at
    assert ((lead > HOUR) & (lead <= 2 * HOUR)).all()


def test_only_the_first_day_of_a_forecast_is_read(tmp_path):
    text = (
        "issued,valid_from,valid_until,lead_days,p_m_plus\n"
        "2024-05-12T22:00Z,2024-05-13,2024-05-14,1,0.75\n2024-05-12T22:00Z,2024-05-14,2024-05-15,2,0.6\n"
    )
    forecasts = read_swpc_forecasts(samples.write(tmp_path, text))
    assert forecasts.rows() == [(may("12T22:00"), may("13"), may("12T22:00"), 0, "M", 0.75)]


def test_real_text_forecasts_agree_with_the_real_table(real_data):
    table = set(read_swpc_forecasts(real_data / "peers/swpc-disk-forecasts.csv").rows())
    assert len(table) == 2 * 5281
    names = ("20131222daypre.txt", "20240510RSGA.txt", "3-day-solar-geomag-predictions.txt")
    forecasts = read_swpc_forecasts([real_data / "replies/swpc" / name for name in names])
    disk = forecasts[forecasts.noaa_ar == 0].rows()
    assert len(disk) == 6 and set(disk) <= table
    assert forecasts.probability[forecasts.noaa_ar == 11928].tolist() == [0.9, 0.45, 0.1]


def test_real_prompt_feeds(real_data):
    now = parse_time("2026-09-01")
    week, latest = (
        swpc_feeds.parse_prompt_flares(path.read_bytes(), "x", now)
        for path in sorted(real_data.glob("replies/swpc/xray-flares-*.json"))
    )
    assert (len(week), week.goes_class[0], latest.goes_class.tolist()) == (78, "C5.7", ["B4.6"])
