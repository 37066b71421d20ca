import csv
import tarfile

import numpy as np
import pytest

from contrex_model.core.errors import InputError
from contrex_model.core.spans import Spans
from contrex_model.core.times import DAY, HOUR, format_time, parse_time
from contrex_model.datasets.flare_lists import read_flares
from contrex_model.observations.flares import NO_TIME, Flares
from tests.model.datasets.samples import FLARES, SHARP, event_file, write

HEADER = FLARES.splitlines(keepends=True)[0]


def spans(reports):
    return [(format_time(r.start)[5:16], format_time(r.end)[5:16]) for r in reports]


def listed(tmp_path, *rows):
    """Rows of start, peak and end on one day, class and region."""
    text = "".join(f"2024-05-13,{row}\n" for row in rows)
    (report,) = read_flares(write(tmp_path, f"date,{HEADER}{text}"))
    return report.flares


def test_a_list_covers_its_first_to_its_last_day(tmp_path):
    (report,) = read_flares(write(tmp_path, FLARES))
    assert spans([report]) == [("05-13 00:00", "05-16 00:00")]
    assert report.names_regions
    assert report.flares.goes_class.tolist() == ["M6.5", "X1.5", "C3.0"]
    assert report.flares.flux == pytest.approx([6.5e-5, 1.5e-4, 3e-6])
    assert report.flares.noaa_ar.tolist() == [13664, 13664, 0]
    assert report.flares.known_at[1] == parse_time("2024-05-14T01:20")


SAVED_AS = {
    "HEK's names": FLARES.replace(
        HEADER, "event_starttime,event_peaktime,event_endtime,fl_goescls,ar_noaanum\n"
    ),
    "a German spreadsheet": (
        "Flares;;;;\r\nStart Time;Peak Time;End Time;Class;NOAA Region\r\n"
        "13.05.2024 08:40;13.05.2024 09:40;13.05.2024 10:50;m6,5;3664\r\n;;;;\r\n"
        "15.05.2024 01:02;15.05.2024 01:07;15.05.2024 01:15;C3;0\r\n"
        "13.05.2024 23:50;14.05.2024 00:05;14.05.2024 00:20;X1,5;3664\r\n"
    ),
    "a date and times of day": (
        "Date\tBegin\tMax\tEnd\tGOES class\tAR\n2024-05-13\t0840\t0940\t1050\tM6.5\t13664.0\n"
        "2024-05-13\t2350\t0005\t0020\tX1.5\t13664.0\n2024-05-15\t102\t107\t115\tC3.0\t\n"
    ),
    "ends on the day of the start": FLARES.replace("05-14", "05-13"),
    "every row twice": FLARES + FLARES,
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_list_as_people_save_it_gives_the_clean_result(tmp_path, form):
    (clean,) = read_flares(write(tmp_path, FLARES))
    (saved,) = read_flares(write(tmp_path, SAVED_AS[form]))
    assert repr(saved.flares.rows()) == repr(clean.flares.rows())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,counts\n2024-05-13 08:40,136\n", "no goes_class column"),
        (FLARES.replace("X1.5", "Y1.5"), "row 2: goes_class 'Y1.5' is not a GOES class"),
        (FLARES + ",,,C1.0,\n", "row 4: start '' is missing"),
        (HEADER + "08:40,,,M1.0,\n", "has no date"),
        (HEADER + 3 * "2024-05-13,,,M1.0,\n", "no time of day"),
        (HEADER, "holds no flares"),
        (SHARP, "no goes_class column"),
    ],
)
def test_a_bad_list_gets_a_message_that_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_flares(write(tmp_path, text))


def test_a_twin_gives_its_region_but_not_its_glitched_end(tmp_path):
    flares = listed(tmp_path, "20:16,20:27,20:35,M2.1,", "20:15,20:27,10:19,M2.2,13372")
    assert flares.noaa_ar.tolist() == [13372]
    assert flares.known_at.tolist() == [parse_time("2024-05-13T21:35")]


def test_twins_keep_the_higher_class_letter(tmp_path):
    flares = listed(tmp_path, "01:00,01:10,01:20,C9.9,1", "01:01,01:10,01:30,M1.0,")
    assert flares.goes_class.tolist() == ["M1.0"]


@pytest.mark.parametrize(
    "other",
    ["10:18,11:08,11:18,M5.4,3697", "10:18,10:58,11:03,M5.3,3700", "10:50,10:58,11:00,C1.0,"],
    ids=["another peak", "another region", "another size"],
)
def test_distinct_flares_are_not_merged(tmp_path, other):
    assert len(listed(tmp_path, "10:18,10:58,11:03,M5.3,3697", other)) == 2


def test_a_flare_is_known_an_hour_after_its_last_reported_moment(tmp_path):
    flares = listed(tmp_path, "01:00,01:10,,C1.0,", "02:00,,,C1.0,", "03:00,02:59,,C1.0,")
    assert ((flares.known_at - flares.start - HOUR) // 60).tolist() == [10, 0, 0]
    assert flares.peak[2] == NO_TIME


def test_a_list_without_regions_cannot_verify_them(tmp_path, caplog):
    (report,) = read_flares(write(tmp_path, "start,class\n2024-05-13 08:40,M1.0\n"))
    assert not report.names_regions
    assert "names no region" in caplog.text


def test_a_list_that_lacks_most_regions_gets_a_warning(tmp_path, caplog):
    listed(tmp_path, *(f"{hour}:00,,,M1.0,0" for hour in range(12)))
    assert "no region (noaa_ar) for 12 of its 12 flares" in caplog.text


def test_in_a_folder_of_event_files_the_later_wins_and_a_missing_day_is_uncovered(tmp_path):
    quiet = "NO EVENT REPORTS.\n"
    write(tmp_path, event_file(), "a/20240513events.txt")
    write(tmp_path, event_file(quiet, created="2024 May 14 0300"), "b/20240513events.txt")
    write(tmp_path, event_file(quiet, "2024 05 15", "2024 May 16 1230"), "latest.txt")
    write(tmp_path, "Notes", "README.txt")
    write(tmp_path, SHARP)
    reports = read_flares(tmp_path)
    assert spans(reports) == [("05-13 00:00", "05-14 00:00"), ("05-15 00:00", "05-16 00:00")]
    assert [len(report.flares) for report in reports] == [2, 0]


def test_an_event_file_replaces_its_day_in_a_list(tmp_path):
    write(tmp_path, FLARES)
    write(tmp_path, event_file("NO EVENT REPORTS."), "20240513events.txt")
    reports = read_flares(tmp_path)
    assert spans(reports) == [("05-13 00:00", "05-14 00:00"), ("05-14 00:00", "05-16 00:00")]
    assert [report.flares.goes_class.tolist() for report in reports] == [[], ["C3.0"]]


def test_a_damaged_event_file_in_a_folder_is_not_passed_over(tmp_path):
    write(tmp_path, "<html>Not found</html>", "20240513events.txt")
    with pytest.raises(InputError, match="not one SWPC event file"):
        read_flares(tmp_path)


def test_the_real_list_loses_no_large_flare_and_no_region(real_data, caplog):
    (report,) = read_flares(real_data / "flares.csv")
    assert "'C1.346' is malformed" in caplog.text
    assert (report.start, report.end) == (parse_time("2010-01-01"), parse_time("2024-07-01"))
    flares = report.flares
    assert (np.diff(flares.start) >= 0).all()
    assert (flares.peak >= flares.start).all() and (flares.end >= flares.start).all()
    large = flares[flares.levels() >= 2]
    with (real_data / "flares.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["goes_class"][0] in "MX"]
    regions = {}
    for row in rows:
        peak = parse_time(row["peak"])
        peak += DAY * (peak < parse_time(row["start"]))
        regions[peak] = max(regions.get(peak, 0), int(row["noaa_ar"] or 0))
    assert len(large) == len(regions)
    assert dict(zip(large.peak.tolist(), large.noaa_ar.tolist(), strict=True)) == regions


def test_real_lists_as_others_saved_them(real_data):
    (sunpy,) = read_flares(real_data / "as-saved" / "flares_from_sunpy.csv")
    assert (sunpy.flares.latitude[0], sunpy.flares.longitude[0]) == (23, -73)
    assert np.isnan(sunpy.flares.longitude[2])
    (mixed,) = read_flares(real_data / "as-saved" / "flares_two_date_spellings.csv")
    assert (mixed.start, mixed.end) == (parse_time("2023-12-18"), parse_time("2024-01-11"))


def test_ten_years_of_real_event_files_agree_with_the_real_list(real_data, tmp_path):
    with tarfile.open(real_data / "replies/swpc/events_and_srs_2010_2019.tar.xz", "r|xz") as tar:
        for member in tar:
            if member.name.endswith("events.txt"):
                write(tmp_path, tar.extractfile(member).read(), member.name)
    assert len(list(tmp_path.rglob("*.txt"))) == 3641
    reports = read_flares(tmp_path)
    assert len(reports) == 3624
    covered = Spans.union((report.start, report.end) for report in reports)
    assert len(covered.gaps(reports[0].start, reports[-1].end)) > 0

    def large(flares):
        flares = flares[(flares.levels() >= 2) & (flares.start < reports[-1].end)]
        return {(format_time(row[0]), row[4], row[6]) for row in flares.rows()}

    from_files = large(Flares.concat([report.flares for report in reports]))
    from_list = large(read_flares(real_data / "flares.csv")[0].flares)
    assert len(from_files) == len(from_list) == 797
    # This event's row has no fluence before its region, and the list lost the region.
    assert from_files - from_list == {("2015-06-21 02:06:00", "M2.6", 12371)}
    assert from_list - from_files == {("2015-06-21 02:06:00", "M2.6", 0)}
