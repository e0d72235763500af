"""A fitted model: its coefficients and sums of squares in the user's units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from slopewise.arrays import Array, column_squares, lengths_of
from slopewise.caching import cached_property
from slopewise.formula.expressions import Name, columns_of, evaluate
from slopewise.model.design import Design
from slopewise.model.solution import Solution
from slopewise.model.totals import Totals
from slopewise.tables.columns import Key


@dataclass(frozen=True)
class Model:
    design: Design
    totals: Totals
    solution: Solution

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.design.columns[self.design.first :]]

    @cached_property
    def place_of(self) -> dict[str, int]:
        return {column.name: place for place, column in enumerate(self.design.coding.all)}

    @cached_property
    def rank(self) -> int:
        return len(self.solution.kept)

    @cached_property
    def df(self) -> int:
        return int(self.totals.observations) - self.size

    @cached_property
    def size(self) -> int:
        """How many coefficients were estimated, absorbed ones included."""
        return self.rank + (self.design.absorbed.df if self.design.absorbed else 0)

    @property
    def predictable_share(self) -> float:
        """The share of rows that are not singletons, whose held-out errors stand for all."""
        rows, absorbed = self.totals.observations, self.design.absorbed
        return max(self.df, 1, rows - absorbed.singletons) / rows if absorbed else 1.0

    @property
    def slopes(self) -> int:
        """How many coefficients go beyond the mean."""
        return self.rank - (self.design.coding.constant is not None)

    @property
    def telling(self) -> Array:
        """The estimable design columns other than the intercept, unless that is all there is."""
        return self.solution.kept[int(self.rank > 1 and self.design.formula.intercept) :]

    @property
    def noun(self) -> str:
        """What to call the model in a sentence."""
        coding = self.design.coding
        straight = len(coding.all) == 2 and coding.bases and not self.design.absorbed
        return "line" if straight else "fit"

    @cached_property
    def has_noise(self) -> bool:
        return self.df > 0 and not self.solution.exact

    @cached_property
    def redundant(self) -> list[int]:
        coding = self.design.coding
        if self.rank == len(coding.all) - coding.first:
            return []
        return sorted(set(range(coding.first, len(coding.all))) - set(self.solution.kept.tolist()))

    @cached_property
    def swallowed(self) -> list[int]:
        """The redundant columns of which absorbed effects leave nothing."""
        if not self.design.absorbed:
            return []
        return [place for place in self.redundant if not self.spreads[place]]

    @cached_property
    def null_space(self) -> Array:
        """For each redundant column, the working coefficients that give zero in every row."""
        root, kept, inverse = self.solution.root, self.solution.kept, self.solution.inverse
        basis = np.zeros((len(root) - 1, len(self.redundant)))
        basis[self.redundant, np.arange(len(self.redundant))] = 1
        basis[kept] = -inverse @ ((root[:, kept] @ inverse).T @ root[:, self.redundant])
        return basis

    @cached_property
    def relations(self) -> Array:
        """The null space in raw terms, with 1 for each redundant column and 0 for the others."""
        raw = self.design.to_raw @ self.null_space
        return np.asarray(raw @ np.linalg.pinv(raw[self.redundant]))

    def _resolved(self, raw: Array) -> Array:
        """The equivalent raw coefficients that leave the redundant design columns out."""
        if not self.redundant:
            return raw
        resolved: Array = raw - self.relations @ raw[self.redundant]
        resolved[self.redundant] = np.nan
        return resolved

    @cached_property
    def estimates(self) -> Array:
        """One for each design column; NaN where it is redundant."""
        design, solution = self.design, self.solution
        if solution.low.any():
            estimates = self._resolved(self._exact_estimates())
        else:
            raw = design.to_raw @ solution.high / design.target.scale
            estimates = self._resolved(raw + design.offset)
        if solution.exact and self.df:
            # In an exact fit a coefficient below the rounding of the data is zero.
            least = math.ulp(float(np.linalg.norm(solution.root[:, -1]))) / 8
            rounding = 8 * max(least, math.sqrt(solution.residual)) * self.unit_errors
            estimates = np.where(np.abs(estimates) <= rounding, 0.0, estimates)
        elif self.df:
            # As in a balanced design, where a zero comes out as rounding.
            estimates = np.where(np.abs(estimates) < 1e-13 * self.std_errors, 0.0, estimates)
        return estimates + 0.0

    def _exact_estimates(self) -> Array:
        scale = Fraction(self.design.target.scale)
        pairs = zip(self.solution.high.tolist(), self.solution.low.tolist(), strict=True)
        working = [(Fraction(high) + Fraction(low)) / scale for high, low in pairs]
        raw = [Fraction(offset) for offset in self.design.offset.tolist()]
        for column, place, factor in self.design.expansion(self.design.axes, Fraction):
            raw[column] += factor * working[place]
        return np.array([float(value) for value in raw])

    @cached_property
    def loadings(self) -> Array:
        """Each raw coefficient in terms of the orthonormal columns' coefficients."""
        to_raw = self.design.to_raw[:, self.solution.kept] / self.design.target.scale
        return self._resolved(to_raw @ self.solution.inverse)

    @cached_property
    def unit_errors(self) -> Array:
        """Each coefficient's standard error for a working residual SD of 1."""
        return lengths_of(self.loadings)

    @cached_property
    def residual(self) -> float:
        return 0.0 if self.solution.exact else float(self.solution.residual)

    @cached_property
    def noise(self) -> float:
        """The residual SD in working units."""
        return math.sqrt(self.residual / self.df) if self.df else math.nan

    @property
    def residual_sd(self) -> float:
        return self.noise / self.design.target.scale

    @cached_property
    def std_errors(self) -> Array:
        return self.unit_errors * self.noise

    @cached_property
    def mass(self) -> float:
        """The sum of the weights."""
        return float(self.solution.root[0, 0] ** 2)

    @property
    def typical_weight(self) -> float:
        return self.mass / self.totals.observations

    @cached_property
    def total(self) -> float:
        """The working sum of squares about the mean."""
        absorbed = self.design.absorbed
        return absorbed.total if absorbed and self.within_total else self.within_total

    @property
    def within_r_squared(self) -> float:
        known = self.design.absorbed and self.within_total
        return max(0.0, 1 - self.residual / self.within_total) if known else math.nan

    @cached_property
    def within_total(self) -> float:
        """The same once any absorbed effects are taken out."""
        count = len(columns_of(self.design.formula.target))
        if (self.totals.lows[:count] == self.totals.highs[:count]).all():
            return 0.0
        about_mean = self.solution.root[1:, -1]
        return float(about_mean @ about_mean)

    def share_of_total(self, squares: float) -> float:
        """R² for any sum of squared errors."""
        return 1 - squares / self.total if self.total else math.nan

    @cached_property
    def r_squared(self) -> float:
        share = self.share_of_total(self.residual)
        if self.design.formula.intercept and self.total:
            return max(0.0, share) if self.rank > 1 else 0.0
        return share

    @property
    def uncentered_r_squared(self) -> float:
        baseline = self._baseline
        if self.design.formula.intercept or not baseline:
            return math.nan
        return 1 - self.residual / baseline

    @property
    def _baseline(self) -> float:
        """What R compares a fit with: the mean, or zero where there is no intercept."""
        if self.design.formula.intercept:
            return self.total
        return self.total + self.mass * (self.mean_target * self.design.target.scale) ** 2

    @property
    def adjusted_r_squared(self) -> float:
        if not self.df or not self._baseline:
            return math.nan
        rows = self.totals.observations - self.design.formula.intercept
        return 1 - self.residual / self._baseline * rows / self.df

    @property
    def f_statistic(self) -> float:
        terms = self.rank - self.design.formula.intercept
        if not terms or not self.has_noise:
            return math.nan
        baseline = self.within_total if self.design.absorbed else self._baseline
        return max(0.0, baseline - self.residual) / terms / self.noise**2

    def squares_in_target_units(self, squares: float) -> float:
        return squares / self.design.target.scale / self.design.target.scale

    @property
    def standardized(self) -> Array:
        """Each coefficient in SDs of the target per SD of its column; NaN for the intercept."""
        size = self.design.target.size(math.sqrt(self.within_total)) or math.nan
        standardized: Array = self.estimates * self.spreads / size
        standardized[0] = np.nan
        return standardized

    def named(self, term: str) -> str:
        """What to call a coefficient in a sentence."""
        if term in self.place_of and (column := self.design.columns[self.place_of[term]]).pieces:
            return f"the curve {column.label}"
        return "the slope" if self.noun == "line" else f"the coefficient of {term}"

    @cached_property
    def working_means(self) -> Array:
        """The weighted mean of every working column, the target last."""
        return np.asarray(self.solution.root[0] / self.solution.root[0, 0])

    @property
    def mean_target(self) -> float:
        return float(self.design.target.raw(self.working_means[-1]))

    @cached_property
    def raw_root(self) -> Array:
        """Like the solution's root, for the raw columns and without the target."""
        from_raw, size = self.design.from_raw, len(self.solution.root)
        root = np.zeros((size - 1, size))
        for working, raw in zip(*np.nonzero(from_raw), strict=True):
            root[raw] += from_raw[working, raw] * self.solution.root[:, working]
        return root.T

    @cached_property
    def spreads(self) -> Array:
        """The root of each raw column's sum of squares about its mean."""
        return lengths_of(self.raw_root[1:].T)

    @cached_property
    def working_sizes(self) -> Array:
        return np.sqrt(column_squares(self.solution.root))

    @cached_property
    def ranges(self) -> dict[Key, tuple[float, float]]:
        bounds = zip(self.totals.lows.tolist(), self.totals.highs.tolist(), strict=True)
        return dict(zip(self.design.numeric, bounds, strict=True))

    @cached_property
    def means(self) -> dict[Key, float]:
        design = self.design
        means: dict[Key, float] = {}
        for key, total in zip(design.numeric, self.totals.sums.tolist(), strict=True):
            if (place := design.plain_column(key)) is not None:
                axis = design.axes[design.coding.base_place[Name(key)]]
                means[key] = float(axis.raw(self.working_means[place]))
            elif Name(key) == design.formula.target:
                means[key] = self.mean_target
            else:
                means[key] = total / self.mass
        return means

    def bases_at(self, values: Mapping[Key, float]) -> dict[int, float]:
        columns = {key: np.array(value) for key, value in values.items()}
        return {
            n: float(evaluate(base, columns)) for n, base in enumerate(self.design.coding.bases)
        }
