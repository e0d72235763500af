"""The array type used throughout, and the few array helpers that several layers need."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

EPSILON = float(np.finfo(np.float64).eps)
NO_ROWS: Array = np.empty(0, dtype=np.int64)
GOLDEN_BITS = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ over the golden ratio. Multiplying by it spreads any bits over the leading ones."""
_WHOLE_TRIANGLE, _FEW_CELLS = 64, 2000


def defined(value: Any) -> float | None:
    """A plain float, or None where the number is undefined."""
    return float(value) if value is not None and math.isfinite(value) else None


def all_defined(values: Array) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def column_squares(matrix: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", matrix, matrix))


def row_squares(matrix: Array) -> Array:
    return np.asarray(np.vecdot(matrix, matrix))


def mean_and_sd(values: Array) -> tuple[Any, Any]:
    """Along the last axis; on small arrays much cheaper than `np.std`."""
    count = values.shape[-1]
    mean = values.sum(axis=-1) / count
    return mean, np.sqrt(row_squares(values - mean[..., None]) / count)


def middle(values: Array) -> float:
    """The median; on small arrays much cheaper than `np.median`."""
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def quantiles(values: Array, shares: Sequence[float]) -> list[Any]:
    """Along the last axis, as `np.quantile` gives them; on small arrays far cheaper."""
    ordered, last = np.sort(values).T, values.shape[-1] - 1
    places = (divmod(share * last, 1) for share in shares)
    ends = ((ordered[int(n)], ordered[min(int(n) + 1, last)], part) for n, part in places)
    return [low + part * (high - low) for low, high, part in ends]


def union(*rows: Array) -> Array:
    """Sorted and distinct, of numbers that are not NaN. `np.unique` is several times slower."""
    ordered = np.sort(np.concatenate(rows))
    return np.asarray(ordered[_starts_a_run(ordered)])


def _starts_a_run(ordered: Array) -> Array:
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def triangle_of(matrix: Array) -> Array:
    """R of the QR decomposition."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def inverse_of(triangle: Array) -> Array:
    """Of an upper triangle. A large one goes by halves, at a fraction of a general solve's cost."""
    if len(triangle) <= _WHOLE_TRIANGLE:
        return np.asarray(np.linalg.inv(triangle))
    half, inverse = len(triangle) // 2, np.zeros_like(triangle)
    inverse[:half, :half] = upper = inverse_of(triangle[:half, :half])
    inverse[half:, half:] = lower = inverse_of(triangle[half:, half:])
    inverse[:half, half:] = -upper @ (triangle[:half, half:] @ lower)
    return inverse


def lengths_of(rows: Array) -> Array:
    """Each row's length, even where its squares would overflow."""
    if rows.size <= _FEW_CELLS:
        return np.asarray(np.hypot.reduce(rows, axis=1, initial=0.0))
    tops = np.abs(rows).max(axis=1, initial=0.0)
    return np.asarray(tops * np.sqrt(row_squares(rows / np.where(tops > 0, tops, 1)[:, None])))


def rounding_step(rounded: Array) -> float:
    """The step that the values were rounded to, in whatever units; 0 if none shows."""
    values = union(rounded)
    gaps = values[1:] - values[:-1]
    if len(values) < 3:
        return math.inf  # Two values are as coarse as can be.
    if len(values) <= len(rounded) / 2:
        return middle(gaps)
    step, least = 0.0, 1e-6 * middle(gaps)
    for gap in np.sort(gaps)[:12].tolist():
        while gap > least:  # Euclid's algorithm, forgiving the floats' own rounding.
            step, gap = gap, abs(math.remainder(step, gap))
    return step


def scrambled(codes: Array) -> Array:
    """Whole numbers spread evenly over [0, 1), with neighbours far apart."""
    turns = codes * ((math.sqrt(5) - 1) / 2)
    return np.asarray(turns - np.floor(turns))


class Runs:
    """Rows gathered by their codes."""

    def __init__(self, codes: Array) -> None:
        self._sorting = codes.argsort(kind="stable")
        fresh = _starts_a_run(codes[self._sorting])
        self._starts, self._owners = np.flatnonzero(fresh), np.empty(len(codes), np.intp)
        self._owners[self._sorting] = np.cumsum(fresh) - 1

    def sums(self, values: Array) -> Array:
        """For each row along the last axis, the sum over the rows that share its code."""
        sums = np.add.reduceat(values.take(self._sorting, axis=-1), self._starts, axis=-1)
        return np.asarray(sums.take(self._owners, axis=-1))
