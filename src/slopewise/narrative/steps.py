"""How two rows that are compared differ in one feature."""

import math
from dataclasses import dataclass

from slopewise import words
from slopewise.formula.expressions import Binary, Name, columns_of, is_condition, logged, spelled
from slopewise.model.model import Model
from slopewise.narrative.quantities import logged_target, unit_of
from slopewise.tables.columns import Key
from slopewise.units.labels import singular, with_unit

_PER_LOG = {2.0: "doubling of", 10.0: "tenfold rise in"}
# A derived quantity with at least this SD really spans a step of 1.
_SPANS_ONE = 0.25


@dataclass(frozen=True)
class Step:
    change: str
    """ "hours is higher"."""
    size: float = 1.0
    """In units of the coefficient's column."""
    per: str = ""
    """ " per hour", if it is read as a slope."""
    as_fitted: bool = False
    """Whether a logged target stays on its log scale."""


def is_yes_or_no(model: Model, key: Key) -> bool:
    place = model.design.plain_column(key)
    if place is None or model.ranges[key] != (0, 1):
        return False
    share = model.means[key]
    return math.isclose(model.spreads[place] ** 2 / model.mass, share * (1 - share))


def level_step(model: Model, key: Key, level: int) -> Step:
    levels = model.design.levels[key]
    return Step(f"{key} is {levels[level]} rather than {levels[0]}")


def per_unit(model: Model, base: int) -> str:
    """ " per hour", or " per unit of x"."""
    expression = model.design.bases[base]
    name, unit = spelled(expression, str), unit_of(model.design, expression)
    if unit and isinstance(expression, Name):
        return f" per {singular(unit)}"
    return f" per {singular(unit or 'unit')} of {name}"


def column_step(model: Model, key: Key) -> Step:
    if is_yes_or_no(model, key):
        return Step(f"{key} is 1 rather than 0")
    column = model.design.variables[key]
    higher = "later" if column.kind == "time" else "higher"
    if not logged_target(model.design):
        return Step(f"{key} is {higher}", per=f" per {singular(column.unit or f'unit of {key}')}")
    low, high = model.ranges[key]
    # Percentages compound, so the step must be one that the data really span.
    size = 10.0 ** math.floor(math.log10(high - low)) if 0 < high - low < 1 else 1.0
    size = 10.0 ** math.floor(math.log10(high - low) - 1) if high - low >= 1000 else size
    step = with_unit(words.number(size), column.unit, difference=True)
    return Step(f"{key} is {step} {higher}", size)


def base_step(model: Model, base: int) -> Step:
    """For a quantity of the formula, such as x, log(x) or 1/x."""
    expression, relative = model.design.bases[base], logged_target(model.design) is not None
    if isinstance(expression, Name):
        return column_step(model, expression.name)
    if is_condition(expression):
        return Step(f"{spelled(expression, str)} is true rather than false")
    if log := logged(expression):
        inner = spelled(log[0], str)
        if log[1] in _PER_LOG:
            return Step(f"{inner} is higher", per=f" per {_PER_LOG[log[1]]} {inner}")
        percent = 1 if relative else 10
        return Step(f"{inner} is {percent}% higher", math.log1p(percent / 100))
    name, place = spelled(expression, str), model.design.linear_column(base)
    reciprocal = isinstance(expression, Binary) and not columns_of(expression.left)
    spans = place and model.spreads[place] >= _SPANS_ONE * math.sqrt(model.mass)
    if relative and spans and not reciprocal:
        return Step(f"{name} is 1 higher")
    return Step(f"{name} is higher", per=per_unit(model, base), as_fitted=True)
