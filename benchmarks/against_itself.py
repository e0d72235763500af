"""What more rows, more levels, an option or a cluster cost, over slopewise's own plain fit."""

import time
from functools import partial

import numpy as np
import workloads
from timing import COMMAND, call, command, fastest, heading, line, ratio
from workloads import PANEL, clean, printed, with_levels

import slopewise

_PLAIN = "y ~ x0 + x1 + g"
_FEATURES = {
    "`--cluster`": (_PLAIN, {"cluster": "firm"}),
    "`spline`": ("y ~ spline(x0) + x1 + g", {}),
    "`--ask`": (_PLAIN, {"ask": "x0 / x1"}),
    "`--means`": (_PLAIN, {"means": "g"}),
    "`--stack`": (_PLAIN, {"stack": "y=r1,r2"}),
    "`--report`": (_PLAIN, {"report": "fit.html"}),
}


def _beside(work, base, other):
    line(work, base, other, ratio(other.seconds / base.seconds))


def growth(bench):
    heading("Ten times the job", "Work", "Smaller", "Larger", "Times as long")
    frame = clean(20_000, 2)
    fits = (partial(printed, _PLAIN, with_levels(frame, count)) for count in (90, 900))
    costs = (fastest(fit, clock=time.process_time) for fit in fits)
    _beside("90 and 900 levels in 20,000 rows, CPU time", *costs)
    sizes = bench.rows(2_000_000), bench.rows(20_000_000)
    both = f"{sizes[0]:,} and {sizes[1]:,} rows"
    paths = (workloads.long_csv(bench.folder / "data.csv", rows) for rows in sizes)
    _beside(f"A CSV of {both}", *(command(*COMMAND, "fit", p, "y ~ .", runs=2) for p in paths))
    fits = (partial(printed, PANEL, workloads.panel(rows), cluster="firm") for rows in sizes)
    _beside(f"Absorbed effects, clustered: {both}", *map(fastest, fits))


def features(bench):
    sizes = 200, bench.rows(500_000)
    routes = {"Python": _in_python, "The command": _by_command}
    titles = [f"{route}, {rows:,} rows" for route in routes for rows in sizes]
    heading("Options, as time over the plain fit's", "Option", *titles)
    cells = [partial(cost, bench.folder, rows) for cost in routes.values() for rows in sizes]
    plain = [cost(_PLAIN, {}) for cost in cells]
    line("None", *plain)
    for name, job in _FEATURES.items():
        pairs = zip(cells, plain, strict=True)
        line(name, *(ratio(cost(*job).seconds / base.seconds) for cost, base in pairs))


def _table_for(rows, options):
    """Once stacked, a table has as many rows as the others."""
    frame = with_levels(clean(rows, 2), 5).with_columns(firm=np.arange(rows) % (rows // 10))
    if "stack" not in options:
        return frame
    half = frame.head(rows // 2).rename({"y": "r1"})
    return half.with_columns(r2=half["r1"] + np.random.default_rng(4).normal(size=len(half)))


def _in_python(folder, rows, formula, options):
    frame = _table_for(rows, options)
    keywords = {name: value for name, value in options.items() if name != "report"}

    def work():
        fit = slopewise.fit(formula, frame, **keywords)
        if "report" in options:
            fit.report(folder / options["report"])
        return str(fit)

    return call(work, budget=0.4)


def _by_command(folder, rows, formula, options):
    _table_for(rows, options).write_csv(path := folder / "data.csv", float_precision=6)
    flags = [f"--{k}={folder / value if k == 'report' else value}" for k, value in options.items()]
    return command(*COMMAND, "fit", path, formula, *flags, runs=2)


def cluster(bench):
    from distributed import LocalCluster

    heading("Two one-core Dask workers", "Work", "One process", "The cluster", "Times as long")
    jobs = {
        "Seven features": (clean(bench.rows(10_000_000), 7), "y ~ .", {}),
        "Absorbed effects, clustered": (
            workloads.panel(bench.rows(2_000_000)),
            PANEL,
            {"cluster": "firm"},
        ),
    }
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as workers:
        for work, (frame, formula, options) in jobs.items():
            frame.write_parquet(path := bench.folder / f"{work}.parquet")
            fit = partial(printed, formula, path, **options)
            costs = fastest(fit), fastest(partial(fit, scheduler=workers.scheduler_address))
            _beside(f"{work}: {len(frame):,} rows of Parquet", *costs)


SECTIONS = growth, features, cluster
