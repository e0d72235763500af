"""A table too large for every digit still gets those promised, against exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from helpers import estimates

import slopewise
from slopewise.model.fitting import SMALL_CELLS

ROWS = SMALL_CELLS // 2


def exact_fit(columns, weights):
    """The coefficients and classical errors. The target is the last column."""
    whole = [np.array([int(v) for v in np.ldexp(c, 150)], object) for c in (*columns, weights)]
    *whole, masses = whole
    gram = np.array([[Fraction(a * masses @ b, 2**450) for b in whole] for a in whole])
    count = len(gram) - 1
    table = np.hstack([gram, np.eye(count + 1, count, dtype=int).astype(object)])
    for pivot in range(count):
        table[pivot] /= table[pivot, pivot]
        for other in set(range(count + 1)) - {pivot}:
            table[other] -= table[other, pivot] * table[pivot]
    variances = table[:count, count + 1 :].diagonal() * table[count, count] / (ROWS - count)
    return table[:count, count].astype(float), np.sqrt(variances.astype(float))


def nearly_equal(gap, noise, distinct):
    """Where few rows are distinct, their roundings add up rather than cancel."""
    rng = np.random.default_rng(0)
    x, apart, misses = rng.normal(size=(3, distinct))[:, np.arange(ROWS) % distinct]
    return {"x": x + 0.3, "z": x + 0.3 + gap * apart, "y": 1 + 2 * x + noise * misses}


@pytest.mark.parametrize(
    ("gap", "noise", "distinct", "weighted"),
    [
        (1e-4, 1, ROWS, False),
        (1e-4, 1e-6, 7, False),
        (3e-7, 1, ROWS, False),
        (3e-7, 1, 7, False),
        (3e-7, 1e-4, 7, True),
        (2e-8, 1, 7, False),
        (1e-11, 1, 7, False),
    ],
)
def test_nearly_equal_columns(gap, noise, distinct, weighted):
    data = nearly_equal(gap, noise, distinct)
    data["w"] = 10.0 ** (np.arange(ROWS) % 5 * weighted)
    fit = slopewise.fit("y ~ x + z", data, weights="w" if weighted else None, checks=False)
    exact, errors = exact_fit([np.ones(ROWS), data["x"], data["z"], data["y"]], data["w"])
    assert (abs(estimates(fit) - exact) <= np.maximum(1e-10 * abs(exact), 1e-7 * errors)).all()
    assert [c.std_error for c in fit.coefficients] == pytest.approx(errors, rel=1e-14 / gap + 1e-10)


def test_a_redundant_column_is_still_found():
    data = nearly_equal(1, 1, ROWS)
    fit = slopewise.fit("y ~ x + z + both", data | {"both": data["x"] + data["z"]}, checks=False)
    assert estimates(fit)[-1] is None
