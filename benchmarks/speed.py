"""Times slopewise, and prints the tables of docs/performance.md.

With no section named, it prints the whole table of slopewise beside its peers. The sections
floors, growth, features and cluster run only when named; growth needs 3 GB of temporary disk space.
"""

import argparse
import compileall
import tempfile
import warnings
from pathlib import Path

import against_itself
import against_peers
from floors import floors
from timing import heading, machine
from workloads import Bench

import slopewise


def main():
    every = *against_peers.PARTS, floors, *against_itself.SECTIONS
    sections = {job.__name__: job for job in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    parser.add_argument("--shrink", type=int, default=1, help="divide the large sizes by this")
    given = parser.parse_args()
    if unknown := set(given.sections) - sections.keys():
        parser.error(f"no section is called {min(unknown)}")
    jobs = [job for name, job in sections.items() if name in given.sections] or against_peers.PARTS
    warnings.simplefilter("ignore")
    # As installing does, and has done for the peers.
    compileall.compile_dir(Path(slopewise.__file__).parent, quiet=1)
    print(machine())
    if jobs[0] in against_peers.PARTS:
        heading("Beside its peers", *against_peers.COLUMNS)
    for job in jobs:
        with tempfile.TemporaryDirectory() as scratch:
            job(Bench(Path(scratch), given.shrink))


if __name__ == "__main__":
    main()
