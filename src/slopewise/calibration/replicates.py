"""Whether an unknown's replicates agree as well as the standards or error bars promise."""

import math
from collections.abc import Sequence

import numpy as np

from slopewise import special
from slopewise.arrays import Array, defined

_FALSE_ALARMS = 0.01


def variation(readings: Sequence[float]) -> float | None:
    """The CV: the SD over the mean."""
    if len(readings) < 2 or not (mean := abs(float(np.mean(readings)))):
        return None
    return defined(float(np.std(readings, ddof=1)) / mean)


def spread(values: Array) -> float:
    return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan


def expected(bars: Array, noise: float) -> float:
    """The typical SD of a sample's readings. One with no error bar has the curve's `noise`."""
    return float(np.sqrt(np.mean(np.where(np.isnan(bars), noise, bars) ** 2)))


def disagree(spreads: Array, counts: Array, noise: Array, df: Array) -> Array:
    """An F test of each sample's variance against the one expected of it."""
    return np.asarray(spreads**2 > noise**2 * special.fdtri(counts - 1, df, 1 - _FALSE_ALARMS))


def own_multipliers(own: Array, counts: Array, curve: Array, df: float, level: float) -> Array:
    """Welch's t, for an error made of the replicates' own and the curve's."""
    freedom = (own**2 + curve**2) ** 2 / (own**4 / (counts - 1) + curve**4 / df)
    return np.asarray(special.stdtrit(freedom, (1 + level) / 2))
