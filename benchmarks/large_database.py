"""Build the databases that the speed benchmark measures on.

    python benchmarks/large_database.py SHARP FLARES OUT

OUT/three.db is a 12-minute replay of the whole live archive. OUT/ten.db adds copies of it, shifted
back in time. The columns that the archive lacks are filled with simulated noise, so that the files
weigh what live ones do. They are for timing, and their scores mean nothing.
"""

import argparse
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from contrex_daemon.replay import Replay, issue_times
from contrex_model.bundle import SHIPPED_PRIMARY, Bundle
from contrex_model.datasets.flare_lists import read_flares
from contrex_model.datasets.sharp_tables import SharpTable, read_sharp
from contrex_model.swpc import SwpcForecasts
from contrex_model.times import DAY, SLOT

TIME_COLUMNS = {
    *("slot", "issued_at", "data_time", "t_rec", "first_t_rec", "last_t_rec", "known_at"),
    *("start", "peak", "end", "settled_at", "superseded_at"),
}
SHIFTED_TABLES = {
    "records": "t_rec",
    "labels": "first_t_rec",
    "flare_reports": "start",
    "coverage_log": "start",
    "slots": "slot",
    "forecasts": "slot",
    "periods": "slot",
    "flare_owners": "start",
    "outcomes": "slot",
    "tallies": f"day * {DAY}",
    "daily_counts": f"day * {DAY}",
}


def with_all_columns(table: SharpTable) -> SharpTable:
    records, random = table.records, np.random.default_rng(0)
    noise = random.lognormal(size=records.values.shape)
    filled = records.replace(
        values=np.where(np.isnan(records.values), noise, records.values),
        latitude=(records.harpnum * 7 % 60 - 30) + noise[:, 0] / 10,
        longitude=(records.harpnum * 53 + records.t_rec * 13.2 / DAY) % 180 - 90,
    )
    return SharpTable(table.series, filled)


def replay_archive(sharp: Path, flares: Path, path: Path) -> None:
    table = with_all_columns(read_sharp(sharp))
    first, last = int(table.records.t_rec.min()), int(table.records.t_rec.max())
    times = issue_times((first // DAY + 1) * DAY, last // DAY * DAY, SLOT)
    models = [Bundle.load(SHIPPED_PRIMARY)]
    began = time.process_time()
    Replay(table, read_flares(flares), SwpcForecasts.empty(), models, times).run(path)
    print(f"{len(times):,} cycles in {time.process_time() - began:.0f} s of processor time")


def shifted(column: str, days: int, copy: int) -> str:
    if column in TIME_COLUMNS:
        return f'iif("{column}" = 0, 0, "{column}" - {days * DAY})'
    if column in ("harpnum", "subject"):
        return f"iif({column} > 0, {column} + {100_000 * copy}, {column})"
    if column in ("id", "flare_id"):
        return f"{column} + {1_000_000 * copy}"
    return f"day - {days}" if column == "day" else column


def extend_to_ten_years(three: Path, ten: Path) -> None:
    shutil.copyfile(three, ten)
    with closing(sqlite3.connect(ten)) as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000")
        db.execute("ATTACH ? AS three", (str(three),))
        first, last = db.execute("SELECT min(slot), max(slot) FROM three.slots").fetchone()
        span_days = (last - first) // DAY + 1
        # The tallies are copied too, so the trigger must not add them again.
        (trigger,) = db.execute(
            "SELECT sql FROM sqlite_master WHERE name = 'tally_new_outcome'"
        ).fetchone()
        db.execute("DROP TRIGGER tally_new_outcome")
        for copy in range(1, 3653 // span_days + 1):
            days = copy * span_days
            oldest = max(first, (last // DAY - 3652 + days) * DAY)
            for table, time_column in SHIFTED_TABLES.items():
                columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
                values = ", ".join(shifted(column, days, copy) for column in columns)
                db.execute(
                    f"INSERT OR IGNORE INTO main.{table} SELECT {values} FROM three.{table} "
                    f"WHERE {time_column} BETWEEN {oldest} AND {last}"
                )
            db.commit()
        db.execute("UPDATE coverage SET start = (SELECT min(slot) FROM slots)")
        db.execute(trigger)
        db.commit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("sharp", "flares", "out"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    replay_archive(options.sharp, options.flares, options.out / "three.db")
    extend_to_ten_years(options.out / "three.db", options.out / "ten.partial")
    (options.out / "ten.partial").replace(options.out / "ten.db")


if __name__ == "__main__":
    main()
