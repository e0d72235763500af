"""A numeric feature's axis, on the scale that the formula gives it, so that a line is straight."""

from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array
from slopewise.figures.panel import Scale
from slopewise.formula.expressions import (
    Expression,
    Name,
    columns_of,
    evaluate,
    inverted,
    logged,
    spelled,
)
from slopewise.formula.tree import Factor
from slopewise.model.model import Model
from slopewise.tables.columns import Column
from slopewise.units.labels import axis_label

_GRID = 80


def on_axis(column: Column, values: Array) -> Array:
    if column.kind != "time":
        return values
    assert column.origin is not None
    return column.origin / 1000 + values * column.days_a_unit * 86_400_000


@dataclass(frozen=True)
class FeatureAxis:
    name: str
    column: Column
    base: Expression
    """What the axis is even in."""

    @staticmethod
    def of(model: Model, name: str) -> "FeatureAxis":
        """Transformed if the formula reads the feature in one way only, and that can be undone."""
        column = model.design.variables[name]
        bases = [base for base in model.design.bases if name in columns_of(base)]
        if column.kind == "number" and len(bases) == 1 and columns_of(bases[0]) == (name,):
            axis, ends = FeatureAxis(name, column, bases[0]), np.array(model.ranges[name])
            if axis.is_plain:
                return axis
            back = inverted(axis.base, axis.transformed(ends))
            if back is not None and np.allclose(back, ends, atol=1e-9 * np.ptp(ends)):
                return axis
        return FeatureAxis(name, column, Name(name))

    @property
    def term(self) -> str:
        return Factor(self.base).spelled(str)

    @property
    def is_log(self) -> bool:
        logarithm = logged(self.base)
        return logarithm is not None and logarithm[0] == Name(self.name)

    @property
    def is_plain(self) -> bool:
        return self.base == Name(self.name)

    @property
    def scale(self) -> Scale:
        if self.column.kind == "time":
            return Scale(self.name, is_time=True)
        if self.is_plain or self.is_log:
            return Scale(axis_label(self.name, self.column.unit), log=self.is_log)
        unit = f", with {self.name} in {self.column.unit}" if self.column.unit else ""
        return Scale(spelled(self.base, str) + unit)

    def transformed(self, values: Array) -> Array:
        return np.asarray(evaluate(self.base, {self.name: values}))

    def placed(self, values: Array) -> Array:
        """Where the feature's values are drawn."""
        return on_axis(self.column, values if self.is_log else self.transformed(values))

    def grid(self, ends: Array, beyond: float = 0.0) -> Array:
        """Values of the feature in even steps, reaching this share of the range past each end."""
        low, high = np.sort(self.transformed(ends))
        steps = np.linspace(low - beyond * (high - low), high + beyond * (high - low), _GRID)
        values: Array = inverted(self.base, steps)
        exists = np.isclose(self.transformed(values), steps, atol=1e-9 * (high - low))
        return np.asarray(values[exists & np.isfinite(values)])
