"""Telling from counts alone that a model asks more of a level than its rows can give."""

import math

import numpy as np

from slopewise.arrays import Array
from slopewise.formula.terms import Formula
from slopewise.model.spec import keys_of
from slopewise.tables.columns import Key


def surplus_columns(formula: Formula, key: Key, rows: Array) -> int:
    """The fewest columns that are redundant where this category's levels have so many rows."""
    of_a_level = sum(
        math.prod(factor.spline or 1 for factor in term)
        for term in formula.terms
        if any(keys_of(factor) == (key,) for factor in term)
    )
    return int(np.maximum(of_a_level - rows, 0).sum())
