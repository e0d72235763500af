"""Searching the residuals for a bend along a feature, or for a missing interaction."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from slopewise import special
from slopewise.arrays import Array, row_squares
from slopewise.checks.rules.dependence import find_autocorrelation
from slopewise.checks.search.chance import needed_evidence, surprise
from slopewise.checks.search.scene import Scene, nested_gains
from slopewise.model.drivers import Base, Category, Driver, Fitted

# A bend matters when its root mean square is this share of the noise around it.
MATTERS = 0.23
_NESTED = np.array([0, 1, 4])  # A square, a cubic, and a cubic spline with three knots.
_MOST_KNOTS, _ROWS_A_KNOT = 24, 10
_MOST_LEVELS = 12
_MANY_ROWS = 500
_WIGGLE_COUNTS, _FOLLOWS_ANY_TREND = 0.46, 6
# An interaction of more columns than a reader can take in must be larger to matter.
_FEW_SLOPES, _MANY_SLOPES_COUNT = 5, 0.38


@dataclass(frozen=True)
class Bend:
    kind: ClassVar[str] = "curve"
    features: tuple[Driver, ...]
    """One driver for a bend; two features for an interaction."""
    evidence: float
    size: float
    """Its root mean square, over the noise that remains."""
    knots: Array
    smooth: int = 0
    """How many of the smooth columns it uses; none means a broken line through the knots."""
    replicated: bool = False
    """The knots are all the values there are, so its test is the pure-error lack-of-fit test."""

    @property
    def matters(self) -> bool:
        return self.size >= MATTERS

    def columns(self, scene: Scene) -> Array:
        if len(self.features) == 2:
            left, right = (_feature_columns(scene, feature) for feature in self.features)
            return np.reshape(left[:, None] * right, (-1, len(scene)))
        values = scene.along(self.features[0])
        if self.smooth:
            smooth: Array = _smooth_columns(values[None], self.knots[None])[0]
            return smooth[: self.smooth]
        return hinges(values, self.knots)

    def remedied(self, scene: Scene) -> Scene:
        return scene.with_columns(self.columns(scene))

    def offsets(self, scene: Scene) -> Array:
        """How far the bent fit lies from the straight one in each row."""
        bent, straight = self.remedied(scene), scene.fit.coefficients @ scene.columns
        return np.asarray(bent.fit.coefficients @ bent.columns - straight)

    def chance_between(self, scene: Scene, groups: Array) -> float:
        """The p-value of its size, from how much that changes when each group is left out."""
        left = self.remedied(scene).fit.residuals
        bend, owners = scene.fit.residuals - left, np.unique(groups, return_inverse=True)[1]
        shares = np.bincount(owners, np.square(bend)) / (bend @ bend)
        moves = np.bincount(owners, bend * left) / (bend @ bend) / np.maximum(1 - shares, 1e-12)
        df = max(1.0, 1 / (shares @ shares) - 1)
        return 2 * float(special.stdtr(df, -1 / (np.hypot.reduce(moves) + 1e-100)))


def _feature_columns(scene: Scene, feature: Driver) -> Array:
    if not isinstance(feature, Category):
        return scene.along(feature)[None]
    levels = len(scene.model.design.levels[feature.key])
    return np.asarray(scene.along(feature) == np.arange(1, levels)[:, None], dtype=np.float64)


def hinges(values: Array, knots: Array) -> Array:
    """For each knot, how far each value lies beyond it."""
    beyond: Array = np.maximum(values[..., None, :], knots[..., None])
    beyond -= knots[..., None]
    return beyond


def _smooth_columns(values: Array, knots: Array) -> Array:
    columns, beyond = np.empty((len(values), 5, values.shape[1])), hinges(values, knots)
    np.square(values, out=columns[:, 0])
    np.multiply(columns[:, 0], values, out=columns[:, 1])
    np.square(beyond, out=columns[:, 2:])
    columns[:, 2:] *= beyond
    return columns


def _size(scene: Scene, gain: float, terms: int) -> float:
    left = max(scene.fit.squares - gain, 1e-30 * scene.fit.squares, 1e-200)
    noise = left / max(scene.df - terms, 1)
    return math.sqrt(max(0.0, gain - terms * noise) / len(scene) / noise)


def find_bend(
    scene: Scene, only: tuple[Driver, ...] | None = None, needed: float = 0
) -> Bend | None:
    """The most convincing bend, if any is convincing."""
    if scene.df < 2:
        return None
    varied = np.flatnonzero(scene.distinct > 2).tolist()
    drivers = [row for row in varied if only in (None, (scene.ruler.drivers[row],))]
    pairs, tried = (
        ([only], 1) if only and len(only) == 2 else ([], 0) if only else _likely_pairs(scene)
    )
    found = [_tested(scene, Bend(pair, 0, 0, np.empty(0)), tried) for pair in pairs]
    if drivers:
        found += _along(scene, drivers)
    found = [bend and _beside_splines(scene, bend) for bend in found]
    best = max(filter(None, found), key=lambda bend: bend.evidence, default=None)
    needed = needed or needed_evidence(len(scene)) + math.log(2 if pairs and drivers else 1)
    if not best or best.evidence < needed:
        return None
    if only is None and best.features == (Fitted(),):
        # A bend in the fitted value names no feature, so one that does is more use, and
        # an interaction is its usual cause (Tukey).
        named = [bend for bend in found if bend and len(bend.features) == 2]
        named += filter(None, _along(scene, drivers[:-1]) if drivers[:-1] else ())
        named = [bend for bend in named if bend.matters and bend.evidence >= best.evidence / 2]
        return max(named, key=lambda bend: (len(bend.features), bend.evidence), default=best)
    return best


def _beside_splines(scene: Scene, bend: Bend) -> Bend:
    """What a spline leaves is a wiggle, which must be larger to matter. In a series it is drift."""
    design, driver = scene.model.design, bend.features[0]
    splines = design.formula.splines
    if isinstance(driver, Base):
        splines = tuple(s for s in splines if s.base == design.bases[driver.place])
    if not splines or len(bend.features) > 1:
        return bend
    runs = scene.autocorrelation or ((found := find_autocorrelation(scene)) and found.matters)
    drift = runs and max(spline.spline for spline in splines) >= _FOLLOWS_ANY_TREND
    return replace(bend, size=0 if drift else bend.size * _WIGGLE_COUNTS)


def _along(scene: Scene, drivers: list[int]) -> list[Bend | None]:
    fit, count = scene.fit, len(scene)
    knots = scene.ordered[drivers][:, [count // 4, count // 2, 3 * count // 4]]
    gains, terms = nested_gains(scene, _smooth_columns(scene.values[drivers], knots))
    gains, terms = gains[:, _NESTED], terms[:, _NESTED]
    # A richer shape needs rows to spare, or it would bend to meet any one of them.
    allowed = (terms > 0) & (terms < scene.df) & (terms <= max(1, scene.df // 4))
    shapes = max(1.0, 0.75 * allowed.sum())
    evidence = np.where(allowed, surprise(gains, terms, fit.squares, scene.df), 0) - math.log(
        shapes
    )
    ranking = np.argsort(-evidence.max(axis=1))[: 3 if count >= _MANY_ROWS else 1].tolist()
    top = ranking[0]
    # The remedy is the shape that predicts best, which may be richer than the surest one.
    left = np.maximum(fit.squares - gains[top], 1e-30 * fit.squares)
    level = int(np.where(allowed[top], count * np.log(left) + 4 * terms[top], np.inf).argmin())
    size = _size(scene, gains[top, level], terms[top, level])
    driver = scene.ruler.drivers[drivers[top]]
    smooth = Bend((driver,), evidence[top].max(), size, knots[top], _NESTED[level] + 1)
    broken = [_tested(scene, _broken_line(scene, drivers[n]), 4 * len(drivers)) for n in ranking]
    closer = broken[0] and broken[0].evidence > evidence[top, level]
    if broken[0] and closer:
        return [replace(broken[0], evidence=max(broken[0].evidence, smooth.evidence)), *broken[1:]]
    return [smooth if allowed[top].any() else None, *broken[1:]]


def _broken_line(scene: Scene, row: int) -> Bend | None:
    driver, ordered, count = scene.ruler.drivers[row], scene.ordered[row], len(scene)
    if scene.distinct[row] <= min(_MOST_KNOTS, count / 2):
        return Bend((driver,), 0, 0, np.unique(ordered)[1:-1], replicated=True)
    knots = min(_MOST_KNOTS, scene.df // _ROWS_A_KNOT)
    if knots < 6:
        return None
    # Closer together towards the ends, where growth and decay bend hardest.
    shares = (1 - np.cos(np.pi * np.arange(1, knots + 1) / (knots + 1))) / 2
    places = np.minimum(np.maximum((shares * count).astype(np.intp), 4), count - 5)
    return Bend((driver,), 0, 0, ordered[places])


def _tested(scene: Scene, bend: Bend | None, tried: int) -> Bend | None:
    if bend is None:
        return None
    gains, counts = nested_gains(scene, bend.columns(scene)[None])
    gain, terms = gains[0, -1], counts[0, -1]
    if not 0 < terms <= scene.df * (2 / 3 if bend.replicated else 1 / 3):
        return None
    evidence = surprise(gain, terms, scene.fit.squares, scene.df) - math.log(tried)
    size = _size(scene, gain, terms)
    if len(bend.features) == 2 and terms > _FEW_SLOPES:
        size *= _MANY_SLOPES_COUNT
    return replace(bend, evidence=float(evidence), size=size)


def _likely_pairs(scene: Scene) -> tuple[list[tuple[Driver, ...]], int]:
    """One product screens every pair of features; the likeliest get an exact test."""
    design = scene.model.design
    categories = [
        Category(key) for key, levels in design.levels.items() if len(levels) <= _MOST_LEVELS
    ]
    features: list[Driver] = [*map(Base, range(len(design.bases))), *categories]
    tried = len(features) * (len(features) - 1) // 2
    if tried <= 1:
        return [tuple(features)] * tried, tried
    blocks = [scene.values[: len(design.bases)], *(_feature_columns(scene, c) for c in categories)]
    owners = [*range(len(design.bases))]
    for place, block in enumerate(blocks[1:], len(design.bases)):
        owners += [place] * len(block)
    columns = np.vstack(blocks)
    columns -= columns.mean(axis=1, keepdims=True)
    columns /= np.sqrt(row_squares(columns))[:, None] + 1e-100
    scores = np.abs((columns * (scene.fit.residuals * scene.root)) @ columns.T)
    scores[np.greater_equal.outer(owners, owners)] = -1
    top = np.argsort(-scores, axis=None)[: 3 if len(scene) >= _MANY_ROWS else 1]
    pairs = {
        (owners[i], owners[j]) for i, j in zip(*np.unravel_index(top, scores.shape), strict=True)
    }
    return [(features[i], features[j]) for i, j in sorted(pairs) if i < j], tried
