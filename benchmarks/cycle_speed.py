"""The cycle's time, on simulated patches."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from contrex_daemon.cycle import run_cycle
from contrex_daemon.simulator import SimulatedSun
from contrex_daemon.sources.base import Delivery
from contrex_model.core.times import DAY, HOUR, SLOT, parse_time
from contrex_model.observations.flares import NO_REGION, FlareReport
from contrex_model.observations.records import RECORD_DELAY, RecordBatch, Records, Series
from contrex_model.serving.bundle import SHIPPED_PRIMARY, Bundle, Graph
from contrex_storage.database import Database, DatabaseKind
from contrex_storage.opening import open_writer

START = parse_time("2024-07-20")
REGIONS = 25
# Long enough for the 72-hour forecasts to be verified.
WARM_UP = 3 * DAY + 2 * HOUR


class BusySun:
    """What the clients hand a normal cycle: three hours of records and a week of flares, again."""

    name = "Simulated"
    asked = True

    def __init__(self) -> None:
        self.sun = SimulatedSun()
        self.values = self.sun.records(START, START + DAY).values[::50][:REGIONS]

    def prepare(self, now: int) -> None:
        newest = (now - RECORD_DELAY) // SLOT * SLOT
        flares = self.sun.flares(now - 7 * DAY, now - 2 * HOUR)
        records = Records.from_rows(
            [
                (900_000 + n, t_rec, now, 0x400, str(20_000 + n), 10, 7 * n - 85, False, values)
                for n, values in enumerate(self.values)
                for t_rec in range(newest - 3 * HOUR, newest + 1, SLOT)
            ]
        )
        flares = flares.replace(
            noaa_ar=(20_000 + flares.noaa_ar % REGIONS) * (flares.noaa_ar != NO_REGION),
            harpnum=np.zeros_like(flares.harpnum),
        )
        report = FlareReport(self.name, now - 7 * DAY, now - 2 * HOUR, flares)
        self.deliveries: list[Delivery] = [RecordBatch(records), report]

    def poll(self, now: int, db: Database) -> Iterator[Delivery]:
        return iter(self.deliveries)


def time_cycles(label: str, path: Path, bundle: Path = SHIPPED_PRIMARY) -> None:
    """The floor is what no design avoids: the model's graphs, and one synced commit."""
    source, models = BusySun(), [Bundle.load(bundle)]
    cycles, floors, run = [], [], Graph.run

    def timed_run(*arguments: object) -> object:
        began = time.perf_counter()
        answer = run(*arguments)
        floors[-1] += time.perf_counter() - began
        return answer

    Graph.run = timed_run
    with open_writer(path, DatabaseKind.REPLAYED, Series.LIVE) as db:
        for now in range(START, START + WARM_UP + DAY, SLOT):
            source.prepare(now)
            began = time.perf_counter()
            db.execute("UPDATE site SET replay = ?", (str(now),))
            floors.append(time.perf_counter() - began)
            began = time.perf_counter()
            cycle = run_cycle(lambda now=now: now, [source], models, db)
            cycles.append(time.perf_counter() - began)
    Graph.run = run
    assert len(cycle.issue.subjects) == 1 + REGIONS * (1 + models[0].forecasts_regions)
    took, floor = (statistics.median(times[-DAY // SLOT :]) for times in (cycles, floors))
    print(f"Cycle on {label}: {1000 * took:.1f} ms, {took / floor:.1f} times the floor")
