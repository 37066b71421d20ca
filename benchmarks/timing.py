"""Timing a function or a command."""

import re
import subprocess
import sys
import time
from pathlib import Path

CONTREX = [sys.executable, "-m", "contrex_daemon"]


def seconds(work, repeats):
    """Each repeat's time, the shortest first."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return sorted(times)


def median(work, repeats=5):
    return seconds(work, repeats)[repeats // 2]


def megabytes(pid, measure):
    """A line of the process's status, such as VmRSS; 0 once it has ended."""
    found = re.search(rf"{measure}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1000 if found else 0


def command(*arguments):
    """The seconds that `contrex` takes, and its peak memory in MB."""
    began, peak = time.perf_counter(), 0
    child = subprocess.Popen([*CONTREX, *map(str, arguments)], stdout=subprocess.DEVNULL)
    # The kernel's own figure would include this process's memory at the fork.
    while child.poll() is None:
        peak = megabytes(child.pid, "VmHWM") or peak
        time.sleep(0.005)
    if child.returncode:
        raise SystemExit(f"contrex {' '.join(map(str, arguments))} failed")
    return time.perf_counter() - began, peak
