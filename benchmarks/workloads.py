"""The made-up tables that are timed, and the work that is timed on them."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

import slopewise

PANEL = "y ~ x0 + x1 + x2 + x3 | firm + year"
YEARS = 20
_BATCH_ROWS = 1_000_000


@dataclass(frozen=True)
class Bench:
    folder: Path
    shrink: int

    def rows(self, full):
        return full // self.shrink


def printed(formula, data, **options):
    return str(slopewise.fit(formula, data, **options))


def clean(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    columns = {f"x{n}": rng.normal(10 * n, 1 + n % 5, rows) for n in range(features)}
    return pl.DataFrame({"y": sum(columns.values()) + 3 * rng.normal(size=rows), **columns})


def faulty(rows):
    """A curve, a fan and three wild rows."""
    frame, rng = clean(rows, 4).to_pandas(), np.random.default_rng(1)
    frame["y"] += 2 * frame.x0**2 + 3 * rng.normal(size=rows) * np.exp(frame.x1 / 3 - 3)
    frame.loc[rng.choice(rows, 3, replace=False), "y"] += 3000
    return frame


def ill_conditioned(rows):
    frame = clean(rows, 4).to_pandas()
    return frame.assign(x3=frame.x2 + 1e-6 * np.random.default_rng(1).normal(size=rows))


def with_levels(frame, count):
    """With a category `g` that moves y."""
    rng = np.random.default_rng(2)
    codes = rng.integers(count, size=len(frame))
    names = pl.Series([f"level {code}" for code in range(count)])
    return frame.with_columns(y=frame["y"] + rng.normal(size=count)[codes], g=names.gather(codes))


def panel(rows):
    """Shuffled and unbalanced: each row's firm and year are drawn at random."""
    frame, rng = clean(rows, 4), np.random.default_rng(3)
    firm, year = rng.integers(rows // YEARS, size=rows), rng.integers(YEARS, size=rows)
    effects = rng.normal(size=rows // YEARS)[firm] + rng.normal(size=YEARS)[year]
    return frame.with_columns(y=frame["y"] + effects, firm=firm, year=2000 + year)


def long_csv(path, rows):
    """Eight columns, at 80 MB for a million rows."""
    with open(path, "wb") as stream:
        for seed, start in enumerate(range(0, rows, _BATCH_ROWS)):
            batch = clean(min(_BATCH_ROWS, rows - start), 7, seed)
            batch.write_csv(stream, include_header=not start, float_precision=6)
        os.fsync(stream)  # Or writing it back would compete with whichever runs first.
    return path


def grouped(count, size):
    return clean(count * size, 1).with_columns(g=np.arange(count * size) % count).to_pandas()


def csv_files(bench):
    """A long file and then a wide one, each with its name, the features to fit and the aim."""
    path, rows = long_csv(bench.folder / "data.csv", bench.rows(5_000_000)), bench.rows(100_000)
    name = f"{path.stat().st_size / 1e6:.0f} MB CSV"
    yield name, path, [f"x{n}" for n in range(7)], "1.3×, in 600 MB"
    clean(rows, 299).write_csv(path, float_precision=4)
    yield f"{rows:,} × 300 CSV, two features used", path, ["x0", "x1"], "0.7×"
