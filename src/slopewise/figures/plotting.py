"""The sampled rows of a result on the scales that figures use."""

from dataclasses import dataclass, field

import numpy as np

from slopewise.arrays import Array, scrambled
from slopewise.caching import cached_property
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence
from slopewise.figures.feature_axis import FeatureAxis, on_axis
from slopewise.figures.panel import Points, Scale
from slopewise.figures.real_units import LoggedScale
from slopewise.formula.expressions import Name, evaluate, logged
from slopewise.inference.index import FILE_ORDER
from slopewise.narrative.quantities import target_unit
from slopewise.pipeline.result import Result
from slopewise.tables.columns import Column, Key
from slopewise.units.labels import axis_label


@dataclass(frozen=True)
class Plotted:
    result: Result
    _wider: dict[Key, Case] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def case(self) -> Case:
        return self.result.require_data().case

    @cached_property
    def flagged(self) -> Array:
        """Which of the sampled rows a finding names."""
        rows = self.case.sample.chunk.numbers()
        named = [row for found in self.result.evidence for row in found.rows]
        return np.isin(rows, named) if named else np.zeros(len(rows), np.bool_)

    @cached_property
    def points(self) -> Points:
        sample = self.case.sample
        rows = sample.chunk.numbers()
        names = self.case.labels(rows) or [""] * len(rows)
        return Points(rows, names, self.flagged, sample.standout, self.result.model.totals.rows)

    def rows_of(self, found: Evidence) -> tuple[int, ...]:
        """Those that it names, or else those that the fit it quotes does without."""
        if found.rows or not found.beside:
            return found.rows
        return tuple(np.setdiff1d(found.beside.without, self.case.spec.without).tolist())

    @cached_property
    def jitter(self) -> Array:
        """Spreads the rows of one level across its column."""
        return np.asarray((scrambled(self.case.sample.chunk.numbers()) - 0.5) * 0.4)

    def shares_below(self, values: Array) -> Array:
        """For each row, the share of the whole table that comes before it in rising order."""
        sample, rising = self.case.sample, values.argsort()
        stands_for = np.where(sample.standout, 1, 1 / sample.rate)[rising]
        shares = np.empty(len(values))
        shares[rising] = (np.cumsum(stands_for) - stands_for / 2) / stands_for.sum()
        return shares

    @cached_property
    def error_bars(self) -> Array | None:
        if not (sigma := self.case.spec.sigma):
            return None
        sizes = np.broadcast_to(evaluate(sigma, self.case.sample.chunk.values), len(self.observed))
        working = self.case.model.design.target.working_size(sizes)
        return np.asarray(self.result.model.design.target.size(working))

    @cached_property
    def observed(self) -> Array:
        working = self.case.sample.measures.block.target
        return np.asarray(self.result.model.design.target.raw(working))

    @cached_property
    def residuals(self) -> Array:
        working = self.result.residuals_of(self.case.sample.measures)
        model = self.result.model
        return np.asarray(model.design.target.size(working * model.has_noise))

    @property
    def fitted(self) -> Array:
        fitted: Array = self.observed - self.residuals
        return fitted

    @cached_property
    def weighted_residuals(self) -> Array:
        return self.weighted(self.residuals)

    def weighted(self, residuals: Array) -> Array:
        """Made to scatter alike: in their error bars, or as for a row of average weight."""
        bars = self.error_bars
        return np.asarray(residuals * self.root_weights if bars is None else residuals / bars)

    @cached_property
    def root_weights(self) -> Array:
        weights = self.case.sample.measures.used.weights
        if weights is None:
            return np.ones(len(self.observed))
        return np.asarray(np.sqrt(weights / self.result.model.typical_weight))

    def target_scale(self, prefix: str = "") -> Scale:
        design = self.result.model.design
        label = prefix + axis_label(design.target_name, target_unit(design))
        match logged(design.formula.target):
            case Name(name), base:
                real = prefix + axis_label(name, design.variables[name].unit)
                return LoggedScale(label, base=base, real_label=real)
        return Scale(label)

    def miss_scale(self, prefix: str) -> Scale:
        return Scale(self.target_scale(prefix).label, is_residual=True)

    @property
    def residual_scale(self) -> Scale:
        if self.error_bars is not None:
            return Scale("residual / σ", is_residual=True)
        name = "weighted residual" if self.result.setting.weights else "residual"
        return Scale(axis_label(name, target_unit(self.result.model.design)), is_residual=True)

    def column(self, key: Key) -> tuple[Column, Array]:
        """Any column of the table, used or not, in the sample's rows and the data's own units."""
        if key not in self.case.sample.chunk.values and key not in self._wider:
            self._wider[key] = self.case.with_column(key)
        case = self._wider.get(key, self.case)
        return case.table.columns[key], case.sample.chunk.values[key]

    def values(self, key: Key) -> Array:
        """A numeric column, in the fit's present units."""
        return self.result.setting.restated(key, self.column(key)[1])

    def along(self, key: Key) -> tuple[Array, Scale]:
        column = self.result.model.design.variables.get(key) or self.column(key)[0]
        if column.kind == "category":
            codes = self.case.sample.measures.block.codes[key]
            return codes + self.jitter, Scale(str(key), column.levels)
        if column.kind == "time":
            return on_axis(column, self.values(key)), Scale(str(key), is_time=True)
        return self.values(key), Scale(axis_label(str(key), column.unit))

    def on_own_scale(self, name: str) -> tuple[Array, Scale]:
        """As `term`, but a feature is drawn on the scale that the formula gives it."""
        model = self.result.model
        for key in model.design.features if name else ():
            if isinstance(key, str) and key not in model.design.levels:
                axis = FeatureAxis.of(model, key)
                if name in (key, axis.term):
                    return axis.placed(self.values(key)), axis.scale
        return self.term(name)

    def _is_numeric(self, name: str) -> bool:
        known = name in self.case.table.columns or name in self.case.spares.names
        return known and self.column(name)[0].kind in ("number", "time")

    def term(self, name: str) -> tuple[Array, Scale]:
        """A term of the fit by its name: a column, a transform of one, or the fitted value."""
        design = self.result.model.design
        for key in design.features:
            if str(key) == name:
                return self.along(key)
        if name and self._is_numeric(name):
            return self.along(name)
        if name == FILE_ORDER:
            return self.case.sample.chunk.numbers(), Scale(name)
        for base, values in enumerate(self.case.sample.measures.block.bases):
            if design.base_name(base) == name:
                return design.axes[base].raw(values), Scale(name)
        return self.fitted, self.target_scale("fitted ")
