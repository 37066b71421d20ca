import shutil
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.support import frame, invoke, query


def export(db, content, out, *options):
    assert invoke("export", content, "--db", db, "--out", out, *options) == 0
    return out


@pytest.mark.parametrize("content", ["forecasts", "outcomes", "windows", "observations", "flares"])
def test_three_formats_hold_the_same_table(simulated_db, tmp_path, content):
    day = ["--since", "2035-01-02", "--until", "2035-01-02"]
    parquet = pd.read_parquet(export(simulated_db, content, tmp_path / "out.parquet", *day))
    assert set(parquet.origin) == {"simulated"}
    times = parquet.select_dtypes("datetime")
    assert set(times.iloc[:, 0].dt.day) == {2}
    numbers = parquet.select_dtypes("number").astype(float)
    for read, name in ((pd.read_csv, "out.csv"), (pd.read_json, "out.json")):
        table = read(export(simulated_db, content, tmp_path / name, *day))
        assert list(table) == list(parquet)
        pd.testing.assert_frame_equal(table[list(numbers)].astype(float), numbers)


def test_forecasts_are_those_of_the_views_and_windows_end_in_the_current_ones(
    simulated_db, tmp_path
):
    forecasts = pd.read_parquet(export(simulated_db, "forecasts", tmp_path / "forecasts.parquet"))
    disk = frame(simulated_db, "SELECT probability FROM disk_forecasts").probability
    assert forecasts.probability[forecasts.subject == "disk"].tolist() == disk.tolist()
    windows = pd.read_csv(export(simulated_db, "windows", tmp_path / "windows.csv"))
    last = windows[windows.issued_at == windows.issued_at.max()][["harpnum", "t_rec", "usflux"]]
    current = frame(simulated_db, "SELECT harpnum, t_rec, usflux FROM windows ORDER BY 1, 2")
    pd.testing.assert_frame_equal(last.reset_index(drop=True), current)


def test_empty_span_is_an_empty_table(simulated_db, tmp_path):
    for read, name in (
        (pd.read_csv, "a.csv"),
        (pd.read_json, "a.json"),
        (pd.read_parquet, "a.parquet"),
    ):
        assert read(
            export(simulated_db, "forecasts", tmp_path / name, "--until", "2000-01-01")
        ).empty


def test_text_that_looks_like_a_formula_stays_text_in_a_csv(simulated_db, tmp_path):
    db = shutil.copy(simulated_db, tmp_path / "copy.db")
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE flare_reports SET source = '=1+1', longitude = -5")
    table = pd.read_csv(export(db, "flares", tmp_path / "flares.csv"))
    assert (set(table.source), set(table.longitude)) == ({"'=1+1"}, {-5})


def test_existing_file_is_never_overwritten(simulated_db, tmp_path):
    (out := tmp_path / "mine.csv").write_text("mine")
    assert invoke("export", "flares", "--db", simulated_db, "--out", out) == 2
    assert out.read_text() == "mine"


def paths(element, parent=""):
    path = f"{parent}/{element.tag}{sorted(element.attrib)}".replace("endttime", "endtime")
    return {path}.union(*(paths(child, path) for child in element))


def test_scoreboard_has_the_disks_probability(simulated_db, tmp_path):
    xml = export(simulated_db, "scoreboard", tmp_path / "out.xml", "--as-of", "2035-01-02T03:10")
    forecast = ElementTree.parse(xml).find("forecast")
    assert forecast.findtext("method") == "CONTREX_simulated"
    assert forecast.findtext("predictionwindow/endtime") == "2035-01-03T03:00:00Z"
    sql = """SELECT probability FROM disk_forecasts WHERE is_primary AND horizon_hours = 24
        AND issued_at = '2035-01-02 03:00:00' ORDER BY flare_class"""
    values = [(float(value.text),) for value in forecast.find("group").iter("value")]
    assert values == query(simulated_db, sql)


def test_scoreboard_has_the_elements_of_a_real_submission(simulated_db, tmp_path, real_data):
    real = ElementTree.parse(next((real_data / "replies/scoreboard").glob("MO_AR1*")))
    ours = ElementTree.parse(export(simulated_db, "scoreboard", tmp_path / "out.xml"))
    assert paths(ours.getroot()) == paths(real.getroot())
