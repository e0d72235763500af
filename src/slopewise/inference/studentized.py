"""The studentized range, by a quadrature that takes thousands of values at once.

SciPy integrates afresh for each value, which takes minutes for the pairs of 100 levels.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from slopewise import special
from slopewise.arrays import Array

_STEPS, _STEP = 3000, 0.008
_RANGES = _STEP * np.arange(_STEPS + 1)
# The range's midpoint runs this many half steps each way, and is taken at every so many.
_REACH, _STRIDE = 2016, 32
_MOST_TRIES, _SETTLED = 60, 1e-10


@lru_cache(maxsize=8)
def _log_tails(count: int) -> Array:
    """The chance that so many standard normal values span more than each of `_RANGES`."""
    # Both ends of every range lie on one lattice, where the normal is worked out once.
    lattice = np.arange(-_STEPS - _REACH, _STEPS + _REACH + 1) * (_STEP / 2)
    below = special.ndtr(lattice)
    density = count * np.exp(-lattice * lattice / 2) / math.sqrt(2 * math.pi) * below ** (count - 1)
    runs, densities = sliding_window_view([below, density], 2 * _REACH + 1, 1)[..., ::_STRIDE]
    tops, bottoms = slice(_STEPS + 1, None), slice(_STEPS - 1, None, -1)
    outside = np.minimum(runs[bottoms] / runs[tops], 1 - 1e-16)
    tails = (densities[tops] * -np.expm1((count - 1) * np.log1p(-outside))).sum(axis=1)
    return np.asarray(np.log(np.append(1, tails * (_STRIDE * _STEP / 2))))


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
    low, high = (-math.sqrt(2) * special.stdtrit(df, tails)).tolist()
    value, last, before = float(high), math.nan, math.nan
    for _ in range(_MOST_TRIES):
        excess = math.log(range_tail(value, count, df) / (1 - level) + 1e-300)
        low, high = (value, high) if excess > 0 else (low, value)
        if abs(excess) < _SETTLED or high - low < _SETTLED * high:
            break
        # The secant's step, or a halving where that would leave the bounds.
        guess = value - excess * (value - last) / (excess - before or math.nan)
        value, last, before = guess if low < guess < high else (low + high) / 2, value, excess
    return value
