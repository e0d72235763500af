"""Which of several independent estimates differ, allowing for the number of pairs."""

from typing import NamedTuple

import numpy as np

from slopewise import special
from slopewise.arrays import Array

# Up to so many estimates every pair is tested and listed. Beyond, only so many pairs are listed.
EVERY_PAIR, _LISTED = 30, 20


class Pairs(NamedTuple):
    differing: int
    higher: Array
    lower: Array
    margins: Array
    p_values: Array


def compare_pairs(values: Array, errors: Array, dfs: Array, level: float) -> Pairs:
    """The clearest pairs come first."""
    if len(values) > EVERY_PAIR:
        return _by_overlap(values, errors, dfs, level)
    order = np.argsort(-values, kind="stable")
    higher, lower = (order[side] for side in np.triu_indices(len(values), 1))
    spreads, gaps = np.hypot(errors[higher], errors[lower]), values[higher] - values[lower]
    welch = 1 / sum((errors[side] / spreads) ** 4 / dfs[side] for side in (higher, lower))
    margins = -spreads * special.stdtrit(welch, (1 - level) / 2 / len(gaps))
    chances = 2 * len(gaps) * special.stdtr(welch, -gaps / spreads)
    ranked = np.argsort(chances, kind="stable")
    columns = higher, lower, margins, np.minimum(1, chances)
    return Pairs(int((gaps > margins).sum()), *(column[ranked] for column in columns))


def _by_overlap(values: Array, errors: Array, dfs: Array, level: float) -> Pairs:
    """Intervals that all hold together settle every pair with one sort."""
    margins = -errors * special.stdtrit(dfs, (1 - level) / 2 / len(values))
    floors, ceilings = values - margins, values + margins
    higher, lower = np.argsort(-floors)[:_LISTED], np.argsort(ceilings)[:_LISTED]
    apart = floors[higher] > ceilings[lower]
    higher, lower = higher[apart], lower[apart]
    differing = int(np.searchsorted(np.sort(ceilings), floors).sum())
    unknown = np.full(len(higher), np.nan)
    return Pairs(differing, higher, lower, margins[higher] + margins[lower], unknown)
