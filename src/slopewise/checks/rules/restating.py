"""Whether an unused column only says again what the fit already has."""

import numpy as np

from slopewise.arrays import Array
from slopewise.checks.case import Case
from slopewise.checks.search.least_squares import Trial
from slopewise.checks.search.ranking import centred_ranks
from slopewise.checks.search.scene import Scene
from slopewise.tables.columns import Column

# A column restates another when their ranks agree this closely, or the model explains this much.
SAME_RANKS, EXPLAINED = 0.995, 0.995
MOST_LEVELS = 30
_FEWEST_NUMBERED, _YEARS = 12, (1500, 2200)


def _is_numbering(values: Array, rows: Array) -> bool:
    """Whether the values number the rows, in any order, or the file's runs of rows."""
    distinct = np.unique(values)
    low, high = distinct[0], distinct[-1]
    if (distinct % 1).any() or _YEARS[0] <= low <= high <= _YEARS[1]:
        return False
    if high - low > 1.5 * rows.max():
        return False
    if len(distinct) == len(np.unique(rows)):
        return bool(low <= rows.min() or high >= 100)
    rising = (np.diff(values[rows.argsort()]) >= 0).all()
    counting = len(distinct) >= _FEWEST_NUMBERED and np.median(np.diff(distinct)) == 1
    return bool(rising and counting and (low <= 1 or low >= 100))


def restates(case: Case, scene: Scene, column: Column, values: Array, wider: Trial) -> bool:
    """Whether the column is the target, a feature or the row number in another form."""
    target = case.sample.measures.block.target[scene.places]
    if column.kind == "category":
        return _is_binned(target, values)
    if wider.squares < 1e-4 * scene.fit.squares:
        return True
    distinct = np.unique(values)
    if _is_numbering(values, scene.numbers) or (
        len(distinct) <= MOST_LEVELS and _is_binned(target, distinct.searchsorted(values))
    ):
        return True
    features = scene.ranks[: len(case.model.design.bases)]
    ranks = np.array([centred_ranks(values), centred_ranks(target), *features])
    ranks -= ranks.mean(axis=1, keepdims=True)
    sizes = np.hypot.reduce(ranks, axis=1) + 1e-100
    if (np.abs(ranks[1:] @ ranks[0]) >= SAME_RANKS * sizes[1:] * sizes[0]).any():
        return True
    centred = scene.whiten(values - values.mean())
    left = Trial(scene.whitened[0], centred).squares
    return left < (1 - EXPLAINED) * float(centred @ centred)


def _is_binned(target: Array, codes: Array) -> bool:
    """Levels that are ranges of the target, with no real gap between them, were cut from it."""
    rising = np.lexsort((codes, target))
    changes = np.flatnonzero(np.diff(codes[rising]))
    if len(changes) >= len(np.unique(codes)):
        return False
    steps = np.diff(target[rising])
    within = np.delete(steps, changes)
    return bool(len(within) and steps[changes].min() <= np.quantile(within, 0.99))
