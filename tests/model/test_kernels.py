"""The arithmetic under the solve, against plainer ways to the same numbers."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import slopewise
from slopewise.arrays import inverse_of, lengths_of
from slopewise.model import doubled
from slopewise.model.crowding import surplus_columns


@pytest.mark.parametrize(("slices", "error"), [(1, 1e-21), (2, 1e-27)])
def test_a_sliced_product_holds_six_more_digits_a_slice(slices, error):
    rng = np.random.default_rng(0)
    vector, matrix = rng.uniform(0.5, 1, 4000), rng.uniform(-1, 1, (4000, 2))
    matrix[:, 0] = np.abs(matrix[:, 0])
    bits = doubled.slice_bits(4000)
    factors = (doubled.sliced((each, 0.0), 0, bits, slices) for each in (vector, matrix))
    for high, low, column in zip(*doubled.product(*factors), matrix.T, strict=True):
        exact = sum(Fraction(a) * Fraction(b) for a, b in zip(vector, column, strict=True))
        assert abs(Fraction(high) + Fraction(low) - exact) < error * 4000


def test_a_large_triangle_is_inverted():
    triangle = np.triu(np.random.default_rng(0).normal(size=(151, 151))) + 20 * np.eye(151)
    assert inverse_of(triangle) @ triangle == pytest.approx(np.eye(151), abs=1e-14)


@pytest.mark.parametrize("width", [4, 2500])
def test_lengths_survive_squares_that_overflow(width):
    values = np.array([1e200, -1e-200, 0])
    lengths = lengths_of(values[:, None] * np.ones(width))
    assert lengths == pytest.approx(np.abs(values) * width**0.5, rel=1e-13, abs=0)


@pytest.mark.parametrize("formula", ["y ~ g * spline(x, 3)", "y ~ g + g:x", "y ~ g + x"])
@pytest.mark.parametrize("rows", [(30, 2, 1), (1, 30, 3)])
def test_surplus_columns_are_those_that_the_fit_finds_redundant(formula, rows):
    x, y = np.random.default_rng(0).normal(size=(2, sum(rows)))
    frame = pd.DataFrame({"x": x, "y": y, "g": np.repeat(["a", "b", "c"], rows)})
    model = slopewise.fit(formula, frame).data.case.model
    assert surplus_columns(model.design.formula, "g", np.array(rows)) == len(model.redundant)
