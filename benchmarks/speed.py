"""Time each feature through each interface, on a small database and a large one.

    python benchmarks/speed.py SHARP FLARES REGIONS FOLDER

SHARP, FLARES and REGIONS are the live archive, and FOLDER holds what large_database.py built.
readers.py times the pages and the API. `make benchmark` runs all three.
"""

import argparse
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from cycle_speed import time_cycles
from daemon_memory import measure_daemon
from tenfold import time_tenfold
from timing import command, median, seconds

from contrex_daemon.reports.outlook import load_outlook
from contrex_daemon.reports.skill import load_skill
from contrex_model.core.times import parse_days
from contrex_model.serving.bundle import SHIPPED_PRIMARY
from contrex_storage.daily_sums import Selection
from contrex_storage.exports import open_export
from contrex_storage.opening import open_reader

MANUAL = Path(__file__).parents[1] / "docs" / "database.md"
PATCHES_ALONE = Path(__file__).parents[1] / "tests" / "released" / "0.1.0" / "bundle"
COMMANDS = [
    "--help",
    "now",
    "score",
    "score --noaa",
    "score --disk",
    "score --since 2024-05-10 --until 2024-05-10",
    "export forecasts --since 2024-05-10 --until 2024-05-10",
]


def in_python(path: Path, report: Callable[..., object], *arguments: object) -> None:
    with open_reader(path) as db:
        report(db, *arguments)


def time_readers(path: Path) -> dict[str, float]:
    os.environ["CONTREX_DB"] = str(path)
    times = {}
    for line in COMMANDS:
        times[f"contrex {line}"] = median(lambda line=line: command(*line.split()))
    times["Python load_outlook"] = median(lambda: in_python(path, load_outlook))
    times["Python load_skill"] = median(lambda: in_python(path, load_skill, Selection()))
    for number, sql in enumerate(re.findall(r"```sql\n(.*?)```", MANUAL.read_text(), re.S), 1):

        def run(sql: str = sql) -> None:
            with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
                db.execute(sql).fetchall()

        times[f"SQL example {number}, p95"] = seconds(run, 20)[18]
    return times


def time_export(path: Path, out: Path) -> None:
    """The floor is Python's sqlite3 handing over the same rows."""
    first, last = "2024-03-01", "2024-04-29"
    took, _ = command(
        "export", "forecasts", "--db", path, "--since", first, "--until", last, "--out", out
    )
    began = time.perf_counter()
    with open_reader(path) as db:
        rows = sum(map(len, open_export(db, "forecasts", *parse_days(first, last)).batches))
    floor = time.perf_counter() - began
    print(f"Export: {rows / took:,.0f} rows a second, in {took / floor:.1f} times the floor")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("sharp", "flares", "regions", "folder"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    ten = options.folder / "ten.db"
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    print(f"Starting Python: {median(lambda: subprocess.run([sys.executable, '-c', ''])):.3f} s")

    with TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)
        may = folder / "may.db"
        replay = ["replay", options.sharp, "--flares", options.flares, "--model", SHIPPED_PRIMARY]
        replay += ["--regions", options.regions]
        took, _ = command(*replay, "--start", "2024-05-01", "--end", "2024-05-15", "--db", may)
        print(f"Replay of 1 to 14 May 2024: {took:.1f} s, {1680 / took:.0f} cycles a second")
        time_cycles("a new database", folder / "new.db")
        time_cycles("ten years", shutil.copyfile(ten, folder / "ten.db"))
        (folder / "ten.db").unlink()
        copy = shutil.copyfile(ten, folder / "patches.db")
        time_cycles("ten years, of patches alone", copy, PATCHES_ALONE)
        measure_daemon(folder / "daemon.db")
        time_export(ten, folder / "export.parquet")
        small, large = time_readers(may), time_readers(ten)
        print(f"\n{'milliseconds':64}{'two weeks':>10}{'ten years':>10}")
        for label, took in small.items():
            print(f"{label:64}{1000 * took:10.1f}{1000 * large[label]:10.1f}")
        time_tenfold(replay, options.folder, folder)
    print(f"\nA year at solar maximum takes {ten.stat().st_size / 1e7:.0f} MB")


if __name__ == "__main__":
    main()
