"""The unit of a quantity made of coefficients, and its constants brought to that unit."""

from collections.abc import Callable, Collection
from dataclasses import replace

from slopewise.errors import FormulaError, UnitError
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
from slopewise.narrative.asking import baseline_terms, terms_of
from slopewise.narrative.quantities import coefficient_unit
from slopewise.units.changes import change_of
from slopewise.units.labels import degrees, singular
from slopewise.units.powers import Powers, label_of, powers_of, product

# Marks the unit of a column that has no stated one. It may still cancel.
_UNSTATED = "\0"
_PURE = "dimensionless"


def in_one_unit(model: Model, question: Question) -> tuple[Question, str | None]:
    """The question with what it adds or tests against converted, and its answer's unit."""
    design, baselines = model.design, baseline_terms(model)

    def of_column(name: str) -> Powers:
        unit = design.variables[name].unit
        return powers_of(unit) if unit else {_UNSTATED + name: 1}

    def of_base(base: Expression) -> Powers:
        _, powers = _matched(base, of_column, ())
        return {_UNSTATED + spelled(base): 1} if powers is None else powers

    def of_name(name: str) -> Powers:
        if name in question.constants:
            return powers_of(question.constants[name][1])
        powers = of_base(design.formula.target)
        for base, power in design.columns[model.place_of[baselines.get(name, name)]].powers:
            powers = product(powers, of_base(design.bases[base]), -power)
        return powers

    quantity, powers = _matched(question.quantity, of_name, question.constants)
    against = question.against
    if against is not None and columns_of(against):
        against = _brought(*_matched(against, of_name, question.constants), powers)
    matched = replace(question, quantity=quantity, against=against)
    if not powers:
        return matched, None
    if not _is_unstated(powers) and not isinstance(quantity, Name):
        return matched, label_of(powers)
    alike = next((term for term in terms_of(model, question) if of_name(term) == powers), None)
    return matched, alike and coefficient_unit(design, design.columns[model.place_of[alike]])


def _is_unstated(powers: Powers) -> bool:
    return any(label.startswith(_UNSTATED) for label in powers)


def _brought(part: Expression, have: Powers | None, want: Powers | None) -> Expression:
    """`part` in the unit `want`."""
    opening = f"--ask cannot match the unit of {spelled(part, str)}"
    if have is None or want is None or _is_unstated(product(have, want, -1)):
        raise FormulaError(
            f"{opening} with a quantity whose unit is not known. "
            "Give its columns units with --unit, or write plain numbers."
        )
    old, new = label_of(have), label_of(want)
    ratio: Powers = {}
    for label, power in product(have, want, -1).items():
        ratio = product(ratio, {degrees(label) or singular(label): power})
    if not ratio:
        return part
    above, below = ({k: s * n for k, n in ratio.items() if s * n > 0} for s in (1, -1))
    try:
        change = change_of("", label_of(above) or _PURE, label_of(below) or _PURE)
    except UnitError:
        change = None
    # A temperature may be a point on its scale or a difference, and the two convert differently.
    if change is None or degrees(old) or degrees(new):
        remedy = f"Write it in {new}." if new else "Write it with no unit."
        raise FormulaError(f"{opening} with {new or 'a pure number'}. {remedy}")
    return Binary("*", part, Number(change.factor))


def _shifted(powers: Powers, sum_: Binary) -> Powers | None:
    """A constant moves a temperature's zero, which makes it another unit."""
    scale = degrees(label_of(powers))
    if scale == "degC" and sum_.operator == "+" and Number(273.15) in (sum_.left, sum_.right):
        return {"K": 1}
    return None if scale else powers


def _matched(
    expression: Expression, of_name: Callable[[str], Powers], constants: Collection[str]
) -> tuple[Expression, Powers | None]:
    """With its sums of constants in one unit, and its own; None where unlike terms are added."""
    match expression:
        case Name(name):
            return expression, of_name(name)
        case Call(function, argument):
            argument, inner = _matched(argument, of_name, constants)
            power = {"-": 1, "abs": 1, "sqrt": 0.5}.get(function)
            return Call(function, argument), (inner and product({}, inner, power)) if power else {}
        case Binary(operator, left, right) if operator not in COMPARISONS:
            left, first = _matched(left, of_name, constants)
            right, second = _matched(right, of_name, constants)
            whole = Binary(operator, left, right)
            named = [set(columns_of(side)) for side in (left, right)]
            if operator in "+-" and all(named) and first != second:
                stated = [any(name in constants for name in names) for names in named]
                if stated[1] and not named[0] <= set(constants):
                    return Binary(operator, left, _brought(right, second, first)), first
                if stated[0]:
                    return Binary(operator, _brought(left, first, second), right), second
            return whole, None if first is None or second is None else _joined(whole, first, second)
    return expression, {}


def _joined(pair: Binary, first: Powers, second: Powers) -> Powers | None:
    if pair.operator in "*/":
        return product(first, second, 1 if pair.operator == "*" else -1)
    if pair.operator == "^":
        fixed = not columns_of(pair.right)
        return first and (product({}, first, float(evaluate(pair.right, {}))) if fixed else None)
    if not (columns_of(pair.left) and columns_of(pair.right)):
        return _shifted(first or second, pair)
    return first if first == second else None
