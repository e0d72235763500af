"""Intervals for new rows that follow the residuals' own skew, spread and leftover bend.

A new row misses its estimate by bend(fitted) + noise × e. The bend is a penalised linear spline.
The quantiles of e are those of the rows near in fitted value, shrunk towards those of all rows,
and in a small table towards the normal's.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from slopewise import special
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.inference.covariance import t_multiplier
from slopewise.inference.noise import NoiseProfile
from slopewise.inference.normality import is_standard_normal
from slopewise.model.model import Model
from slopewise.model.sample import Sample

# The normal scores at which quantiles are kept. Saved models depend on them.
_SCORES = np.array([-3.1, -2.5, -2, -1.6, -1.2, -0.65, 0, 0.65, 1.2, 1.6, 2, 2.5, 3.1])
# With less, the tests of normality are not calibrated, and the residuals mostly echo the design.
_FEWEST_ROWS, _FEWEST_DF = 20, 15
# From here on a 2.5% tail holds five rows, and needs no help from the normal.
_AMPLE_ROWS = 200
# At 50 rows this leaves a third of the weight to the normal, which did best on real tables.
_TRUST_POWER = 0.3
# More follow no real bend better, and the saved table stays small.
_MOST_KNOTS = 14
# An outer knot is the mean of this share of the rows, and of enough to give none away.
_EDGE_SHARE, _FEWEST_EDGE_ROWS = 0.03, 4
# Knots move this far towards even spacing, which parts those that fall on tied values.
_EVEN_SHARE = 0.15
# The bend is fitted with this share of each tail pulled in, so that outliers do not make one.
_WINSORISED = 0.04
# In ranges of the other rows from the median. A real long tail seldom leaps so far in one row.
_FENCE = 2.5
# The kernel's SD as a share of the knots' span, at 500 rows; it narrows as rows^(-1/5).
_BANDWIDTH = 0.13
# A quantile is a mean over this share of its tail on each side, and over at least two rows.
_WINDOW = 0.2
# Added per unit of normal score, so that an end clears a pile of equal values that it rests on.
_CLEARANCE = 0.01
# Histogram cells are 3% of their distance from zero wide, and even within 0.05 SD of it.
_CELLS_PER_LOG, _EVEN_CELLS_WITHIN = 32, 0.05
# Fitted values that vary by less than this share of the noise differ only by rounding.
_FLAT = 1e-7


class Tails:
    """Tabulated when first read, since only predictions and saved models need the numbers."""

    def __init__(self, tabulate: Callable[[], tuple[Array, Array]]) -> None:
        self._tabulate = tabulate

    @classmethod
    def of(cls, knots: Array, table: Array) -> "Tails":
        return cls(partial(_as_given, knots, table))

    @cached_property
    def _tabulated(self) -> tuple[Array, Array]:
        return self._tabulate()

    @property
    def knots(self) -> Array:
        """Rising fitted values. The table is linear between them and constant beyond."""
        return self._tabulated[0]

    @property
    def table(self) -> Array:
        """For each knot, the bend in working units, then quantiles at `_SCORES` in noise SDs."""
        return self._tabulated[1]

    def ends(
        self, fitted: Array, noise: Array, mean: Array, df: float, level: float
    ) -> tuple[Array, Array]:
        """The interval's ends less the estimate; the textbook's if the quantiles are normal."""
        t = t_multiplier(df, level)
        columns = self.table[:, 0], self._quantile(-t), self._quantile(0), self._quantile(t)
        bend, low, median, high = (np.interp(fitted, self.knots, column) for column in columns)
        centre = bend + noise * median
        below, above = noise * (median - low), noise * (high - median)
        return centre - np.hypot(mean, below), centre + np.hypot(mean, above)

    def _quantile(self, score: float) -> Array:
        """At each knot; linear in the normal score, also beyond the last one kept."""
        right = int(np.clip(_SCORES.searchsorted(score), 1, len(_SCORES) - 1))
        share = (score - _SCORES[right - 1]) / (_SCORES[right] - _SCORES[right - 1])
        quantiles = self.table[:, 1:]
        return np.asarray((1 - share) * quantiles[:, right - 1] + share * quantiles[:, right])


def _as_given(knots: Array, table: Array) -> tuple[Array, Array]:
    return knots, table


def tails_of(model: Model, sample: Sample, profile: NoiseProfile | None) -> Tails | None:
    """None where the textbook's interval will do, or the rows are too few to better it."""
    if model.df < _FEWEST_DF:
        return None
    rows, fitted = sample.measures, sample.measures.fitted
    noise = profile.at(rows.block, fitted) if profile else model.noise
    sds = noise * np.sqrt(rows.room)
    if rows.used.weights is not None:
        sds = sds / np.sqrt(rows.used.weights)
    mass = np.where(sample.standout, sample.rate, 1.0)
    if rows.used.counts is not None:
        mass = mass * rows.used.counts
    free = sds > 0  # Not so for a pinned row.
    return fit_tails(fitted[free], rows.residuals[free], sds[free], mass[free])


def fit_tails(fitted: Array, residuals: Array, sds: Array, mass: Array) -> Tails | None:
    """Each residual has its SD by the textbook model, and counts as `mass` rows."""
    n = float(mass.sum())
    if n < _FEWEST_ROWS:
        return None
    centre, least = mass @ fitted / n, _FLAT * float(sds.min())
    spread = math.sqrt(mass @ np.square(fitted - centre) / n)
    x = np.zeros(len(fitted)) if spread < least else (fitted - centre) / spread
    standardised = residuals / sds
    if is_standard_normal(standardised, x, mass):
        return None
    return Tails(partial(_tabulated, x, centre, max(spread, least), standardised, sds, mass))


def _tabulated(
    x: Array, centre: float, spread: float, standardised: Array, sds: Array, mass: Array
) -> tuple[Array, Array]:
    """`x` is the fitted values less `centre` and over `spread`; all zero if they do not vary."""
    n, knots = float(mass.sum()), _knots(x, mass) if x.any() else np.array([-1.0, 1.0])
    basis = _Basis.of(x, knots)
    bend = _bend(basis, standardised, sds, mass)
    errors = standardised - basis.at(bend) / sds
    quantiles = _local_quantiles(basis, _fenced(errors, mass) if n < _AMPLE_ROWS else errors, mass)
    trust = min(1.0, n / _AMPLE_ROWS) ** _TRUST_POWER
    quantiles = trust * np.sort(quantiles) + (1 - trust + _CLEARANCE) * _SCORES
    return centre + spread * knots, np.column_stack([bend, quantiles])


@dataclass(frozen=True)
class _Basis:
    """Linear B-splines: each row is shared between the knots on its two sides."""

    size: int
    left: Array
    share: Array
    """The right knot's."""

    @classmethod
    def of(cls, x: Array, knots: Array) -> "_Basis":
        place = np.interp(x, knots, np.arange(len(knots)))
        left = np.minimum(place.astype(np.intp), len(knots) - 2)
        return cls(len(knots), left, place - left)

    def at(self, coefficients: Array) -> Array:
        slopes = np.diff(coefficients)
        return np.asarray(coefficients.take(self.left) + slopes.take(self.left) * self.share)

    def sums(self, values: Array, cells: Array | int = 0, width: int = 1) -> Array:
        """Knots × cells."""
        places, length = self.left * width + cells, self.size * width
        right = np.bincount(places, values * self.share, length)
        sums = np.bincount(places, values, length) - right
        sums[width:] += right[:-width]
        return sums.reshape(self.size, width)

    def gram(self, weights: Array) -> Array:
        beside = np.bincount(self.left, weights * self.share * (1 - self.share), self.size - 1)
        off = np.diag(beside, 1) + np.diag(beside, -1)
        return np.asarray(off + np.diag(self.sums(weights)[:, 0] - off.sum(axis=0)))


@dataclass(frozen=True)
class _Histogram:
    """The mass and the sum of the values in each of many narrow cells, in rising order."""

    mass: Array
    sums: Array

    @classmethod
    def of(cls, values: Array, mass: Array) -> "_Histogram":
        cells = _cells(values)
        return cls(np.bincount(cells, mass), np.bincount(cells, mass * values))

    @cached_property
    def _lorenz(self) -> tuple[Array, Array]:
        mass, sums = np.zeros((2, len(self.mass) + 1))
        mass[1:], sums[1:] = self.mass.cumsum(), self.sums.cumsum()
        return mass / mass[-1], sums / mass[-1]

    def mean_between(self, low: Array, high: Array) -> Array:
        """The mean of the quantile function from one probability to another."""
        above, below = np.interp(high, *self._lorenz), np.interp(low, *self._lorenz)
        return np.asarray((above - below) / (high - low))


def _cells(values: Array) -> Array:
    logs = np.copysign(np.log(1 + np.abs(values) / _EVEN_CELLS_WITHIN), values)
    cells = np.rint(_CELLS_PER_LOG * logs).astype(np.intp)
    return np.asarray(cells - cells.min())


def _knots(x: Array, mass: Array) -> Array:
    """Near quantiles of `x`, closer together towards the ends, where bends are sharpest."""
    n = float(mass.sum())
    even = np.linspace(0, 1, min(round(1.3 * math.cbrt(n)), _MOST_KNOTS))
    width = max(_EDGE_SHARE, _FEWEST_EDGE_ROWS / n)
    starts = (1 - width) * (even + np.sin(even * np.pi / 2) ** 2) / 2
    knots = _Histogram.of(x, mass).mean_between(starts, starts + width)
    spaced = knots[0] + even * (knots[-1] - knots[0])
    return np.asarray(knots + _EVEN_SHARE * (spaced - knots))


def _bend(basis: _Basis, standardised: Array, sds: Array, mass: Array) -> Array:
    """At each knot: a robust P-spline of the residuals, shrunk as by James and Stein."""
    n, weights = mass.sum(), mass / sds**2
    gram = basis.gram(weights)
    # The penalty is on steps in units of the local noise. One average row fills an empty knot.
    precision = (gram.sum(axis=0) + weights.sum() / n) / (basis.sums(mass)[:, 0] + 1)
    steps = np.diff(np.diag(np.sqrt(precision)), axis=0)
    inverse = np.linalg.inv(gram + basis.size * steps.T @ steps)
    df = np.trace(inverse @ gram) - 1
    curve, pulls = np.zeros(len(sds)), mass / sds
    # The first pass also pulls in the ends of a strong bend; the second restores them.
    for _ in range(2):
        values = curve + _winsorised(standardised - curve, mass)
        values -= mass @ values / n
        scores = basis.sums(pulls * values)[:, 0]
        bend = inverse @ scores
        curve = basis.at(bend) / sds
    explained, by_chance = bend @ scores, df * (mass @ np.square(values - curve)) / (n - df - 1)
    return np.asarray(bend * (1 - by_chance / explained if explained > abs(by_chance) else 0))


def _winsorised(values: Array, mass: Array) -> Array:
    at, half = np.array([_WINSORISED, 1 - _WINSORISED]), _WINSORISED / 2
    low, high = _Histogram.of(values, mass).mean_between(at - half, at + half)
    return np.asarray(values.clip(low, high))


def _fenced(values: Array, mass: Array) -> Array:
    """With a lone outlier pulled in, since in a small table it would be half of its tail."""
    row = 1 / mass.sum()
    at = np.array([2 * row, 0.5, 1 - 2 * row])
    low, median, high = _Histogram.of(values, mass).mean_between(at - row, at + row)
    reach = _FENCE * (high - low)
    return np.asarray(values.clip(median - reach, median + reach))


def _local_quantiles(basis: _Basis, values: Array, mass: Array) -> Array:
    """Knots × scores: all rows' quantiles, moved as far as the rows near each knot bear out."""
    n, cells, places = float(mass.sum()), _cells(values), np.arange(basis.size)
    masses, sums = (basis.sums(each, cells, cells.max() + 1) for each in (mass, mass * values))
    pooled, at_knots = _Histogram(masses.sum(axis=0), sums.sum(axis=0)), masses.sum(axis=1)
    bandwidth = _BANDWIDTH * basis.size * (n / 500) ** -0.2
    kernel = np.exp(-0.5 * np.square((places[:, None] - places) / max(bandwidth, 0.5)))
    near = np.maximum((kernel @ at_knots) ** 2 / (kernel**2 @ at_knots), 2)[:, None]  # Kish's n.
    scores = _within_reach(near)
    lows, highs = _windows(scores, near)
    histograms = map(_Histogram, kernel @ masses, kernel @ sums)
    local = np.array(list(map(_Histogram.mean_between, histograms, lows, highs)))
    shift = local - pooled.mean_between(*_windows(scores, n))
    in_tail = near * special.ndtr(-np.abs(scores))
    # The pooled quantile weighs as much as one row in the tail.
    return np.asarray(_extrapolated(pooled, n) + shift * in_tail / (in_tail + 1))


def _extrapolated(histogram: _Histogram, n: float) -> Array:
    """The quantiles at `_SCORES`. Past the last rows, the Q-Q plot's outer half goes on."""
    scores = _within_reach(n)
    outer, inner = histogram.mean_between(*_windows(np.array([scores, scores / 2]), n))
    beyond = np.maximum(np.abs(_SCORES) / scores[-1], 1) - 1
    return np.asarray(outer + 2 * (outer - inner) * beyond)


def _within_reach(n: Array | float) -> Array:
    """`_SCORES`, held to where the outermost two of n rows lie."""
    reach = -special.ndtri(1.5 / (n + 1))
    return np.asarray(np.clip(_SCORES, -reach, reach))


def _windows(scores: Array, n: Array | float) -> tuple[Array, Array]:
    """The probabilities to average between. A new row falls below rank k with chance k/(n+1)."""
    tail = (special.ndtr(-np.abs(scores)) * (n + 1) - 0.5) / n
    at, half = np.where(scores > 0, 1 - tail, tail), np.maximum(_WINDOW * tail, 1 / n)
    return at - half, at + half
