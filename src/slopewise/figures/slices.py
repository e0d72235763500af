"""The fit along one feature, with each of the others held at one value."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array
from slopewise.figures.panel import Scale
from slopewise.figures.plotting import on_axis
from slopewise.formula.expressions import evaluate
from slopewise.pipeline.result import Result
from slopewise.prediction.predicting import Batch, Predictor
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Column, Key
from slopewise.units.labels import axis_label

_STEPS = 120


@dataclass(frozen=True)
class Slice:
    result: Result
    key: Key
    columns: Mapping[Key, Column] | None = None
    """What the held values' codes refer to, if not to the fit's own levels."""

    @property
    def scale(self) -> Scale:
        column = self.result.model.design.variables[self.key]
        if column.kind == "number":
            return Scale(axis_label(str(self.key), column.unit))
        return Scale(str(self.key), column.levels, is_time=column.kind == "time")

    def on_axis(self, values: Array) -> Array:
        return on_axis(self.result.model.design.variables[self.key], values)

    def between(self, low: float, high: float, held: Mapping[Key, float]) -> tuple[Array, Batch]:
        """The places on the axis at which the fit has a value, and the fit there."""
        design = self.result.model.design
        steps = np.linspace(low, high, _STEPS)
        if low > 0:
            # Even steps would miss the bend of a logarithm.
            steps = np.union1d(steps, np.geomspace(low, high, _STEPS // 3))
        values = {key: np.full(len(steps), value) for key, value in held.items()}
        chunk = Chunk(values | {self.key: steps}, range(len(steps)))
        defined = np.ones(len(steps), bool)
        for base in design.bases:
            defined &= np.isfinite(evaluate(base, chunk.values))
        known = self.columns or design.variables
        predictor = Predictor(self.result, {key: known[key] for key in design.inputs})
        return self.on_axis(steps[defined]), predictor.along_fit(chunk.at(np.flatnonzero(defined)))
