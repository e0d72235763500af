"""The sampled rows of a result on the scales that figures use."""

from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array, scrambled
from slopewise.caching import cached_property
from slopewise.checks.case import Case
from slopewise.figures.panel import Points, Scale
from slopewise.inference.index import FILE_ORDER
from slopewise.narrative.quantities import target_unit
from slopewise.pipeline.result import Result
from slopewise.tables.columns import Column, Key
from slopewise.units.labels import axis_label


def on_axis(column: Column, values: Array) -> Array:
    if column.kind != "time":
        return values
    assert column.origin is not None
    return column.origin / 1000 + values * column.days_a_unit * 86_400_000


@dataclass(frozen=True)
class Plotted:
    result: Result

    @cached_property
    def case(self) -> Case:
        return self.result.require_data().case

    @cached_property
    def points(self) -> Points:
        sample = self.case.sample
        rows = sample.chunk.numbers()
        flagged = np.isin(rows, [row for found in self.result.findings for row in found.rows])
        names = self.case.labels(rows) or [""] * len(rows)
        return Points(rows, names, flagged, sample.standout, self.result.model.totals.rows)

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
        """Scaled so that all should scatter alike, as for a row of average weight."""
        weights = self.case.sample.measures.used.weights
        if weights is None:
            return self.residuals
        weighted: Array = self.residuals * np.sqrt(weights / self.result.model.typical_weight)
        return weighted

    def target_scale(self, prefix: str = "") -> Scale:
        design = self.result.model.design
        return Scale(prefix + axis_label(design.target_name, target_unit(design)))

    @property
    def residual_scale(self) -> Scale:
        name = "weighted residual" if self.result.setting.weights else "residual"
        return Scale(axis_label(name, target_unit(self.result.model.design)), is_residual=True)

    def values(self, key: Key) -> Array:
        """A numeric column of the fit, in the fit's present units."""
        return self.result.setting.restated(key, self.case.sample.chunk.values[key])

    def along(self, key: Key) -> tuple[Array, Scale]:
        column = self.result.model.design.variables.get(key) or self.case.table.columns[key]
        if column.kind == "category":
            codes = self.case.sample.measures.block.codes[key]
            jitter = (scrambled(self.points.rows) - 0.5) * 0.4
            return codes + jitter, Scale(str(key), column.levels)
        if column.kind == "time":
            return on_axis(column, self.values(key)), Scale(str(key), is_time=True)
        return self.values(key), Scale(axis_label(str(key), column.unit))

    def _is_numeric(self, key: Key) -> bool:
        return self.case.table.columns[key].kind in ("number", "time")

    def term(self, name: str) -> tuple[Array, Scale]:
        """A term of the fit by its name: a column, a transform of one, or the fitted value."""
        design = self.result.model.design
        for key in (*design.features, *(k for k in self.case.table.columns if isinstance(k, str))):
            if str(key) == name and (key in design.features or self._is_numeric(key)):
                return self.along(key)
        if name == FILE_ORDER:
            return self.points.rows, Scale(name)
        for base, values in enumerate(self.case.sample.measures.block.bases):
            if design.base_name(base) == name:
                return design.axes[base].raw(values), Scale(name)
        return self.fitted, self.target_scale("fitted ")
