"""Searching for residuals whose size depends on a feature, a category or the fitted value."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from slopewise.arrays import Array, row_squares
from slopewise.checks.search.chance import needed_evidence, surprise
from slopewise.checks.search.scene import Scene
from slopewise.model.drivers import Category, Driver
from slopewise.tables.columns import Key

# A change in spread matters from this ratio between the wide and the narrow quarter.
MATTERS = 1.8
# HC3 costs little, so weaker evidence than a warning needs is enough to switch to it.
NOTE_CHANCE, NOTE_RATIO = 0.04, 1.25
FEWEST_ROWS = 20
_ROWS_A_BIN, _MOST_BINS, _FEWEST_IN_A_LEVEL = 25, 12, 5


@dataclass(frozen=True)
class VarianceModel:
    kind: ClassVar[str] = "uneven-spread"
    driver: Driver
    evidence: float
    matters: bool
    knots: Array
    sizes: Array
    """The residual SD at the knots, on the scene's scale."""
    narrow: tuple[float, float]
    wide: tuple[float, float]
    """A place along the driver, and the residual SD around it."""
    at_both_ends: bool = False
    proportional: float = 0.0
    """The power of the feature that the SD follows, where it was fitted as one."""

    def remedied(self, scene: Scene) -> Scene:
        values = scene.along(self.driver)
        return replace(scene, root=scene.root / np.interp(values, self.knots, self.sizes))


def find_variance_model(scene: Scene) -> VarianceModel | None:
    fit, count = scene.fit, len(scene)
    if scene.df < FEWEST_ROWS - 2:
        return None
    room = 1 - fit.leverage - scene.spent
    free = room > 1e-6
    sizes = np.abs(fit.residuals) / np.sqrt(np.maximum(room, 1e-6))
    typical = sizes.sum() / count
    # Capped, so that a few wild rows cannot pass for a trend.
    capped = np.where(free, np.minimum(sizes, 4 * typical), typical)
    centred = capped - capped.sum() / count
    squares = float(centred @ centred)
    if squares < 1e-12 * typical**2:
        return None
    trends = np.concatenate([scene.ranks - 0.5, np.abs(scene.ranks - 0.5)])
    trends -= trends.sum(axis=1, keepdims=True) / count
    gains = np.square(trends @ centred) / (row_squares(trends) + 1e-9)
    evidence = surprise(gains, 1, squares, min(count - 1, scene.df + 1)) if len(gains) else gains
    evidence[len(scene.ranks) :] -= math.log(3)  # A bow tie is the rarer shape.
    by_level = {key: _between_levels(codes, centred, free) for key, codes in scene.codes.items()}
    tried = math.log(max(1.0, len(scene.ranks) * 4 / 3 + len(by_level)))
    best, surest = int(evidence.argmax()) if len(gains) else 0, evidence.max(initial=0)
    key = max(by_level, key=by_level.__getitem__, default="")
    if max(surest, by_level.get(key, 0)) - tried < -math.log(NOTE_CHANCE):
        return None
    sizes = np.where(free, sizes, typical)
    if by_level.get(key, 0) > surest:
        variance = _by_level(scene, key, sizes, by_level[key] - tried)
    else:
        variance = _along(
            scene, best % len(scene.ranks), best >= len(scene.ranks), sizes, surest - tried
        )
    ratio = variance.wide[1] / variance.narrow[1]
    sure = variance.evidence >= needed_evidence(count)
    return replace(variance, matters=sure and ratio >= MATTERS) if ratio >= NOTE_RATIO else None


def _between_levels(codes: Array, centred: Array, free: Array) -> float:
    """Levene's test, over the levels that have enough rows."""
    enough = free & (np.bincount(codes)[codes] >= _FEWEST_IN_A_LEVEL)
    if not enough.any():
        return 0.0
    values = centred[enough] - centred[enough].mean()
    counts, sums = np.bincount(codes[enough]), np.bincount(codes[enough], values)
    gain = float((np.square(sums) / np.maximum(counts, 1)).sum())
    levels = np.count_nonzero(counts)
    squares = values @ values + 1e-100
    return float(surprise(gain, levels - 1, squares, len(values) - 1)) if levels > 1 else 0.0


def _group_sizes(groups: Array, sizes: Array, count: int = 0) -> tuple[Array, Array]:
    """Each group's rows and its residual SD, from mean sizes so that one row weighs little."""
    rows = np.bincount(groups, minlength=count)
    means = np.bincount(groups, sizes, count) / np.maximum(rows, 1)
    return rows, np.maximum(means, 0.02 * sizes.mean()) * math.sqrt(math.pi / 2)


def _calibrated(sizes: Array, values: Array, knots: Array, profile: Array) -> Array:
    return profile * math.sqrt(np.mean(np.square(sizes / np.interp(values, knots, profile))))


def _by_level(scene: Scene, key: Key, sizes: Array, evidence: float) -> VarianceModel:
    codes = scene.codes[key]
    levels = len(scene.model.design.levels[key])
    rows, spread = _group_sizes(codes, sizes, levels)
    # A small level's own SD is mostly luck, so it leans on the common one.
    profile = (rows * spread + 2 * sizes.mean() * math.sqrt(math.pi / 2)) / (rows + 2)
    known = np.flatnonzero(rows >= _FEWEST_IN_A_LEVEL)
    known = known[spread[known].argsort()]
    narrow, wide = known[len(known) // 8], known[-1 - len(known) // 8]
    knots = np.arange(float(levels))
    profile = _calibrated(sizes, codes, knots, profile)
    places = (narrow, spread[narrow]), (wide, spread[wide])
    return VarianceModel(Category(key), evidence, False, knots, profile, *places)


def _along(scene: Scene, row: int, bow_tie: bool, sizes: Array, evidence: float) -> VarianceModel:
    ranks, values = scene.ranks[row], scene.values[row]

    def binned(groups: Array) -> tuple[Array, Array]:
        rows, spread = _group_sizes(groups, sizes)
        return (np.bincount(groups, values) / np.maximum(rows, 1))[rows > 0], spread[rows > 0]

    knots, profile = binned(
        (ranks * min(max(len(scene) // _ROWS_A_BIN, 3), _MOST_BINS)).astype(np.intp)
    )
    if len(knots) > 2:
        # Carry the trend on to the ends of the data, within reason.
        ends = scene.ordered[row, [0, -1]]
        outer, inner = np.array([0, -1]), np.array([len(knots) // 2] * 2)
        slopes = (profile[outer] - profile[inner]) / (knots[outer] - knots[inner])
        carried = profile[outer] + slopes * (ends - knots[outer])
        edge = np.clip(carried, 0.6 * profile[outer], 3 * profile[outer])
        knots = np.concatenate([ends[:1], knots, ends[1:]])
        profile = np.concatenate([edge[:1], profile, edge[1:]])
    position = 2 * np.abs(ranks - 0.5) if bow_tie else ranks
    places, spread = binned(np.minimum(position * 4, 3).astype(np.intp))
    first, last = (float(places[0]), float(spread[0])), (float(places[-1]), float(spread[-1]))
    narrow, wide = (first, last) if first[1] <= last[1] else (last, first)
    if bow_tie:
        # Places are no use here: say only whether the ends or the middle are the wide part.
        narrow, wide = (0.0, narrow[1]), (float(wide is last), wide[1])
    driver, profile = scene.ruler.drivers[row], _calibrated(sizes, values, knots, profile)
    return VarianceModel(driver, evidence, False, knots, profile, narrow, wide, bow_tie)
