"""A model in other units. The working columns stay as they are; only the way back changes."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from slopewise.errors import UnitError
from slopewise.formula.expressions import (
    LOG_BASES,
    Binary,
    Call,
    Expression,
    Name,
    Number,
    columns_of,
    evaluate,
    is_condition,
    spelled,
)
from slopewise.formula.terms import Formula
from slopewise.model.derived_units import ratio_scaled
from slopewise.model.design import Axis
from slopewise.model.model import Model
from slopewise.model.splines import Spline
from slopewise.tables.columns import AsCategory, Column, Key, name_of
from slopewise.units.changes import Change
from slopewise.units.labels import has_arbitrary_zero

Affine = tuple[float, float]


def affine(expression: Expression, changes: Mapping[Key, Change]) -> Affine:
    """The factor and offset that take the expression's old values to its new ones."""
    touched = [name for name in columns_of(expression) if name in changes]
    if not touched:
        return 1.0, 0.0
    match expression:
        case Name(name):
            return changes[name].factor, changes[name].offset
        case Call(function, argument):
            factor, offset = affine(argument, changes)
            if function == "-":
                return factor, -offset
            if function == "abs" and not offset:
                return factor, 0.0
            if function == "exp" and factor == 1:
                return math.exp(offset), 0.0
            if function in LOG_BASES and not offset:
                return 1.0, math.log(factor, LOG_BASES[function])
            if function == "sqrt" and not offset:
                return math.sqrt(factor), 0.0
        case Binary():
            if found := _affine_of_pair(expression, changes):
                return found
    raise _changes_the_model(touched[0], f"{spelled(expression, str)} would be another quantity")


def _affine_of_pair(pair: Binary, changes: Mapping[Key, Change]) -> Affine | None:
    left, left_offset = affine(pair.left, changes)
    right, right_offset = affine(pair.right, changes)
    fixed_left, fixed_right = (
        None if columns_of(side) else float(evaluate(side, {})) for side in (pair.left, pair.right)
    )
    if is_condition(pair):
        # A threshold is restated with its column. Two columns must change alike.
        alike = math.isclose(left, right) and math.isclose(left_offset, right_offset)
        alike |= fixed_left is not None or fixed_right is not None
        return (1.0, 0.0) if alike else None
    if pair.operator in "+-":
        sign = 1 if pair.operator == "+" else -1
        if fixed_right is not None:
            return left, left_offset + sign * fixed_right * (1 - left)
        if fixed_left is not None:
            return right, sign * right_offset + fixed_left * (1 - right)
        return (left, left_offset + sign * right_offset) if math.isclose(left, right) else None
    if pair.operator == "^":
        return None if left_offset or fixed_right is None else (left**fixed_right, 0.0)
    if fixed_right is not None:
        return left, float(evaluate(Binary(pair.operator, Number(left_offset), pair.right), {}))
    if left_offset or right_offset:
        scaled = pair.operator == "*" and fixed_left is not None
        return (right, right_offset * (fixed_left or 0)) if scaled else None
    return left * right if pair.operator == "*" else left / right, 0.0


class Thresholds:
    """Conditions in the new units, so that they hold in the same rows: x > 1 as x > 60."""

    def __init__(self, formula: Formula, changes: Mapping[Key, Change]) -> None:
        self._changes = changes
        self._texts: dict[str, str] = {}
        terms = (tuple(replace(f, base=self._restated(f.base)) for f in t) for t in formula.terms)
        self.formula = replace(formula, target=self._restated(formula.target), terms=tuple(terms))

    def _restated(self, expression: Expression) -> Expression:
        match expression:
            case Call(function, argument):
                return Call(function, self._restated(argument))
            case Binary(operator, left, right) if is_condition(expression):
                new = Binary(operator, self._side(left, right), self._side(right, left))
                if new != expression:
                    self._texts[spelled(expression, str).replace(" ", "")] = spelled(new, str)
                return new
            case Binary(operator, left, right):
                return Binary(operator, self._restated(left), self._restated(right))
        return expression

    def _side(self, side: Expression, other: Expression) -> Expression:
        if columns_of(side) or (moved := affine(other, self._changes)) == (1, 0):
            return self._restated(side)
        # Rounded, so that a new row typed at the threshold falls on it.
        return Number(float(f"{evaluate(side, {}) * moved[0] + moved[1]:.14g}"))

    def respelt(self, text: str) -> str:
        """Text that names terms, with their conditions as they now read."""
        if not self._texts:
            return text
        choices = "|".join(" *".join(map(re.escape, old)) for old in self._texts)
        pattern = rf"(?<![\w.])(?:{choices})(?!\.?\w)"
        return re.sub(pattern, lambda found: self._texts[found[0].replace(" ", "")], text)


def misread_temperatures(formula: Formula, columns: Mapping[Key, Column]) -> dict[str, Expression]:
    """Each column in °C or °F that is used as if its zero were absolute, and where."""
    return {
        name: expression
        for expression in (formula.target, *(factor.base for factor in formula.factors))
        for name in ratio_scaled(expression)
        if has_arbitrary_zero(columns[name].unit)
    }


def _changes_the_model(column: str, reason: str) -> UnitError:
    return UnitError(
        f"Converting {column} would change the model, not just restate it: {reason}. "
        "Convert the column in the data and fit again."
    )


def _moved(axis: Axis, expression: Expression, free: bool, changes: Mapping[Key, Change]) -> Axis:
    factor, offset = affine(expression, changes)
    if offset and not free:
        column = next(name for name in columns_of(expression) if name in changes)
        shifted = spelled(expression, str)
        raise _changes_the_model(column, f"it shifts {shifted}, and no lower term can absorb that")
    return Axis(axis.centre * factor + offset, axis.scale / factor)


def _with_moved_knots(spline: Spline, base: Expression, changes: Mapping[Key, Change]) -> Spline:
    factor, offset = affine(base, changes)
    return Spline(tuple(knot * factor + offset for knot in spline.knots))


def _converted(column: Column, change: Change | None) -> Column:
    if change is None:
        return column
    return column.in_unit(change.new, change.factor)


def converted(
    model: Model, changes: Mapping[Key, Change], of_target: Mapping[Key, Change] | None = None
) -> Model:
    """`of_target` is for a target that moves otherwise than its columns do."""
    design, coding, totals = model.design, model.design.coding, model.totals
    for key in design.levels:
        cycle = isinstance(key, AsCategory) and key.season is not None and key.name in changes
        if cycle and design.variables[name_of(key)].kind != "time":
            raise _changes_the_model(name_of(key), f"{key} counts in its present units")
    moving = zip(design.axes, coding.bases, coding.centred, strict=True)
    variables = {key: _converted(held, changes.get(key)) for key, held in design.variables.items()}
    axes = tuple(_moved(axis, base, free, changes) for axis, base, free in moving)
    target = _moved(
        design.target, design.formula.target, bool(design.constant), of_target or changes
    )
    splined = zip(design.splines, coding.splines, strict=True)
    splines = tuple(_with_moved_knots(spline, term.base, changes) for spline, term in splined)
    factor, offset = np.array([affine(Name(key), changes) for key in design.numeric]).T
    lows, highs = totals.lows * factor + offset, totals.highs * factor + offset
    totals = replace(
        totals, lows=lows, highs=highs, sums=totals.sums * factor + offset * model.mass
    )
    design = replace(design, variables=variables, axes=axes, target=target, splines=splines)
    thresholds = Thresholds(design.formula, changes)
    focus = tuple(map(thresholds.respelt, design.focus))
    design = replace(design, formula=thresholds.formula, focus=focus)
    return Model(design, totals, model.solution)
