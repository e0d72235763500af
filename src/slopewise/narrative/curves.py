"""A spline in words and as an equation, since its coefficients mean nothing one by one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.formula.expressions import Binary, spelled
from slopewise.inference.covariance import Covariance
from slopewise.model.course import Course
from slopewise.model.model import Model
from slopewise.narrative.comparisons import Difference
from slopewise.narrative.quantities import difference_text, value_text
from slopewise.tables.columns import Key
from slopewise.units.labels import with_unit

_MOST_STRETCHES = 4
# A rise or fall below this share of the curve's whole height is a ripple, and no turn.
_RIPPLE = 0.1


@dataclass(frozen=True)
class CurveReading:
    """A curve as its rises and falls between stated values, with the other features at `point`."""

    course: Course
    quoted: Covariance
    point: Mapping[Key, float]

    def sentence(self, where: str, held: str) -> str:
        course, design = self.course, self.course.model.design
        plain = Difference(design, 0, 0)
        subject = f"the {'typical' if plain.form != 'fitted' else 'fitted'} {plain.subject}"
        opening = f"Where {where}, {subject}" if where else words.capitalised(subject)
        opening += f" follows a curve in {course.name}"
        rows = course.rows(course.grid, self.point)
        if not course.is_estimable(rows - rows[0]):
            return f"{opening} that these rows cannot settle over its whole range."
        stops = self._stated(course.grid[self._stops(rows)])
        changes = self._changes(course.rows(stops, self.point))
        names = [self._text(stop) for stop in stops.tolist()]
        turns = ["", *map(_turn, changes, changes[1:]), ""]
        stretches = (
            f"from {'there' if n else names[0]} to {turns[n + 1]}{names[n + 1]} it {_moves(change)}"
            for n, change in enumerate(changes)
        )
        return f"{opening}{held}: {'; '.join(stretches)}."

    def _changes(self, rows: Array) -> list[Difference]:
        model = self.course.model
        values, margins = self.quoted.of_rows(model, np.diff(rows, axis=0))
        uncertain = model.has_noise or self.quoted.is_known
        pairs = zip(values.tolist(), (margins * uncertain).tolist(), strict=True)
        return [Difference(model.design, *pair, self.quoted.percent) for pair in pairs]

    def _stops(self, rows: Array) -> list[int]:
        """The ends and the clear turns; with no such turn, the ends and the middle."""
        heights = rows @ self.course.model.solution.high
        rising, last = np.diff(heights) > 0, len(rows) - 1
        stops = [0, *(np.flatnonzero(rising[1:] != rising[:-1]) + 1).tolist(), last]
        while len(stops) > 2:
            clear = [change.is_clear for change in self._changes(rows[stops])]
            sizes = np.abs(np.diff(heights[stops]))
            weak = ~np.array(clear) | (sizes < _RIPPLE * np.ptp(heights))
            if not weak.any() and len(sizes) <= _MOST_STRETCHES:
                return stops
            least = int(np.lexsort((sizes, ~weak))[0])
            stops = [s for s in stops if s in (0, last) or s not in stops[least : least + 2]]
        return [0, last // 2, last]

    def _stated(self, stops: Array) -> Array:
        """Rounded, so that each change is between the very values that are named."""
        gaps = np.diff(stops)
        nearest = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))
        digits = [words.digits_for(*pair) for pair in zip(stops, nearest, strict=True)]
        if self._is_time:
            days = self.course.model.design.variables[self.course.name].days_a_unit
            return np.round(stops * days) / days if gaps.min() * days > 10 else stops
        digits[0], digits[-1] = max(3, digits[0]), max(3, digits[-1])
        # Zero comes back from an argument such as log(x + 1) with a rounding error.
        stops = np.where(np.abs(stops) < 1e-12 * nearest, 0, stops)
        return np.array([float(f"{s:.{d - 1}e}") for s, d in zip(stops, digits, strict=True)])

    @property
    def _is_time(self) -> bool:
        column = self.course.column
        return column is not None and self.course.model.design.variables[column].kind == "time"

    def _text(self, value: float) -> str:
        model, column = self.course.model, self.course.column
        if column and self._is_time:
            return value_text(model, column, value)
        unit = model.design.variables[column].unit if column else None
        return with_unit(words.number(value, 12), unit)


def _turn(before: Difference, after: Difference) -> str:
    if not (before.is_clear and after.is_clear) or before.direction == after.direction:
        return ""
    return "a peak near " if before.value > 0 else "a low near "


def _moves(change: Difference) -> str:
    if not change.is_clear:
        return f"shows no clear change, at {change.figure()}"
    if change.form == "factor":
        return f"changes by {change.figure()}"
    return f"{'rises' if change.value > 0 else 'falls'} by {change.figure(signed=False)}"


def curve_shift(model: Model, place: int, pull: Array) -> str:
    """How far a row with this pull moves the curve that a design column is part of."""
    column = model.design.columns[place]
    course = Course(model, column.pieces[0][0])
    rows = course.rows(course.grid, dict(column.levels))
    if len(model.design.inputs) > 1:
        rows -= rows.mean(axis=0)  # Its height depends on the other features; its shape does not.
    shift = np.abs(rows[:, model.solution.kept] @ model.solution.inverse @ pull).max()
    size = difference_text(model.design, model.design.target.size(float(shift)))
    return f"the curve in {course.name} moves by up to {size}"


def spline_formulas(model: Model, places: list[int], digits: Callable[[float], str]) -> list[str]:
    """Factors whose product is the sum of these columns, which differ only in the first spline."""
    design = model.design
    factors: list[str] = []
    for spline, piece in design.columns[places[0]].pieces:
        weights = np.zeros(design.spline_factors[spline].spline)
        if factors:
            weights[piece] = 1
        else:
            weights[[design.columns[p].pieces[0][1] for p in places]] = model.estimates[places]
        factors.append(_by_stretch(model, spline, weights, digits))
    return factors


def _by_stretch(model: Model, place: int, weights: Array, digits: Callable[[float], str]) -> str:
    """One cubic for each stretch: the shorter sum of truncated cubes cancels where x is skewed."""
    spline, argument = model.design.splines[place], model.design.spline_factors[place].base
    x = spelled(argument)
    x = f"({x})" if isinstance(argument, Binary) else x
    knots = [digits(knot) for knot in spline.knots]
    within = [
        f"({x} < {knots[0]})",
        *(f"({x} >= {low})*({x} < {high})" for low, high in pairwise(knots)),
        f"({x} >= {knots[-1]})",
    ]
    cubics = (weights @ spline.cubics / spline.widths ** np.arange(4)[:, None]).T
    stretches = []
    for test, start, cubic in zip(within, spline.starts.tolist(), cubics.tolist(), strict=True):
        offset = f"({x}{'+' if start < 0 else '-'}{digits(abs(start))})"
        powers = "", f"*{offset}", f"*{offset}^2", f"*{offset}^3"
        terms = [(value, digits(abs(value)) + p) for value, p in zip(cubic, powers, strict=True)]
        if text := "".join(
            f" {'-' if value < 0 else '+'} {term}" for value, term in terms if value
        ):
            stretches.append(f"{test}*({'-' * (text[1] == '-')}{text[3:]})")
    return f"({' + '.join(stretches) or 0})"
