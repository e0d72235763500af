"""The unit of a quantity made of coefficients."""

from collections.abc import Callable

from slopewise.formula.expressions import (
    COMPARISONS,
    Binary,
    Call,
    Expression,
    Name,
    Number,
    columns_of,
    evaluate,
    spelled,
)
from slopewise.formula.questions import Question
from slopewise.model.model import Model
from slopewise.narrative.quantities import coefficient_unit
from slopewise.units.labels import degrees
from slopewise.units.powers import Powers, label_of, powers_of, product

# Marks the unit of a column that has no stated one. It may still cancel.
_UNSTATED = "\0"


def answer_unit(model: Model, question: Question) -> str | None:
    design = model.design

    def of_column(name: str) -> Powers:
        unit = design.variables[name].unit
        return powers_of(unit) if unit else {_UNSTATED + name: 1}

    def of_base(base: Expression) -> Powers:
        powers = _powers(base, of_column)
        return {_UNSTATED + spelled(base): 1} if powers is None else powers

    def of_name(name: str) -> Powers:
        if name in question.constants:
            return powers_of(question.constants[name][1])
        powers = of_base(design.formula.target)
        for base, power in design.columns[model.place_of[name]].powers:
            powers = product(powers, of_base(design.bases[base]), -power)
        return powers

    if (powers := _powers(question.quantity, of_name)) is None:
        return None
    unstated = any(label.startswith(_UNSTATED) for label in powers)
    if not unstated and not isinstance(question.quantity, Name):
        return label_of(powers)
    terms = (name for name in columns_of(question.quantity) if name not in question.constants)
    alike = next((term for term in terms if of_name(term) == powers), None)
    return alike and coefficient_unit(design, design.columns[model.place_of[alike]])


def _shifted(powers: Powers, sum_: Binary) -> Powers | None:
    """A constant moves a temperature's zero, which makes it another unit."""
    scale = degrees(label_of(powers))
    if scale == "degC" and sum_.operator == "+" and Number(273.15) in (sum_.left, sum_.right):
        return {"K": 1}
    return None if scale else powers


def _powers(expression: Expression, of_name: Callable[[str], Powers]) -> Powers | None:
    """None where unlike things are added."""
    match expression:
        case Name(name):
            return of_name(name)
        case Call("-" | "abs" | "sqrt" as function, argument):
            inner = _powers(argument, of_name)
            return inner and product({}, inner, 0.5 if function == "sqrt" else 1)
        case Binary(operator, left, right) if operator not in COMPARISONS:
            first, second = _powers(left, of_name), _powers(right, of_name)
            if first is None or second is None:
                return None
            if operator in "*/":
                return product(first, second, 1 if operator == "*" else -1)
            if operator == "^":
                fixed = not columns_of(right)
                return first and (product({}, first, float(evaluate(right, {}))) if fixed else None)
            if not (columns_of(left) and columns_of(right)):
                return _shifted(first or second, expression)
            return first if first == second else None
    return {}
