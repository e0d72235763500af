"""How often the verdict is right, and how often intervals cover the truth.

Usage: python benchmarks/verdicts.py [SEED] [REPEATS]
"""

import sys
from collections import Counter

import families
import numpy as np

import slopewise


def warned(fit):
    return {finding.kind for finding in fit.findings if finding.level == "warning"}


def score_family(rng, family, repeats):
    """The wrong verdicts by size and what they said, and how many tables there were."""
    wrong = Counter()
    for rows in family.sizes:
        for repeat in range(repeats):
            counts = [count for count in family.features if count < rows / 4] or [1]
            formula, columns, options, _ = families.table(
                rng, family.plants, rows, counts[repeat % len(counts)]
            )
            kinds = warned(slopewise.fit(formula, columns, **options))
            if (kinds & families.SHAPES if family.kinds else kinds) != set(family.kinds):
                wrong[rows, "+".join(sorted(kinds)) or "nothing"] += 1
    return wrong, repeats * len(family.sizes)


def slope_coverage(rng, plants, rows, repeats):
    hits = 0
    for _ in range(repeats):
        formula, columns, options, slope = families.table(rng, plants, rows, 1)
        low, high = slopewise.fit(formula, columns, **options).coefficients[1].interval
        hits += low <= slope <= high
    return hits / repeats


def unknown_coverage(rng, weights, repeats):
    """Six levels in duplicate; with weights, the noise is 4% of the signal."""
    levels, hits = np.repeat([1.0, 2, 5, 10, 20, 50], 2), 0
    for _ in range(repeats):
        x = np.append(levels, np.exp(rng.uniform(np.log(1.5), np.log(45))))
        y = 0.2 + 3 * x + rng.normal(size=len(x)) * (0.12 * x if weights else 0.8)
        fit = slopewise.fit("y ~ x", {"x": levels, "y": y[:-1]}, weights=weights)
        low, high = fit.calibrate(y[-1]).unknowns[0].interval
        hits += low <= x[-1] <= high
    return hits / repeats


def finds_one_wild_row(rng, rows=50_000_000):
    x, y = rng.normal(size=(2, rows))
    wild = int(rng.integers(rows))
    y[wild] += 30
    found = slopewise.fit("y ~ x", {"x": x, "y": y}).findings
    return [finding.rows for finding in found if finding.kind == "outlier"] == [(wild + 1,)]


def main(seed=1, repeats=40):
    rng = np.random.default_rng(seed)
    errors, tables = Counter(), Counter()
    for family in families.FAMILIES:
        wrong, count = score_family(rng, family, repeats)
        errors[bool(family.kinds)] += wrong.total()
        tables[bool(family.kinds)] += count
        detail = ", ".join(f"{n} × {said} at {rows}" for (rows, said), n in wrong.most_common(3))
        print(f"{family.name:30} {1 - wrong.total() / count:5.0%} right  {detail}", flush=True)
    for faulty, name in ((False, "false alarms"), (True, "misdiagnosed")):
        print(f"{name}: {errors[faulty] / tables[faulty]:.1%} of {tables[faulty]:,}")
    print(f"one row 30 SDs off among 50 million is found, alone: {finds_one_wild_row(rng)}")
    runs = 50 * repeats
    for name, plants, sizes in (
        ("clean", (), (30, 100)),
        ("fan", (families.fan,), (30, 50, 100, 500)),
        ("lag-one 0.6", (families.sequence, families.memory), (200, 1000)),
    ):
        shares = (f"{slope_coverage(rng, plants, rows, runs):.1%} at {rows}" for rows in sizes)
        print(f"slope covered, {name}: {', '.join(shares)} ({runs:,} tables each)", flush=True)
    for weights in (None, "1/x^2"):
        print(
            f"unknown covered, weights {weights}: {unknown_coverage(rng, weights, runs):.1%} "
            f"of {runs:,}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
