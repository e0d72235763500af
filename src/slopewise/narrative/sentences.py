"""Each coefficient as a sentence that compares rows and never claims a cause."""

import math
from dataclasses import dataclass, field

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.formula.expressions import Name, columns_of, inverted, is_condition, logged
from slopewise.inference.covariance import Covariance
from slopewise.model.coding import DesignColumn
from slopewise.model.course import Course
from slopewise.model.model import Model
from slopewise.narrative.comparisons import Difference, on_one_scale, with_interval
from slopewise.narrative.curves import CurveReading
from slopewise.narrative.interactions import contrasted_levels, interaction_sentence, subject_of
from slopewise.narrative.quantities import logged_target, target_unit, unit_of, value_text
from slopewise.narrative.steps import Step, base_step, column_step, is_yes_or_no, level_step
from slopewise.tables.columns import Key
from slopewise.units.labels import with_unit

Point = dict[Key, float]
"""A value for each numeric column, and a level's place for each category."""
_NAMED_FEATURES = 5
# Beyond e to this power, a typical value says less than its log.
_LARGEST_LOG = 27.0
# A part of a comparison this small beside the whole is rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Narrator:
    model: Model
    quoted: Covariance
    margins: Array
    _said: dict[int, str] = field(default_factory=dict, init=False)

    def sentence(self, place: int) -> str:
        if place not in self._said:
            self._said[place] = self._worded(place)
        return self._said[place]

    def _worded(self, place: int) -> str:
        model, design = self.model, self.model.design
        column = design.columns[place]
        if place in model.swallowed:
            return f"{column.name} has no estimate, because the absorbed levels account for it."
        if place in model.redundant:
            return f"{column.name} has no estimate, because it adds nothing to the terms before it."
        if not place or place in design.constant:
            return self._level(place)
        if column.pieces:
            return self._curves[column.label]
        is_plain = len(column.levels) + sum(power for _, power in column.powers) == 1
        if is_plain and design.columns[place].stands_alone:
            return self._plain(place) + self._held_fixed(set(design.columns[place].keys)) + "."
        if is_plain and column.powers and is_condition(design.bases[column.powers[0][0]]):
            return self._jump(place)
        return self._at_stated_values(place)

    @cached_property
    def _curves(self) -> dict[str, str]:
        """A spline's columns share one reading."""
        columns = {column.label: column for column in self.model.design.columns if column.pieces}
        return {label: self._curve(column) for label, column in columns.items()}

    def _curve(self, column: DesignColumn) -> str:
        design, course = self.model.design, Course(self.model, column.pieces[0][0])
        own = columns_of(design.bases[course.base])
        crossed = (c for c in design.columns if c.keys and set(own) & set(c.keys))
        partners = list(dict.fromkeys(k for c in crossed for k in c.keys if k not in own))
        points = [self._typical | dict(column.levels)]
        if varied := [k for k in column.keys if k in partners and k not in design.levels]:
            ends = (points[0] | {varied[0]: end} for end in self._low_and_high(varied[0]))
            points = [point for point in ends if point != points[0]]
        held = self._held_fixed({*own, *partners})
        return " ".join(
            CurveReading(course, self.quoted, point).sentence(
                words.listed((self._state(key, point) for key in partners), 8), held
            )
            for point in points
        )

    def _held_fixed(self, stated: set[Key]) -> str:
        absorbed = words.listed(self.model.design.formula.absorbed)
        return self._alike(stated) + f", once each {absorbed} has its own level" * bool(absorbed)

    def _alike(self, stated: set[Key]) -> str:
        features = self.model.design.features
        first = features[: _NAMED_FEATURES + len(stated)]
        others = [str(key) for key in first if key not in stated]
        if (count := len(features) - len(stated)) > _NAMED_FEATURES:
            return f", comparing rows alike in {words.listed(others, 4, total=count)}"
        return f", comparing rows with the same {words.listed(others)}" if others else ""

    def _level(self, place: int) -> str:
        """The intercept, or a level's own intercept where the model has no common one."""
        model, design = self.model, self.model.design
        own = dict(design.columns[place].levels)
        zeros = []
        for number, base in enumerate(design.bases):
            zero, column = (
                inverted(base, design.origin(number)),
                design.variables[columns_of(base)[0]],
            )
            if zero is None or not math.isfinite(zero):
                zeros.append(f"{design.base_name(number)} is {words.number(design.origin(number))}")
            else:
                value = column.moment(zero) if column.kind == "time" else words.number(float(zero))
                zeros.append(f"{columns_of(base)[0]} is {value}")
        zeros = list(dict.fromkeys(zeros))
        if len(zeros) > _NAMED_FEATURES:
            zeros = ["every numeric term is 0"]
        levels = design.levels.items()
        zeros += [f"{key} is {names[own.get(key, 0)]}" for key, names in levels]
        value, margin = model.estimates[place], self.margins[place]
        what, unit = f"the fitted {design.target_name}", target_unit(design)
        ends = np.array([value, value - margin, value + margin])
        log = logged_target(design)
        if log and np.nanmax(np.abs(ends)) * log[1] < _LARGEST_LOG:
            what, unit = f"the typical (median) {log[0]}", unit_of(design, Name(log[0]))
            ends = inverted(design.formula.target, ends)
        margin = (float(ends[2]) - float(ends[1])) / 2
        interval = f" ({self.quoted.percent} interval {words.span(*ends[1:])})" * (margin > 0)
        opening = f"Where {words.listed(zeros, 8)}" if zeros else "Over all rows"
        return f"{opening}, {what} is {with_unit(words.measured(ends[0], margin), unit)}{interval}."

    def _plain(self, place: int) -> str:
        model, column = self.model, self.model.design.columns[place]
        if column.levels:
            step = level_step(model, *column.levels[0])
        else:
            step = base_step(model, column.powers[0][0])
        value, margin = model.estimates[place] * step.size, self.margins[place] * step.size
        moved = Difference(model.design, value, margin, self.quoted.percent, step.as_fitted)
        return f"Where {step.change}, {moved.clause(step.per)}"

    def _jump(self, place: int) -> str:
        """A condition whose column is in other terms too."""
        design = self.model.design
        (own,) = design.columns[place].powers
        crossed = [column for column in design.columns if own in column.powers]
        zeros = [f"{design.base_name(b)} is 0" for c in crossed for b, _ in c.powers if b != own[0]]
        zeros += [f"{key} is {design.levels[key][0]}" for c in crossed for key, _ in c.levels]
        where = f", if {words.listed(dict.fromkeys(zeros))}" * bool(zeros)
        return f"{self._plain(place)}{where}, apart from what the other terms add."

    def _is_yes_or_no(self, key: Key) -> bool:
        return is_yes_or_no(self.model, key)

    def _rounded(self, key: Key, value: float) -> float:
        low, high = self.model.ranges[key]
        digits = words.digits_for(value, high - low)
        return min(high, max(low, float(f"{value:.{digits - 1}e}")))

    @cached_property
    def _typical(self) -> Point:
        design, means = self.model.design, self.model.means
        varied = [key for key in design.features if key in means and not self._is_yes_or_no(key)]
        return dict.fromkeys(design.features, 0.0) | {k: self._rounded(k, means[k]) for k in varied}

    def _low_and_high(self, key: Key) -> tuple[float, float]:
        if self._is_yes_or_no(key):
            return 0, 1
        model, place = self.model, self.model.design.plain_column(key)
        (low, high), mean = model.ranges[key], model.means[key]
        sd = model.spreads[place] / math.sqrt(model.mass) if place else math.inf
        below = self._rounded(key, max(mean - sd, low + (mean - low) / 4))
        return below, self._rounded(key, min(mean + sd, high - (high - mean) / 4))

    def _state(self, key: Key, point: Point) -> str:
        levels = self.model.design.levels.get(key)
        value = levels[int(point[key])] if levels else value_text(self.model, key, point[key])
        return f"{key} is {value}"

    def _row(self, point: Point, along: int = -1) -> Array:
        design = self.model.design
        levels = {key: int(point[key]) for key in design.levels}
        return design.row(self.model.bases_at(point), levels, along)

    def _contrast(self, key: Key, level: int, point: Point) -> tuple[Step, Array]:
        """The working row that compares at one point: levels, the ends of a step, or a slope."""
        model, design = self.model, self.model.design
        if key in design.levels:
            row = self._row(point | {key: level}) - self._row(point | {key: 0})
            return level_step(model, key, level), row
        bases = [n for n, base in enumerate(design.bases) if key in columns_of(base)]
        if len(bases) == 1 and (logged(design.bases[bases[0]]) or (None,))[0] == Name(str(key)):
            step = base_step(model, bases[0])
            if step.per:
                return step, self._row(point, bases[0])
            return step, self._row(point | {key: point[key] * math.exp(step.size)}) - self._row(
                point
            )
        step = column_step(model, key)
        if not step.per:
            return step, self._row(point | {key: point[key] + step.size}) - self._row(point)
        # A condition jumps, and has no slope.
        bases = [n for n in bases if not is_condition(design.bases[n])] or bases
        nudge = 1e-6 * (abs(point[key]) or 1)
        above, below = (model.bases_at(point | {key: point[key] + d}) for d in (nudge, -nudge))
        rates = {
            n: 1 if design.bases[n] == Name(str(key)) else (above[n] - below[n]) / (2 * nudge)
            for n in bases
        }
        return step, np.sum([self._row(point, n) * rates[n] for n in bases], axis=0)

    def _differences(self, rows: Array) -> list[Difference]:
        model = self.model
        values, margins = self.quoted.of_rows(model, rows)
        if not model.has_noise:
            terms = np.abs(rows * model.working_sizes[-1] / (model.working_sizes[:-1] + 1e-300))
            values[np.abs(values) < _ROUNDING * model.design.target.size(terms.max(axis=1))] = 0
        pairs = zip(values.tolist(), margins.tolist(), strict=True)
        return on_one_scale([Difference(model.design, *p, self.quoted.percent) for p in pairs])

    def _is_estimable(self, rows: Array) -> bool:
        if not self.model.redundant:
            return True
        null = self.model.null_space
        sizes = np.abs(rows).max() * np.abs(null).max(axis=0)
        return bool((np.abs(rows @ null) <= 1e-7 * sizes).all())

    def _at_stated_values(self, place: int) -> str:
        design, percent = self.model.design, self.quoted.percent
        column = design.columns[place]
        own, key = dict(column.levels), subject_of(column)
        partners = dict.fromkeys(
            k for p in design.places[key] for k in design.columns[p].keys if k != key
        )
        bends = key not in own and self._bends(key)
        stated = [key] * bends + list(partners)
        points = self._points(column, key, column.keys)
        contrasts = [self._contrast(key, max(1, own.get(key, 1)), point) for point in points]
        step, rows = contrasts[0][0], np.nan_to_num([row for _, row in contrasts])
        if not self._is_estimable(rows):
            figure = with_interval(self.model.estimates[place], self.margins[place], percent)
            return (
                f"The coefficient of {column.name} is {figure}, but it has no plain meaning: some "
                "terms repeat others, or a combination has no rows."
            )
        clauses, differences = [], self._differences(rows)
        for point, moved in zip(points, differences, strict=True):
            where = words.listed((self._state(k, point) for k in stated), 8)
            clauses.append(moved.figure(step.per) + f" if {where}" * bool(where))
        ending = self._held_fixed({key, *partners}) + "."
        ending += interaction_sentence(self.model, place, self.margins[place], percent)
        if step.per:
            return f"{key} has no single slope. It is {', and '.join(clauses)}{ending}"
        subject = differences[0].subject
        return f"Where {step.change}, {subject} differs by {', and by '.join(clauses)}{ending}"

    def _bends(self, key: Key) -> bool:
        design = self.model.design
        if any(key in columns_of(factor.base) for factor in design.spline_factors):
            return True
        held = (pair for place in design.places[key] for pair in design.columns[place].powers)
        powers = {pair for pair in held if key in columns_of(design.bases[pair[0]])}
        base = design.bases[next(iter(powers))[0]]
        straight = base == Name(str(key)) or (logged(base) or (None,))[0] == Name(str(key))
        return len(powers) > 1 or next(iter(powers))[1] > 1 or not straight

    def _points(self, column: DesignColumn, key: Key, keys: tuple[Key, ...]) -> list[Point]:
        """A main effect is read at the typical row; a higher term on both sides of it."""
        own = dict(column.levels)
        point = self._typical | {k: level for k, level in own.items() if k != key}
        varied = next((k for k in keys if k != key and k not in own), None)
        powers = [(self.model.design.bases[base], power) for base, power in column.powers]
        if varied is None and powers and powers != [(Name(str(key)), 1)] and self._bends(key):
            varied = key
        compared = [k for k in contrasted_levels(self.model.design, column) if k != key]
        if compared and varied in (None, key):
            return [point | {compared[-1]: 0}, point]
        return [point | {varied: end} for end in self._low_and_high(varied)] if varied else [point]
