"""The course of a fit along one spline, with everything else held still."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.formula.expressions import columns_of, inverted
from slopewise.model.model import Model
from slopewise.tables.columns import Key

_STEPS = 96


@dataclass(frozen=True)
class Course:
    model: Model
    spline: int

    @property
    def base(self) -> int:
        return self.model.design.spline_bases[self.spline]

    @cached_property
    def column(self) -> str | None:
        """What it runs along: the column in the argument, or None for the argument itself."""
        design = self.model.design
        argument, knots = design.bases[self.base], design.splines[self.spline].knots
        name, *others = columns_of(argument)
        ends = None if others else inverted(argument, np.array([knots[0], knots[-1]]))
        low, high = self.model.ranges[name]
        if ends is None or not np.allclose(np.sort(ends), (low, high), 0, 1e-6 * (high - low)):
            return None
        return name

    @property
    def name(self) -> str:
        return self.column or self.model.design.base_name(self.base)

    @cached_property
    def grid(self) -> Array:
        """Rising values across the data, as many between each two knots."""
        design = self.model.design
        knots = design.splines[self.spline].knots
        grid = np.interp(np.linspace(0, len(knots) - 1, _STEPS + 1), range(len(knots)), knots)
        return np.sort(inverted(design.bases[self.base], grid)) if self.column else grid

    def rows(self, values: Array, point: Mapping[Key, float] | None = None) -> Array:
        """A working row for each value. What `point` leaves out is at its mean or baseline."""
        model = self.model
        held = {**model.means, **(point or {})}
        levels = {key: int(held.get(key, 0)) for key in model.design.levels}
        if self.column:
            each = [model.bases_at(held | {self.column: value}) for value in values.tolist()]
        else:
            each = [model.bases_at(held) | {self.base: value} for value in values.tolist()]
        return np.nan_to_num([model.design.row(bases, levels) for bases in each])

    def is_estimable(self, differences: Array) -> bool:
        """Whether no choice among redundant columns changes these differences between rows."""
        null = self.model.null_space
        sizes = np.abs(differences).max(axis=0) @ np.abs(null)
        return bool((np.abs(differences @ null) <= 1e-6 * np.maximum(sizes, 1)).all())
