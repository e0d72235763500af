"""The coefficients' covariance, and the errors, intervals and p-values that follow from it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from slopewise import special
from slopewise.arrays import Array, lengths_of
from slopewise.caching import cached_property
from slopewise.model.model import Model

LEVEL = 0.95
KNOWN = "sigma"
# With so many degrees of freedom t is z and F is χ². Neither JSON nor SciPy's F takes infinity.
CERTAIN = 1e12


@lru_cache(maxsize=256)
def t_multiplier(df: float, level: float) -> float:
    return float(special.stdtrit(df, (1 + level) / 2)) if df > 0 else math.nan


@dataclass(frozen=True)
class Cluster:
    column: str
    groups: int


@dataclass(frozen=True)
class Freedom:
    """Degrees of freedom that differ between coefficients, as Satterthwaite's do."""

    directions: Array
    """Each coefficient's loadings as first fitted, with length 1."""
    dfs: Array

    @cached_property
    def _expansion(self) -> Array:
        return np.linalg.pinv(self.directions, rcond=1e-14)

    def of(self, loadings: Array) -> Array:
        """Exact for those coefficients; any other quantity gets a mixture of its parts'."""
        shares = np.square(np.nan_to_num(directions(loadings)[1]) @ self._expansion) + 1e-300
        return np.asarray(shares.sum(axis=1) / (shares @ (1 / self.dfs)))


@dataclass(frozen=True)
class Covariance:
    """Of the orthonormal columns' coefficients, which no change of units alters.

    A method's `loadings` has a row for each quantity wanted, as `Model.loadings` has.
    """

    method: str
    df: float
    matrix: Array | None = None
    """None for the residual variance times the identity."""
    pinned: Array | None = None
    """The cross-products of any rows whose variance the method could not estimate."""
    cluster: Cluster | None = None
    freedom: Freedom | None = None
    """Where there is one, `df` is that of a typical coefficient."""
    level: float = LEVEL
    known_noise: float | None = None
    """With error bars, the working residual SD that they promise."""

    @classmethod
    def classical(cls, model: Model, level: float = LEVEL) -> "Covariance":
        return cls("classical", model.df, level=level)

    @classmethod
    def known(cls, model: Model, level: float) -> "Covariance":
        """For a model as fitted, with weights of 1 / sigma². Nothing is estimated, so t is z."""
        noise = float(model.design.target.working_size(1.0))
        return cls(KNOWN, CERTAIN, noise**2 * np.eye(model.rank), level=level, known_noise=noise)

    @property
    def is_known(self) -> bool:
        return self.method == KNOWN

    def noise(self, model: Model) -> tuple[float, float]:
        """The working SD of a row of weight 1, and its degrees of freedom."""
        if self.is_known and self.known_noise:
            return self.known_noise, self.df
        return model.noise, model.df

    def errors(self, model: Model, loadings: Array) -> Array:
        if self.matrix is None:
            return np.asarray(lengths_of(loadings) * model.noise)
        sizes, unit = directions(loadings)
        spreads = np.sqrt(np.maximum(0, _quadratic(self.matrix, unit)))
        # Groups that agree exactly on a slope leave only rounding.
        return np.asarray(sizes * np.where(spreads < 1e-12 * model.noise, 0, spreads))

    def margins(self, model: Model, loadings: Array) -> Array:
        return np.asarray(self.errors(model, loadings) * self.multipliers(loadings))

    def dfs(self, loadings: Array) -> Any:
        return self.freedom.of(loadings) if self.freedom else self.df

    def multipliers(self, loadings: Array | None = None) -> Any:
        """How many standard errors an interval reaches to each side."""
        if self.freedom is None or loadings is None:
            return t_multiplier(self.df, self.level)
        return special.stdtrit(self.freedom.of(loadings), (1 + self.level) / 2)

    @property
    def percent(self) -> str:
        return f"{100 * self.level:.10g}%"

    def p_values(self, model: Model, errors: Array) -> Array:
        scores = np.abs(model.estimates) / np.where(errors > 0, errors, np.nan)
        return np.asarray(2 * special.stdtr(self.dfs(model.loadings), -scores))

    def rests_on_pinned(self, loadings: Array, share: float = 1e-9) -> Array:
        if self.pinned is None:
            return np.zeros(len(loadings), bool)
        return _quadratic(self.pinned, directions(loadings)[1]) > share

    def against_classical(self, model: Model) -> Array:
        """Each coefficient's error over its classical one."""
        if self.matrix is None or not model.has_noise:
            return np.ones(len(model.loadings))
        return np.asarray(self.errors(model, directions(model.loadings)[1]) / model.noise)

    def wald_f(self, model: Model) -> float:
        """The test that every coefficient but the intercept is zero."""
        if self.matrix is None or not math.isfinite(model.f_statistic):
            return model.f_statistic
        places = model.solution.kept[model.design.formula.intercept :]
        return self.wald(model, model.estimates[places], model.loadings[places])

    def wald(self, model: Model, estimates: Array, loadings: Array) -> float:
        """The F statistic of the test that all of these are zero."""
        sizes, unit = directions(loadings)
        span, triangle = np.linalg.qr(unit.T)
        along = np.linalg.solve(triangle.T, estimates / sizes)
        if self.matrix is None:
            return float(np.square(along / model.noise).mean())
        variances, axes = np.linalg.eigh(span.T @ self.matrix @ span)
        if variances[0] <= 1e-10 * variances[-1]:
            return math.nan  # There are fewer groups or cosines than coefficients.
        return float(np.square(along @ axes) @ (1 / variances)) / len(estimates)

    def of_rows(self, model: Model, rows: Array) -> tuple[Array, Array]:
        """The values and margins of error of working rows, as differences in the target."""
        solution, target = model.solution, model.design.target
        margins = self.margins(model, rows[:, solution.kept] @ solution.inverse)
        return target.size(rows @ solution.high), target.size(margins)


def directions(loadings: Array) -> tuple[Array, Array]:
    """Lengths are taken out first, since their squares can overflow."""
    sizes = lengths_of(loadings)
    return sizes, loadings / np.where(sizes > 0, sizes, 1)[:, None]


def _quadratic(matrix: Array, rows: Array) -> Array:
    return np.asarray(((rows @ matrix) * rows).sum(axis=1))
