"""Solving for the working coefficients, and deciding which columns are redundant."""

import math
from dataclasses import dataclass

import numpy as np

from slopewise.arrays import EPSILON, Array, column_squares, inverse_of, triangle_of

# A column is redundant when what the earlier ones leave of it is no more than its own
# rounding, within these bounds relative to its size.
_LEAST_NEW, _SURELY_NEW = 1e-12, 1e-7
_ROUNDINGS = 100


@dataclass(frozen=True)
class Solution:
    root: Array
    """Upper triangular; its cross-products are those of all design columns and the target."""
    kept: Array
    """The design columns that can be estimated."""
    inverse: Array
    """Takes the kept columns to orthonormal ones."""
    high: Array
    low: Array
    """The coefficients are high + low, which holds more digits than a float."""
    residual: float
    """The sum of squared residuals, in working units."""
    exact: bool = False

    def __post_init__(self) -> None:
        # BLAS rounds differently for another memory layout, and a saved model has this one.
        for name in ("root", "inverse"):
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name)))


def root_of_gram(
    gram: Array, tolerance: float, sizes: Array | None = None
) -> tuple[Array, Array] | None:
    """The Cholesky factor and its inverse, or None if they would miss `tolerance`.

    The rounding in `gram` is relative to `sizes`, by default those of its own columns.
    """
    sizes = np.sqrt(gram.diagonal()) if sizes is None else sizes
    if not sizes.all():
        return None
    try:
        root = np.linalg.cholesky(gram / sizes / sizes[:, None]).T
    except np.linalg.LinAlgError:
        return None
    inverse = inverse_of(root)
    if not EPSILON * np.square(inverse).sum(axis=1).max() <= tolerance:
        return None
    return root * sizes, inverse / sizes[:, None]


def solve_full(root: Array, inverse: Array) -> Solution:
    """Where every design column is in the model and none is redundant."""
    count = len(root) - 1
    inverse = inverse[:count, :count]
    high = inverse @ root[:count, count]
    return Solution(root, np.arange(count), inverse, high, np.zeros(count), root[count, count] ** 2)


def solve(root: Array, first: int, grain: Array) -> Solution:
    """`grain` is the rounding in each working column, relative to the column's size."""
    count = len(root) - 1
    sizes = np.sqrt(column_squares(root))
    unit = root / np.where(sizes > 0, sizes, 1)
    kept = np.arange(first, count)
    triangle = triangle_of(unit[:, first:])
    if np.abs(triangle.diagonal()[:-1]).min() <= _SURELY_NEW:
        kept = _independent(unit[:, :-1], first, grain)
        triangle = triangle_of(unit[:, [*kept, count]])
    inverse = np.linalg.inv(triangle[:-1, :-1]) / sizes[kept, None]
    high = np.zeros(count)
    high[kept] = inverse @ triangle[:-1, -1] * sizes[-1]
    return Solution(root, kept, inverse, high, np.zeros(count), (triangle[-1, -1] * sizes[-1]) ** 2)


def _independent(unit: Array, first: int, grain: Array) -> Array:
    """Keep columns in the order written, so that of several the later is the redundant one."""
    basis, inverse = np.zeros((len(unit), len(unit))), np.zeros((len(unit), len(unit)))
    kept: list[int] = []
    for place in range(first, unit.shape[1]):
        # The root is a triangle, so nothing so far reaches below this row.
        done, rest = basis[: len(kept), : place + 1], unit[: place + 1, place]
        along = np.zeros(len(kept))
        for _ in range(2):
            step = done @ rest
            rest, along = rest - step @ done, along + step
        relation = inverse[: len(kept), : len(kept)] @ along
        rounding = _ROUNDINGS * (grain[place] + np.abs(relation) @ grain[kept])
        new = math.sqrt(rest @ rest)
        if new > min(max(rounding, _LEAST_NEW), _SURELY_NEW):
            basis[len(kept), : place + 1] = rest / new
            inverse[: len(kept) + 1, len(kept)] = np.append(-relation, 1) / new
            kept.append(place)
    return np.array(kept, dtype=np.intp)
