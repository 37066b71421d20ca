"""Kills and faults at random. `make test` runs the short forms, and `make soak` the long."""

import multiprocessing
import random
import resource
from pathlib import Path

import pytest

from contrex_daemon.simulator import Fault
from contrex_model.times import DAY, HOUR
from tests.daemon.simulated_files import replay_arguments, simulated_frames
from tests.oracles import assert_no_false_quiet
from tests.support import invoke, open_station, query

TABLES = (
    *("records", "labels", "flare_reports", "coverage", "slots", "forecasts"),
    *("periods", "flare_owners", "outcomes", "tallies", "packed_tallies", "daily_counts"),
)


def replay_in_small_batches(arguments, started):
    from contrex_daemon import replay

    replay._CYCLES_PER_COMMIT = 4
    run = replay.Replay.run
    replay.Replay.run = lambda *a: started.set() or run(*a)
    assert invoke(*arguments) == 0


def committed_forecasts(db):
    if not db.exists() or not query(db, "SELECT 1 FROM sqlite_master"):
        return []
    assert query(db, "PRAGMA integrity_check") == [("ok",)]
    return query(db, "SELECT * FROM forecasts")


@pytest.mark.parametrize(("kills", "days"), [(5, 1), pytest.param(200, 3, marks=pytest.mark.soak)])
def test_replay_killed_at_random_moments_loses_nothing_and_ends_the_same(tmp_path, kills, days):
    frames, moments = simulated_frames(days_before=1, days_after=days + 4), random.Random(0)
    whole = replay_arguments(tmp_path / "whole", *frames, days, "12m")
    assert invoke(*whole) == 0
    expected = [query(whole[-1], f"SELECT * FROM {table}") for table in TABLES]

    # The children start from a process that has done the imports, so that kills land in the work.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["tests.daemon.test_soak", "contrex_daemon.replay", "contrex_storage.migrate"]
    )
    killed = finished = 0
    while killed < kills:
        arguments, kept = replay_arguments(tmp_path / f"run{finished}", *frames, days, "12m"), []
        while True:
            started = processes.Event()
            child = processes.Process(target=replay_in_small_batches, args=(arguments, started))
            child.start()
            assert started.wait(120)
            child.join(moments.uniform(0, 0.8) if killed < kills else 300)
            child.kill()
            child.join()
            now_kept = committed_forecasts(arguments[-1])
            assert now_kept[: len(kept)] == kept
            kept = now_kept
            if child.exitcode == 0:
                break
            assert child.exitcode == -9
            killed += 1
        assert [query(arguments[-1], f"SELECT * FROM {table}") for table in TABLES] == expected
        finished += 1
    print(f"{killed} kills in {finished} replays")


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


@pytest.mark.parametrize("days", [12, pytest.param(365, marks=pytest.mark.soak)])
def test_random_faults_cost_no_disk_forecast_and_make_no_false_quiet_day(tmp_path, days):
    chance, step = random.Random(days), 6 * HOUR if days < 100 else 3 * HOUR
    # A service that is well and says "no events" is believed, so that is no fault to inject.
    faults = [fault for fault in Fault if fault is not Fault.EMPTY]
    cycles, memory = days * DAY // step, []
    with open_station(tmp_path / "live.db", request_seconds=1, cycle_seconds=6) as station:
        for _ in range(cycles):
            for service in ("jsoc", "events", "latest_day", "regions", "archive", "hek"):
                if chance.random() < (0.3 if station.faults.get(service) else 0.03):
                    mended = station.faults.pop(service, None)
                    station.faults[service] = None if mended else chance.choice(faults)
            errors = station.cycle(after=step).intake.errors
            assert not [error for error in errors.values() if "unexpectedly" in error]
            memory.append(resident_megabytes())
        forecast = "SELECT count(DISTINCT issued_at) FROM disk_forecasts"
        assert station.value(forecast) == cycles
        assert_no_false_quiet(station)
        print(station.query("SELECT basis, count(*) / 9 FROM disk_forecasts GROUP BY 1"))
    quarters = [round(megabytes) for megabytes in memory[cycles // 4 - 1 :: cycles // 4]]
    print(f"{cycles} cycles; MB after each quarter: {quarters}")
    if days > 100:
        assert max(memory[cycles * 3 // 4 :]) < max(memory[: cycles // 2]) + 20
