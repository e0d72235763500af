"""Timing calls and commands, and printing one row of the table for each pair."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

COMMAND = sys.executable, "-m", "slopewise"
# A fresh, small parent: on Linux a child's peak memory starts from its parent's.
_WATCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss, status)
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float | None = None

    def __str__(self):
        shown = (
            f"{self.seconds * 1000:.3g} ms" if self.seconds < 0.9995 else f"{self.seconds:.3g} s"
        )
        return shown + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


def fastest(work, runs=2, budget=0.0, clock=time.perf_counter):
    """Of at least `runs` runs, and as many as fit in `budget` seconds."""
    times = []
    while len(times) < runs or sum(times) < budget:
        start = clock()
        work()
        times.append(clock() - start)
    return Cost(min(times))


def call(work, budget=1.5):
    time.sleep(0.2)  # Lets the last peer's worker threads stop spinning.
    return fastest(work, budget=budget)


def command(*arguments, runs=3):
    costs = []
    for _ in range(runs):
        watched = [sys.executable, "-S", "-c", _WATCHER, *map(str, arguments)]
        seconds, peak, status = subprocess.check_output(watched, text=True).split()
        if int(status):
            raise RuntimeError(f"failed: {arguments}")
        costs.append(
            Cost(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))
        )
    return Cost(min(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def script(code, *arguments, runs=3):
    return command(sys.executable, "-c", code, *arguments, runs=runs)


def line(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(title, *columns):
    print(f"\n### {title}\n")
    line(*columns)
    line(":--", *(":--" if column == "Peer" else "--:" for column in columns[1:]))


def ratio(value):
    return f"{value:.2f}×" if value < 0.995 else f"{value:.1f}×"


def row(work, ours, peer, theirs, aim):
    line(work, ours, peer, theirs, ratio(theirs.seconds / ours.seconds), aim)


def machine():
    return f"{os.cpu_count()} cores, Python {sys.version.split()[0]}"
