"""Searching for rows that do not belong with the rest, even where they hide each other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from slopewise import special
from slopewise.arrays import Array, mean_and_sd, middle, quantiles, row_squares
from slopewise.caching import cached_property
from slopewise.checks.search.chance import is_few, log_choices, needed_evidence, surprise
from slopewise.checks.search.competition import Competition
from slopewise.checks.search.least_squares import RIDGE, Trial
from slopewise.checks.search.scene import Cause, Scene

# Rows matter when they inflate the residual SD by this factor or move the fit by this share of
# it, and stand clear of the rest. A tail that merely thins out has to do more.
INFLATES, MOVES, STANDS_CLEAR, TAIL_INFLATES = 1.15, 0.3, 1.4, 2.0
# The gap, in mean excesses of the other rows' tail, that makes rows no part of that tail.
ISOLATED, _NORMAL_EXCESS, _LEANS = 6.8, 0.45, 4
_SHOW_A_POWER_LAW, _LOG_GAPS = 100, 1.8
# More than a few scattered rows must be gross errors, up to this share of the table.
_GROSS, _MOST_SCATTERED = 18.0, 0.2
_KEPT_SHARE, _STEPS = 0.6, 3
_MOST_OUTLIERS, _MOST_APART = 0.4, 0.33
_FAR, _OFF, _FEWEST_IN_A_CLUMP = 3.0, 2.0, 3
_FEW_COLUMNS, _KNOWN_DF = 24, 10


@dataclass(frozen=True)
class Crowd:
    """How the scene's rows stand for the table's."""

    scene: Scene
    rows: float
    standout: Array
    """For each row of the scene, whether it was picked for being extreme."""
    grain: float
    """The SD that rounding of the target alone would give the residuals."""

    @cached_property
    def weights(self) -> Array:
        picked = int(np.count_nonzero(self.standout))
        each = max(1.0, (self.rows - picked) / max(1, len(self.scene) - picked))
        return np.where(self.standout, 1.0, each)

    @cached_property
    def fit(self) -> Trial:
        return Trial(*self.scene.whitened, self.weights)


@dataclass(frozen=True)
class Outliers:
    kind: ClassVar[str] = "outlier"
    numbers: Array
    evidence: float
    sureness: float
    """The evidence that these are the very rows, whatever their weight."""
    matters: bool
    clear: bool
    """Whether a gap parts them from the others."""
    apart: bool
    """Whether they are also a group apart in some feature."""
    isolated: bool
    """Whether that gap is more than the others' own tail would leave. If not, they are its end."""
    offsets: Array
    """Each one's distance from the fit of the others, on the scene's scale."""
    scores: Array
    """The same in SDs of the others."""
    remedies: tuple[Cause, ...]
    coefficients: Array
    """The fit of the others, under those remedies."""
    cut: float
    """A weighted distance that parts them from the others."""
    clump: int | None
    """The driver along which they lie far out and close together."""
    levelling: tuple[Array, Array] | None = None
    """Sorted row numbers, and how the model's columns and target move in each once the absorbed
    levels are set without the outliers. It is kept for views of the sample that lack them."""

    def remedied(self, scene: Scene) -> Scene:
        scene = scene.at(np.flatnonzero(~np.isin(scene.numbers, self.numbers)))
        if not self.levelling:
            return scene
        numbers, moves = self.levelling
        places = numbers.searchsorted(scene.numbers).clip(max=len(numbers) - 1)
        moves, columns = moves[:, places] * (numbers[places] == scene.numbers), scene.columns.copy()
        columns[: len(moves) - 1] += moves[:-1]
        return replace(scene, columns=columns, target=scene.target + moves[-1])


def find_outliers(search: Competition, others: Sequence[Cause]) -> Outliers | None:
    scene, case = search.scene(others, "whole"), search.case
    standout = case.sample.standout[scene.places]
    crowd = Crowd(scene, case.model.totals.observations, standout, case.grain)
    if scene.df < 3:
        return None
    found: dict[bytes, Outliers | None] = {}

    def test(candidate: Array, apart: bool) -> bool:
        chosen = scene.with_partners(candidate)
        if (key := chosen.tobytes()) not in found:
            found[key] = _tested(scene, crowd, chosen, apart)
        return found[key] is not None

    for group in _groups_apart(scene):
        scores = _scores(scene, scene.fit.without(group), ~group, crowd)
        off = group & (scores >= _OFF)
        if off.sum() > 0.9 * group.sum() and test(off, apart=True):
            test(off | (scores > max(_FAR, -special.ndtri(0.05 / len(scene)))), apart=True)
    for candidate in _far_rows(scene, crowd):
        test(candidate, apart=False)
    # Between sets that are nearly as sure, one that stands clear leaves ordinary rows out.
    sets = [outliers for outliers in found.values() if outliers]
    return max(
        sets,
        key=lambda s: (s.matters, s.isolated, s.sureness * (1.05 if s.clear else 1)),
        default=None,
    )


def _far_rows(scene: Scene, crowd: Crowd) -> Iterator[Array]:
    count = len(scene)
    far = max(_FAR, -float(special.ndtri(0.02 / max(count, crowd.rows))))
    if (worst := worst_row(scene, far)) is not None:
        yield worst
    if scene.df < 7:
        return
    scores = _robust_scores(scene, crowd)
    ordered = -np.sort(-scores)[: int(_MOST_OUTLIERS * count) + 1]
    beyond = int(np.count_nonzero(ordered[:-1] > _FAR))
    if ordered[0] <= far:
        return
    gaps = ordered[:beyond] / np.maximum(ordered[1 : beyond + 1], 1)
    sizes = [*(np.argsort(-gaps)[:2] + 1), np.count_nonzero(ordered[:-1] > far + 0.5)]
    for size in filter(None, sizes):
        yield scores >= ordered[size - 1]


def worst_row(scene: Scene, far: float = _FAR) -> Array | None:
    """The row with the largest studentized residual, if that is beyond `far`."""
    fit = scene.fit
    own = np.square(fit.residuals) / np.maximum(1 - fit.leverage - scene.spent, 1e-9)
    worst = int(own.argmax())
    beyond = own[worst] * (scene.df - 1) > far**2 * (fit.squares - own[worst])
    return np.arange(len(scene)) == worst if beyond else None


def _groups_apart(scene: Scene) -> Iterator[Array]:
    """Rows beyond a wide gap at one end of a feature."""
    count, bases = len(scene), len(scene.model.design.bases)
    if count < 12 or not bases:
        return
    steps = scene.ordered[:bases, 1:] - scene.ordered[:bases, :-1]
    most = int(_MOST_APART * count)
    steps[:, most : count - 1 - most] = steps[:, 0] = steps[:, -1] = 0
    widest = steps.max(axis=1) * _is_continuous(scene)
    for driver in np.argsort(-widest)[:3].tolist():
        if widest[driver] < 0.3:
            return
        at = int(steps[driver].argmax())
        chosen = scene.values[driver] > scene.ordered[driver, at]
        chosen = chosen if at >= most else ~chosen
        if widest[driver] > mean_and_sd(scene.values[driver][~chosen])[1]:
            yield chosen


def _robust_scores(scene: Scene, crowd: Crowd) -> Array:
    """Each row's distance, in SDs, from a fit that up to 40% of the rows cannot bend."""
    fit, (terms, count) = scene.fit, scene.fit.basis.shape
    keep = max(int(_KEPT_SHARE * count), (count + terms + 1) // 2)
    starts = [np.abs(fit.residuals - middle(fit.residuals)), _remoteness(scene), fit.leverage]
    distances, trimmed = _trimmed_fit(fit, starts[: 3 if terms <= _FEW_COLUMNS else 2], keep)
    # A trimmed fit hugs its own rows, the more so the fewer there are for each term.
    hugging = 1 + 3 * terms / fit.df
    scale = trimmed / special.ndtri(0.5 + keep / count / 2.001) * hugging
    inside = distances <= 3 * max(scale, crowd.grain)
    return _scores(scene, fit if inside.all() else fit.without(~inside), inside, crowd)


def _remoteness(scene: Scene) -> Array:
    count = len(scene)
    low, median, high = (scene.ordered[:, n] for n in (count // 4, count // 2, 3 * count // 4))
    # The nearer quartile, since a large cluster can hold the other.
    quartiles = np.minimum(median - low, high - median)
    quartiles[quartiles <= 0] = np.inf
    scaled = np.abs(scene.values - median[:, None]) / quartiles[:, None]
    return np.asarray(scaled.max(axis=0, initial=0))


def _trimmed_fit(fit: Trial, starts: list[Array], keep: int) -> tuple[Array, float]:
    """Least trimmed squares from each start: the best one's misses, and its largest kept."""
    distances, bordered = np.array(starts), np.concatenate([fit.basis, fit.residuals[None]])
    ordered, ridge = np.partition(distances, keep - 1), RIDGE * np.eye(len(fit.basis))
    for _ in range(_STEPS):
        products = _products_of(bordered, distances <= ordered[:, keep - 1 : keep])
        moves = np.linalg.solve(products[..., :-1] + ridge, products[..., -1:])[..., 0]
        distances = np.abs(fit.residuals - moves.dot(fit.basis))
        ordered = np.partition(distances, keep - 1)
    best = row_squares(ordered[:, :keep]).argmin()
    return distances[best], float(ordered[best, keep - 1])


def _products_of(bordered: Array, kept: Array) -> Array:
    """For each set of rows, the columns' cross-products with each other and with the border."""
    if len(bordered) > _FEW_COLUMNS:
        parts = (bordered.compress(rows, axis=1) for rows in kept)
        return np.array([part.dot(part.T)[:-1] for part in parts])
    masked = (bordered[:-1] * kept[:, None].astype(np.float64)).reshape(-1, kept.shape[1])
    return np.asarray(masked.dot(bordered.T).reshape(len(kept), -1, len(bordered)))


def _scores(
    scene: Scene, fit: Trial, inside: Array, crowd: Crowd, levelled: Array | float = 0.0
) -> Array:
    """`levelled` marks the rows that had no part in setting their absorbed level."""
    room = np.maximum(1 + np.where(inside, -fit.leverage, fit.leverage), 1e-6)
    df = fit.df
    if len(scene.absorbed):
        room *= np.maximum(1 - scene.spent, 1e-6) ** (1 - 2 * levelled)
        df -= round(scene.spent[inside].sum())
    noise = math.sqrt(fit.squares / max(df, 1))
    return np.asarray(np.abs(fit.residuals) / np.sqrt(room) / max(noise, crowd.grain, 1e-13))


def _tested(scene: Scene, crowd: Crowd, chosen: Array, apart: bool) -> Outliers | None:
    whole, count, size = scene.fit, len(scene), int(np.count_nonzero(chosen))
    (columns, target), others = scene.whitened, scene.levelled_without(chosen)
    rest = others.fit.without(chosen)
    lost, spare = whole.df - rest.df, rest.df - round(scene.spent[~chosen].sum())
    if spare < 2 or lost < size:
        return None  # Too few rows remain, or these were all that the fit knew of some term.
    near = 0.75 * _OFF if apart else _FAR
    gain = whole.squares - max(rest.squares, spare * crowd.grain**2)
    # Where the others fit to within rounding, their scatter is known and need not be estimated.
    df = max(spare, _KNOWN_DF) if rest.noise < crowd.grain / 2 else spare
    left = df * (whole.squares - gain) / spare
    evidence = float(surprise(max(gain, 0), size, max(gain, 0) + left, df + size))
    standouts = int(np.count_nonzero(crowd.standout & chosen))
    clump = _clump_along(scene, chosen, rest.residuals[chosen])
    apart = apart or (clump is not None and size > 2 * _FEWEST_IN_A_CLUMP)
    # A group apart is one of few; any row that joins it has passed a test of its own.
    searched = (
        math.log(count * len(scene.values)) if apart else log_choices(count, size - standouts)
    )
    searched += log_choices(max(crowd.rows, count), standouts)
    evidence -= searched
    if evidence - math.log(min(size, 4)) < needed_evidence(count):
        return None
    scores = _scores(scene, rest, ~chosen, crowd, chosen & (others.target != scene.target))
    nearest = float(scores[chosen].min())
    if nearest < near:
        return None
    # As a pass over the table will see them, with the levels that the model has.
    distances = np.abs(rest.residuals if others is scene else target - rest.coefficients @ columns)
    least = distances[chosen].min()
    clear = apart or nearest >= STANDS_CLEAR * scores[~chosen].max()
    weights, fits = crowd.weights, (whole, rest)
    if weights.max() > 1:
        everyone = crowd if others is scene else replace(crowd, scene=others)
        fits = crowd.fit, everyone.fit.without(chosen)
    inflation, moved = _effect(*fits, weights * ~chosen)
    matters = inflation >= INFLATES or moved >= MOVES if clear else inflation >= TAIL_INFLATES
    # Rows picked for being extreme compete with only the weight that they have in the table.
    strength = min(evidence, count * math.log(max(inflation, 1))) if standouts else evidence
    return Outliers(
        scene.numbers[chosen],
        strength,
        evidence,
        matters,
        clear,
        apart or clump is not None,
        clear and _are_isolated(scores, chosen, weights, apart, clump is not None),
        (rest.residuals / scene.root)[chosen],
        scores[chosen],
        scene.remedies,
        rest.coefficients,
        max(0.9 * least, (least + distances[~chosen].max()) / 2),
        clump,
        None if others is scene else _levelling(scene, others),
    )


def _are_isolated(scores: Array, chosen: Array, weights: Array, apart: bool, clump: bool) -> bool:
    """In an exponential tail, a gap with k rows beyond it is about 1/k of the mean excess."""
    size, rows = float(weights[chosen].sum()), float(weights.sum())
    # A sample gives their number only to within its own error.
    few = is_few(size * (1 - 3 / math.sqrt(chosen.sum()) * (rows > len(scores) + 1)), rows)
    if apart and (clump or few):
        return True
    others = -np.sort(-scores[~chosen])
    tail = others[: max(3, round(math.sqrt(len(others)))) + 1]
    # A few rows say little of their tail, so it leans on that of a bell curve.
    excess = float((tail - tail[-1]).sum() + _LEANS * _NORMAL_EXCESS) / (len(tail) - 1 + _LEANS)
    excess = max(excess, _NORMAL_EXCESS)
    gap = float(scores[chosen].min() - others[0]) / excess
    if len(others) >= _SHOW_A_POWER_LAW and tail[-1] > 0:
        # Incomes and the like thin out more slowly still: the same test on logs (Hill's).
        steps = np.log([scores[chosen].min(), *tail]) - math.log(tail[-1])
        gap = min(gap, _LOG_GAPS * (steps[0] - steps[1]) / (steps[1:-1].mean() + 1e-9))
    if few:
        return gap * min(math.sqrt(size), 2) >= ISOLATED
    return size <= _MOST_SCATTERED * rows and gap >= _GROSS


def _levelling(scene: Scene, levelled: Scene) -> tuple[Array, Array]:
    columns = (levelled.columns - scene.columns)[: scene.ruler.rank]
    rising = scene.numbers.argsort()
    return scene.numbers[rising], np.vstack([columns, levelled.target - scene.target])[:, rising]


def _effect(whole: Trial, rest: Trial, kept: Array) -> tuple[float, float]:
    """How much the rows inflate the residual SD, and how many SDs they move the fit."""
    moved = math.sqrt(np.square(whole.residuals - rest.residuals) @ kept / kept.sum())
    noise = max(rest.noise, 1e-13)
    return whole.noise / noise, moved / noise


def _clump_along(scene: Scene, chosen: Array, offsets: Array) -> int | None:
    """The feature in which these rows lie far out together, all off the fit by about as much."""
    bases = len(scene.model.design.bases)
    if len(offsets) < _FEWEST_IN_A_CLUMP or not bases:
        return None
    least, most = quantiles(offsets * np.sign(offsets.sum()), [0.15, 0.85])
    if not least > 0.55 * most:
        return None
    low, high = quantiles(scene.values[:bases].compress(chosen, axis=1), [0.15, 0.85])
    centre, spread = mean_and_sd(scene.values[:bases].compress(~chosen, axis=1))
    clumped = (high - low < 1.5 * spread) & (np.maximum(low - centre, centre - high) > 2.1 * spread)
    # A few rows at the end of a curve also look like that, so a few must be closer together.
    clumped &= (high - low < spread / 2) | (len(offsets) >= 2 * _FEWEST_IN_A_CLUMP)
    found = np.flatnonzero(clumped & _is_continuous(scene))
    return next(iter(found.tolist()), None)


def _is_continuous(scene: Scene) -> Array:
    """In a designed experiment the replicates of the top dose are no separate group."""
    bases = len(scene.model.design.bases)
    return np.asarray(scene.distinct[:bases] > max(8, min(30, len(scene) // 10)))
