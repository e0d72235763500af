"""A calibration curve run backwards: from a reading to the x that gives it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.errors import FitError
from slopewise.formula.expressions import evaluate, inverted
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model
from slopewise.tables.columns import Key

ONE_FEATURE = (
    'A calibration needs one numeric feature, as in "y ~ x", "y ~ 0 + x" or "y ~ x + x^2". '
    "For several analytes or batches, calibrate each apart."
)


@dataclass(frozen=True)
class Curve:
    """A straight or quadratic fit in one feature, in working units."""

    model: Model

    def __post_init__(self) -> None:
        design = self.model.design
        if design.splines:
            raise FitError(
                "A spline can turn, so it is not run backwards. Calibrate with a line or a "
                'square, as in "y ~ x + x^2", or on logs, as in "log(y) ~ log(x)".'
            )
        powers = [power for column in design.columns for _, power in column.powers]
        simple = len(design.bases) == len(design.inputs) == 1 and max(powers) <= 2
        if not simple or inverted(design.bases[0], 1.0) is None:
            raise FitError(ONE_FEATURE)
        low, high = self.slope(self.ends)
        if low * high < 0:
            _, linear, square = self._powers
            turn = float(self.raw(-linear / 2 / square))
            raise FitError(
                f"The curve turns at {self.feature} = {words.number(turn)}, "
                "inside the standards' range, so one reading fits two values. Leave out the "
                "standards beyond the turn with --without."
            )

    @property
    def feature(self) -> str:
        return self.model.design.formula.features[0]

    @cached_property
    def _powers(self) -> tuple[float, float, float]:
        found = [0.0, 0.0, 0.0]
        for column, value in zip(self.model.design.columns, self.model.solution.high, strict=True):
            found[column.powers[0][1] if column.powers else 0] += float(value)
        return found[0], found[1], found[2]

    def working(self, values: Array) -> Array:
        design = self.model.design
        return np.asarray(design.axes[0].working(evaluate(design.bases[0], {self.feature: values})))

    def raw(self, working: Array | float) -> Array:
        design = self.model.design
        return np.asarray(inverted(design.bases[0], design.axes[0].raw(working)))

    @cached_property
    def ends(self) -> Array:
        return self.working(np.array(self.model.ranges[self.feature]))

    def slope(self, working: Array) -> Array:
        _, linear, square = self._powers
        return linear + 2 * square * working

    def has_clear_slope(self, quoted: Covariance) -> bool:
        design = self.model.design
        middle = float(design.axes[0].raw(self.ends.mean()))
        slope, margin = quoted.of_rows(self.model, design.row({0: middle}, {}, 0)[None])
        return bool(abs(slope[0]) > margin[0])

    def solve(self, targets: Array) -> Array:
        """The root on the standards' side of any turn; NaN where the curve never gets there."""
        constant, linear, square = self._powers
        rest = self.model.design.target.working(targets) - constant
        side = math.copysign(1, self.slope(self.ends).sum())
        with np.errstate(all="ignore"):
            root = side * np.sqrt(linear**2 + 4 * square * rest)
            # Of the two forms of the root, the one in which nothing cancels.
            solved = (
                2 * rest / (linear + root) if side * linear >= 0 else (root - linear) / 2 / square
            )
        return np.where(np.isfinite(solved), solved, np.nan)

    def back_calculated(self, standards: Mapping[Key, Array]) -> tuple[Array, Array]:
        """What the curve makes of each standard's reading, and its error relative to nominal."""
        found = self.raw(self.solve(evaluate(self.model.design.formula.target, standards)))
        nominal = standards[self.feature]
        return found, (found - nominal) / np.where(nominal != 0, np.abs(nominal), np.nan)
