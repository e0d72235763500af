"""The main table: the same jobs in slopewise and in its peers, and the ratio aimed at."""

from functools import partial
from itertools import islice

import numpy as np
import peers
import real_tables
import workloads
from timing import COMMAND, call, command, fastest, line, ratio, row, script
from workloads import clean, printed

import slopewise

COLUMNS = "Work, with the text printed", "slopewise", "Peer", "Peer's cost", "Ratio", "Aim"
CHECKED, POLARS = "statsmodels, four checks", "Polars and polars-ds, unchecked"


def on_real_tables(bench, **options):
    """Our median cost, the peer's, and each table's ratio."""
    timed = (_real_costs(*job, **options) for job in real_tables.drawn())
    costs = list(islice(filter(None, timed), max(10, bench.rows(150))))
    medians = (sorted(side)[len(costs) // 2] for side in zip(*costs, strict=True))
    return *medians, [theirs.seconds / ours.seconds for ours, theirs in costs]


def real(bench):
    ours, theirs, ratios = on_real_tables(bench)
    median, tenth = map(ratio, np.quantile(ratios, [0.5, 0.1]))
    line(f"{len(ratios)} real tables, checked: median", ours, CHECKED, theirs, median, "2×")
    line("The same: lowest tenth", "", CHECKED, "", tenth, "1×")
    for title in real_tables.NAMED:
        formula, frame = real_tables.named(title)
        ours = call(partial(printed, formula, frame))
        theirs = call(partial(peers.checked_formula, formula, frame))
        row(f"{title}: `{formula}`", ours, CHECKED, theirs, "")


def _real_costs(formula, frame, **options):
    """None for a table that either library refuses."""
    try:
        works = partial(printed, **options), peers.checked_formula
        return [fastest(partial(work, formula, frame), runs=3) for work in works]
    except (slopewise.SlopewiseError, ValueError):
        return None


def _checked(work, frame, aim):
    ours = call(partial(printed, "y ~ .", frame))
    row(work, ours, CHECKED, call(partial(peers.checked_arrays, frame)), aim)


def large(bench):
    for full, features in (2_000_000, 2), (2_000_000, 10), (200_000, 100):
        rows = bench.rows(full)
        _checked(f"Clean, checked: {rows:,} × {features}", clean(rows, features).to_pandas(), "20×")
    rows = bench.rows(1_000_000)
    _checked(f"A curve, a fan and wild rows: {rows:,} × 4", workloads.faulty(rows), "10×")
    _checked(f"Ill-conditioned: {rows:,} × 4", workloads.ill_conditioned(rows), "10×")


def bare(bench):
    sizes = (100_000, 10, "2×"), (2_000_000, 2, "3×"), (2_000_000, 10, "3×"), (200_000, 100, "3×")
    for full, features, aim in sizes:
        frame = clean(bench.rows(full), features)
        ours = call(partial(printed, "y ~ .", frame, checks=False))
        theirs = call(partial(peers.polars_report, frame))
        row(f"Bare fit: {len(frame):,} × {features}", ours, "polars-ds", theirs, aim)


def absorbed(bench):
    frame = workloads.panel(bench.rows(2_000_000)).to_pandas()
    theirs = call(partial(peers.clustered_fit, workloads.PANEL, frame))
    work = (
        f"{len(frame):,} × 4, {frame.firm.nunique():,} firms and {workloads.YEARS} years absorbed"
    )
    for checks, kind, aim in (False, "bare", "6×"), (True, "checked", "2×"):
        ours = call(partial(printed, workloads.PANEL, frame, cluster="firm", checks=checks))
        row(f"{work}, clustered: {kind}", ours, "pyfixest", theirs, aim)


def files(bench):
    for name, path, features, aim in workloads.csv_files(bench):
        ours = command(*COMMAND, "fit", path, "y ~ " + " + ".join(features), runs=5)
        theirs = script(peers.POLARS_SCRIPT, path, *features, runs=5)
        row(f"{name}, checked", ours, POLARS, theirs, aim)


def predict(bench):
    formula, frame = "y ~ x0 + x1 + x2 + x3", clean(bench.rows(500_000), 4).to_pandas()
    fit, peer = slopewise.fit(formula, frame), peers.formula_fit(formula, frame)
    ours = call(lambda: fit.predict(frame).to_frame())
    theirs = call(lambda: peer.get_prediction(frame).summary_frame())
    row(
        f"`predict` with intervals: {len(frame):,} × 4, as a frame",
        ours,
        "statsmodels",
        theirs,
        "2×",
    )


def groups(bench):
    count, size = bench.rows(2000), 50
    frame = workloads.grouped(count, size)
    ours = call(partial(printed, "y ~ x0", frame, by="g"))
    theirs = call(partial(peers.group_loop, "y ~ x0", frame))
    row(f"{count:,} groups of {size}, checked", ours, "a statsmodels loop", theirs, "5×")


def start(bench):
    clean(50, 1).write_csv(path := bench.folder / "data.csv")
    ours = command(*COMMAND, "fit", path, "y ~ x0", runs=7)
    theirs = script(peers.SUMMARY_SCRIPT, path, "y ~ x0", runs=7)
    row("The command on 50 rows", ours, "pandas and statsmodels", theirs, "2.5×")


PARTS = real, large, bare, absorbed, files, predict, groups, start
