"""The studentized range, by a quadrature that takes thousands of values at once.

SciPy integrates afresh for each value, which takes minutes for the pairs of 100 levels.
"""

import math
from functools import lru_cache

import numpy as np

from slopewise import special
from slopewise.arrays import Array

_RANGES = np.linspace(0, 24, 3001)
_HALVINGS = 36


@lru_cache(maxsize=8)
def _log_tails(count: int) -> Array:
    """The chance that so many standard normal values span more than each of `_RANGES`."""
    step = 0.125
    top = _RANGES[1:, None] / 2 + np.arange(-8, 8, step)
    below = special.ndtr(top)
    outside = np.minimum(special.ndtr(top - _RANGES[1:, None]) / below, 1 - 1e-16)
    density = count * np.exp(-top * top / 2) / math.sqrt(2 * math.pi) * below ** (count - 1)
    tails = step * (density * -np.expm1((count - 1) * np.log1p(-outside))).sum(axis=1)
    return np.log([1, *tails])


@lru_cache(maxsize=8)
def _scales(df: float) -> tuple[Array, Array]:
    """Values of an estimated SD over the true one, and the chance of each."""
    reach = 6 / math.sqrt(df)
    logs = np.linspace(-reach - 30 / df, min(reach, 3), 801)
    weights = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    return np.exp(logs), weights / weights.sum()


def range_tail(value: float, count: int, df: float) -> float:
    scales, weights = _scales(df)
    logs = np.interp(value * scales, _RANGES, _log_tails(count), right=-np.inf)
    return min(1.0, float(np.exp(logs) @ weights))


@lru_cache(maxsize=256)
def range_quantile(level: float, count: int, df: float) -> float:
    # It lies between that of one pair and Bonferroni's bound for them all.
    tails = (1 - level) / np.array([2, count * (count - 1)])
    low, high = -math.sqrt(2) * special.stdtrit(df, tails)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if range_tail(middle, count, df) > 1 - level else (low, middle)
    return float(high)
