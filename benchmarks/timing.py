"""Timing calls and commands, and printing one row of the table for each pair."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("slopewise"))
# A fresh, small parent: on Linux a child's peak memory starts from its parent's.
_WATCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss, status)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float | None = None

    def __str__(self):
        shown = (
            f"{self.seconds * 1000:.3g} ms" if self.seconds < 0.9995 else f"{self.seconds:.3g} s"
        )
        return shown + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


def call(work, budget=1.5):
    """The fastest of as many runs as fit in `budget` seconds, and at least two."""
    times = []
    time.sleep(0.2)  # Lets the last peer's worker threads stop spinning.
    while len(times) < 2 or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return Cost(min(times))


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


def heading(title):
    print(
        f"\n### {title}\n\n| Work | slopewise | Peer | Peer's cost | Ratio |\n|:--|--:|:--|--:|--:|"
    )


def row(work, ours, peer, theirs):
    print(
        f"| {work} | {ours} | {peer} | {theirs} | {theirs.seconds / ours.seconds:.1f}× |",
        flush=True,
    )


def machine():
    return f"{os.cpu_count()} cores, Python {sys.version.split()[0]}"
