"""How unlikely an improvement in fit is by luck alone."""

import math
from typing import Any

import numpy as np

from slopewise import special

# Each search may raise a false warning on about this share of sound tables. Very small tables
# run fewer searches, so each gets more of the allowance.
FALSE_ALARMS, FALSE_ALARMS_WHEN_SMALL, SMALL_ROWS = 0.003, 0.007, 20
_FEW_ROWS, _FEW_SHARE = 3, 0.05


def needed_evidence(rows: int) -> float:
    return -math.log(FALSE_ALARMS_WHEN_SMALL if rows < SMALL_ROWS else FALSE_ALARMS)


def surprise(gain: Any, terms: Any, squares: float, df: float) -> Any:
    """−log p of the F test that `terms` more columns take `gain` from `squares` on `df`."""
    most, least = (max, min) if isinstance(gain, float) else (np.maximum, np.minimum)
    left = most(least(1 - gain / squares, 1.0), 1e-30)
    spare, terms = most(df - terms, 1e-9) / 2, most(terms, 1e-9) / 2
    chance = special.betainc(spare, terms, left)
    if (chance if most is max else chance.min(initial=1)) > 1e-290:
        return -np.log(chance)
    # Past the range of a float, the leading term of the tail stands in for it.
    tail = spare * np.log(left) + (terms - 1) * np.log1p(1e-16 - left)
    tail -= np.log(spare) + special.betaln(spare, terms)
    return np.where(chance > 1e-290, -np.log(np.maximum(chance, 1e-290)), -tail)


def log_choices(total: float, chosen: float) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def is_few(rows: float, among: float) -> bool:
    """More rows than this are a part of the data, and no slips."""
    return rows <= max(_FEW_ROWS, _FEW_SHARE * among)
