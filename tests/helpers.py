"""Small tools that many tests share."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"


def estimates(fit):
    return [coefficient.estimate for coefficient in fit.coefficients]


def warned(fit):
    return {finding.kind for finding in fit.findings if finding.level == "warning"}


def finding(fit, kind):
    return next(found for found in fit.findings if found.kind == kind)


def mixed_table(seed=0, rows=80, levels=3):
    rng = np.random.default_rng(seed)
    x, z = rng.uniform(1, 9, rows), rng.normal(50, 4, rows)
    codes = rng.permutation(np.arange(rows) % levels)
    return {
        "y": 40 + 2 * x - 0.3 * z + codes % 4 + rng.normal(size=rows),
        "x": x,
        "z": z,
        "g": np.array([f"k{code:02}" for code in codes]),
        "h": rng.choice(["p", "q"], rows),
        "w": rng.uniform(0.5, 2, rows),
    }


def exact_solution(columns, target):
    """Least squares in rational arithmetic, by Gauss-Jordan on the normal equations."""
    everything = [[Fraction(value) for value in column] for column in (*columns, target)]
    rows = [[sum(map(Fraction.__mul__, a, b)) for b in everything] for a in everything[:-1]]
    for pivot in range(len(rows)):
        rows[pivot] = [value / rows[pivot][pivot] for value in rows[pivot]]
        for other in set(range(len(rows))) - {pivot}:
            factor = rows[other][pivot]
            rows[other] = [a - factor * b for a, b in zip(rows[other], rows[pivot], strict=True)]
    return [float(row[-1]) for row in rows]


def assert_same(ours, theirs, rel=1e-9, skip=("command", "notes", "equation")):
    """Two JSON documents agree, up to rounding in their numbers."""
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        for key in ours.keys() - set(skip):
            assert_same(ours[key], theirs[key], rel, skip)
    elif isinstance(ours, list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, rel, skip)
    elif isinstance(ours, float):
        assert ours == pytest.approx(theirs, rel=rel, abs=1e-12)
    else:
        assert ours == theirs


def run(*arguments, **options):
    command = [sys.executable, "-m", "slopewise", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)


def run_json(*arguments, **options):
    done = run(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
