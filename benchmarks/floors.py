"""For each aim that is missed: a part of the job that cannot be left out, against the same peer."""

from functools import partial

import numpy as np
import peers
import workloads
from against_peers import CHECKED, POLARS, on_real_tables
from timing import call, heading, line, ratio, row, script
from workloads import clean, printed

COLUMNS = "Only this part", "Its cost", "Peer", "Peer's cost", "Ratio", "Aim for the whole"
_PARSING_SCRIPT = """
import sys, numpy, polars, scipy.special, typer
polars.scan_csv(sys.argv[1]).select("y", *sys.argv[2:]).collect()
"""
_BLOCK_CELLS = 2**19


def floors(bench):
    heading("Floors", *COLUMNS)
    for part in _real, _groups, _million, _bare, _files:
        part(bench)


def _real(bench):
    ours, theirs, ratios = on_real_tables(bench, checks=False)
    median = ratio(np.median(ratios))
    line("Real tables with no check at all: median", ours, CHECKED, theirs, median, "2×")


def _groups(bench):
    frame = workloads.grouped(bench.rows(2000), 50)
    ours = call(partial(printed, "y ~ x0", frame, by="g", checks=False))
    theirs = call(partial(peers.group_loop, "y ~ x0", frame))
    row("The groups with no check at all", ours, "a statsmodels loop", theirs, "5×")


def _million(bench):
    frame = clean(bench.rows(1_000_000), 4).to_pandas()
    ours, theirs = (
        call(partial(printed, "y ~ .", frame)),
        call(partial(peers.checked_arrays, frame)),
    )
    row(f"{len(frame):,} × 4, checked, with no fault to mend", ours, CHECKED, theirs, "10×")


def _cross_products(columns):
    centres, size = [column[0] for column in columns], _BLOCK_CELLS // len(columns)
    for start in range(0, len(columns[0]), size):
        block = np.ones((len(columns) + 1, len(columns[0][start : start + size])))
        for centred, column, centre in zip(block[1:], columns, centres, strict=True):
            np.subtract(column[start : start + size], centre, out=centred)
        _ = block.min(axis=1), block.max(axis=1), block @ block.T


def _bare(bench):
    for full, features, aim in (100_000, 10, "2×"), (200_000, 100, "3×"):
        frame = clean(bench.rows(full), features)
        ours = call(partial(_cross_products, [column.to_numpy() for column in frame]))
        work = f"NumPy's centring, ranges and cross-products: {len(frame):,} × {features}"
        row(work, ours, "polars-ds", call(partial(peers.polars_report, frame)), aim)


def _files(bench):
    for name, path, features, aim in workloads.csv_files(bench):
        ours = script(_PARSING_SCRIPT, path, *features, runs=5)
        theirs = script(peers.POLARS_SCRIPT, path, *features, runs=5)
        row(f"Importing our libraries and parsing: {name}", ours, POLARS, theirs, aim)
