"""The examples behind the lesson, and the sums that it works from them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from slopewise import words
from slopewise.caching import cached_property
from slopewise.figures.plotting import Plotted
from slopewise.model.submodels import paths
from slopewise.narrative.quantities import target_unit, value_text
from slopewise.narrative.verdict import warning_sentences
from slopewise.pipeline.fitting import fit_data
from slopewise.pipeline.result import Result
from slopewise.teaching import datasets, examples, formulas
from slopewise.teaching.arithmetic import Equation, Node, Number, Word, added, operation
from slopewise.teaching.examples import Example, Noise
from slopewise.teaching.notation import Notation
from slopewise.teaching.ruler import Ruler, ruler_for
from slopewise.teaching.working import Working, work

_SPELT_OUT_PATHS = 3
_BEYOND = 0.75
"""How far past the data the line is pushed, as a share of their range."""
_DECIMALS = Notation()
_SIGNS = {
    "curve": "a bend, with the ends on one side of zero and the middle on the other",
    "uneven-spread": "a band that is wider in some places than in others",
    "outlier": "a dot far from the rest",
    "long-tail": "dots that reach much further from zero than most",
    "leverage": "a dot far to the left or right of the rest",
    "pattern": "stretches where the dots keep to one side of zero",
    "dependence": "runs of dots on one side of zero, which show here only if x is the order",
    "season": "a wave that repeats, which shows here only if x is the time",
}
"""What each kind of finding looks like among the residuals."""


def _number(value: float | None) -> Number:
    """Without the last digits of a float, which hold only rounding."""
    return Number(Fraction(f"{value:.13g}"))


def _r_squared(residual: Number, total: Number) -> Equation:
    return _DECIMALS.working(Word("R²"), operation("-", 1, residual / total))


@dataclass(frozen=True)
class LineSums:
    """The line and its uses, all with the same digits of the intercept and the slope."""

    line: Equation
    inside: Equation
    beyond: Equation
    fitted: Equation
    """For the first row that is well off the line, as is `residual`."""
    residual: Equation
    observed: Number


@dataclass(frozen=True)
class Through:
    """Another term's share of a slope alone."""

    term: str
    coefficient: Number
    slope: Number
    """Of this term, on the one whose slope is being accounted for."""


@dataclass(frozen=True)
class Gap:
    """A slope alone, as the slope held fixed and the paths through the other terms."""

    term: str
    alone: Number
    held_fixed: Number
    equation: Equation
    through: list[Through]
    others: list[str]
    """The further terms that make up the last number."""


@dataclass(frozen=True)
class Material:
    line: Example
    """One feature and an intercept."""
    whole: Result | None = None
    """The teacher's own formula, with an intercept."""
    flip: bool = False
    """Whether a residual is fitted minus observed."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.whole.inputs if self.whole else ()

    @property
    def sign(self) -> int:
        return -1 if self.flip else 1

    @property
    def y_unit(self) -> str:
        return target_unit(self.line.fit.model.design) or ""

    @cached_property
    def plotted(self) -> Plotted:
        return Plotted(self.line.fit)

    @cached_property
    def several(self) -> Example:
        return examples.held_fixed(self.line, self.whole)

    @cached_property
    def by_hand(self) -> Example:
        return examples.by_hand(self.line)

    @cached_property
    def noise(self) -> Noise:
        return examples.noise(self.line)

    @cached_property
    def worked(self) -> Working:
        return work(self.by_hand.fit, flip=self.flip)

    @cached_property
    def four(self) -> Working:
        return work(fit_data(datasets.FOUR, "y ~ x", {}))

    @cached_property
    def moved(self) -> Working:
        return work(fit_data(datasets.FOUR_MOVED, "y ~ x", {}), flip=self.flip)

    @property
    def residual(self) -> Equation:
        return formulas.residual(self.sign)

    @property
    def quartet(self) -> dict[str, Result]:
        return datasets.quartet()

    @staticmethod
    def cause(fit: Result) -> str:
        """The verdict without what a refit would change."""
        warned = fit.diagnosis and warning_sentences(fit.model, fit.diagnosis, "this line")
        return " ".join(warned or [fit.verdict.sentence])

    @cached_property
    def constant_guess(self) -> tuple[Working, Equation]:
        """Always guessing the largest of four values, and the R² of that."""
        guess = work(self.four.fit, str(max(datasets.FOUR["y"])))
        return guess, _r_squared(Number(guess.residual), Number(guess.total))

    @cached_property
    def r_squared(self) -> Equation:
        sums = self.line.fit.sums_of_squares
        return _r_squared(_number(sums.residual), _number(sums.total))

    @cached_property
    def _estimates(self) -> list[Number]:
        """An estimate that is tiny beside its error is what rounding has left of a zero."""
        pairs = ((c.estimate or 0, c.std_error or 0) for c in self.line.fit.coefficients)
        return [_number(value if abs(value) > words.NOISE * error else 0) for value, error in pairs]

    @cached_property
    def inside(self) -> float:
        """The value in the data that is nearest the middle of their range."""
        x = self.plotted.values(self.line.x)
        return float(x[np.abs(x - (x.min() + x.max()) / 2).argmin()])

    @cached_property
    def beyond(self) -> float:
        """A round value well past the data, and a whole number where their ends are."""
        low, high = self.line.fit.model.ranges[self.line.x]
        places = 1 - math.floor(math.log10(high - low))
        whole = low % 1 == high % 1 == 0
        return round(high + _BEYOND * (high - low), min(places, 0) if whole else places)

    @property
    def what_to_see(self) -> str:
        kinds = {found.kind for found in self.line.fit.findings}
        if signs := [sign for kind, sign in _SIGNS.items() if kind in kinds]:
            return f"In this plot, look for {'; and for '.join(signs)}."
        plain = "The checks point to nothing in this plot. See if you can find an arch or a funnel."
        if self.line.fit.verdict.level != "warning":
            return plain
        return f"{plain} A plain band does not rule out the fault that is named here."

    @property
    def zero_is_far(self) -> bool:
        """Further from the data than they are wide."""
        low, high = self.line.fit.model.ranges[self.line.x]
        return max(low, -high) > high - low

    @property
    def unlike_the_data(self) -> str:
        """Says so where the line has crossed zero beyond data that never do."""
        y, predicted = self.plotted.observed, self.sums.beyond.answer.value
        if not predicted or np.any(y * np.sign(float(predicted)) >= 0):
            return ""
        its, theirs = ("negative", "positive")[:: 1 if predicted < 0 else -1]
        return f"The prediction is {its}, though every observed {self.line.y} is {theirs}."

    @property
    def span(self) -> str:
        model, x = self.line.fit.model, self.line.x
        return " to ".join(value_text(model, x, end) for end in model.ranges[x])

    def where(self, prediction: Equation) -> str:
        """The feature's value in one of the line's sums, with the date that it stands for."""
        column, x = self.line.fit.model.design.variables[self.line.x], prediction.given[-1]
        stated = f"{self.line.x} is {x.text} {column.unit or ''}".strip()
        return f"{stated} ({column.moment(float(x.value))})" if column.kind == "time" else stated

    @cached_property
    def sums(self) -> LineSums:
        (intercept, slope), plotted = self._estimates, self.plotted
        misses = np.abs(plotted.residuals)
        row = (misses >= misses.mean()).argmax()
        places = self.inside, self.beyond, plotted.values(self.line.x)[row]
        heights = [intercept + slope * _number(x) for x in places]
        first, second = (_number(plotted.observed[row]), heights[-1])[:: self.sign]
        inside, beyond, fitted, residual = _DECIMALS.sums(*heights, first - second)
        intercept, slope, _ = inside.given
        rise = Number(abs(slope.value), slope.text.lstrip("-")) * Word(self.line.x)
        height = intercept - rise if slope.value < 0 else intercept + rise
        exact = [intercept.value, slope.value] == [each.value for each in self._estimates]
        line = Equation((Word(self.line.y), height), ("=" if exact else "≈",))
        observed = residual.given[-1 if self.flip else 0]
        return LineSums(line, inside, beyond, fitted, residual, observed)

    @cached_property
    def ruler(self) -> Ruler:
        model, x = self.line.fit.model, self.line.x
        low, high = model.ranges[x]
        return ruler_for(x, model.design.variables[x].unit, high - low, self._estimates[1])

    @cached_property
    def gap(self) -> Gap:
        model = self.several.fit.model
        term = self.line.x if self.several.own else self.several.x
        place = model.place_of[term]
        found = sorted(paths(model, place), key=lambda path: -abs(path.contribution))
        least = words.NOISE * abs(found[0].contribution)
        found = [path for path in found if abs(path.contribution) > least]
        count = _SPELT_OUT_PATHS - (len(found) > _SPELT_OUT_PATHS)
        spelt = sorted(found[:count], key=lambda path: model.place_of[path.term])
        rest = found[count:]
        parts: list[Node] = [_number(model.estimates[place])]
        parts += [_number(path.coefficient) * _number(path.slope) for path in spelt]
        parts += [_number(sum(path.contribution for path in rest))] if rest else []
        equation = _DECIMALS.working(Word("slope alone"), added(parts))
        pairs = zip(spelt, equation.given[1::2], equation.given[2::2], strict=False)
        through = [Through(path.term, coefficient, slope) for path, coefficient, slope in pairs]
        others = [path.term for path in rest]
        return Gap(term, equation.answer, equation.given[0], equation, through, others)


def material(
    data: Any, formula: str | None, options: Mapping[str, Any], *, flip: bool = False
) -> Material:
    if data is None:
        return Material(examples.study(), flip=flip)
    return Material(*examples.own_fits(data, formula, options), flip)
