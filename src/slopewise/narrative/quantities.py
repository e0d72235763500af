"""A model's numbers with their units, and a check's typed phrases as text."""

import math
from collections.abc import Callable

from slopewise import words
from slopewise.checks import finding
from slopewise.formula.expressions import Expression, Name, logged
from slopewise.formula.tree import Factor
from slopewise.inference.covariance import Covariance
from slopewise.model.coding import DesignColumn
from slopewise.model.derived_units import derived_unit
from slopewise.model.design import Design
from slopewise.model.model import Model
from slopewise.model.submodels import relations
from slopewise.tables.columns import Key
from slopewise.units.labels import rate, with_unit

# A ratio beyond e to this power, about a million, is clearer as its log.
LARGEST_LOG = 14.0
# Below this log, the percentages up and down are much the same.
_SYMMETRIC = 0.1


def unit_of(design: Design, expression: Expression) -> str | None:
    return derived_unit(expression, lambda name: design.variables[name].unit)


def logged_target(design: Design) -> tuple[str, float] | None:
    """The column, if the target is its log, and the natural log of that log's base."""
    log = logged(design.formula.target)
    return (log[0].name, math.log(log[1])) if log and isinstance(log[0], Name) else None


def target_unit(design: Design) -> str | None:
    return unit_of(design, design.formula.target)


def coefficient_unit(design: Design, column: DesignColumn) -> str | None:
    """ "points per hour"; None if nothing in it has a unit."""
    bases = [(design.bases[base], power) for base, power in column.powers]
    top = target_unit(design)
    if (log := logged(design.formula.target)) and (inner := unit_of(design, log[0])):
        top = f"{design.target_name.partition('(')[0]}({inner})"
    if not bases or not (top or any(unit_of(design, base) for base, _ in bases)):
        return top
    bottoms = [
        (unit_of(design, base) or f"unit of {Factor(base).spelled(str)}", power)
        for base, power in bases
    ]
    return rate(top or f"units of {design.target_name}", bottoms)


def value_text(model: Model, column: Key, value: float) -> str:
    """A column's value with its unit, to as many digits as its range calls for."""
    held = model.design.variables[column]
    low, high = model.ranges[column]
    if held.kind == "time":
        whole_days = (high - low) * held.days_a_unit > 10
        return held.moment(value)[: 10 if whole_days else None]
    digits = max(3, words.digits_for(value, high - low))
    return with_unit(words.number(value, digits), held.unit)


def difference_text(design: Design, size: float, digits: int = 2, *, ratio: bool = True) -> str:
    """A distance in the target, up or down. `ratio` reads a log's as a percentage or a factor."""
    log = logged_target(design) if ratio else None
    if log and (natural := abs(size) * log[1]) < LARGEST_LOG:
        if natural < _SYMMETRIC:
            return f"{words.number(100 * natural, 2)}%"
        factor = math.exp(natural)
        return f"a factor of {words.number(factor, 3 if factor < 2 else 2)}"
    amount, unit = words.number(size, digits), target_unit(design)
    if unit or isinstance(design.formula.target, Name):
        return with_unit(amount, unit, difference=True)
    return f"{amount} in {design.target_name}"


def coefficient_writer(
    model: Model, place: int, quoted: Covariance | None = None
) -> Callable[[float, int], str]:
    """Rounds a value as the table rounds this coefficient, with so many further digits."""
    margins = (quoted or Covariance.classical(model)).margins(model, model.loadings[[place]])
    margin = float(margins[0]) if margins[0] > 0 else None
    return lambda value, further: words.measured(value, margin, further)


def rendered(
    phrase: finding.Phrase,
    model: Model,
    refit: finding.Proposal | None = None,
    quoted: Covariance | None = None,
) -> str:
    parts = list(finding.parts_of(phrase))
    refitted = refit.model if isinstance(refit, finding.Refit) else model
    # Gaps that are compared with each other keep their proportion only on the fitted scale.
    lone_gap = sum(isinstance(part, finding.Gap) for part in parts) == 1

    def value(estimate: finding.Estimate) -> float:
        source = refitted if estimate.refitted else model
        return float(source.estimates[source.place_of[estimate.term]])

    def writer(estimate: finding.Estimate) -> Callable[[float, int], str]:
        alike = refitted.design.formula.target == model.design.formula.target
        if estimate.refitted and not (alike and estimate.term in model.place_of):
            return coefficient_writer(refitted, refitted.place_of[estimate.term])
        return coefficient_writer(model, model.place_of[estimate.term], quoted)

    def gap(size: float) -> str:
        return difference_text(model.design, model.design.target.size(size), ratio=lone_gap)

    text = ""
    while parts:
        match parts:
            case [finding.Estimate() as new, ", not ", finding.Estimate() as old, *parts]:
                text += words.contrasted(value(new), value(old), writer(old))
            case [finding.Estimate() as one, *parts]:
                text += writer(one)(value(one), 0)
            case [finding.Gap(size), *parts]:
                text += gap(size)
            case [part, *parts]:
                text += _part(part, model)
    return text


def _part(part: finding.Part, model: Model) -> str:
    match part:
        case finding.Value(column, value):
            return value_text(model, column, value)
        case finding.Relations():
            names = ["", *(column.name for column in model.design.columns[1:])]
            sums = (
                f"{names[place]} = {_sum([(weight, names[p]) for p, weight in parts.items()])}"
                for place, parts in relations(model).items()
            )
            return words.listed(sums, 4)
    return str(part)


def _sum(parts: list[tuple[float, str]]) -> str:
    text = ""
    for weight, name in sorted(parts, key=lambda part: not part[1])[:8]:
        size = words.number(abs(weight), 6)
        text += " - " if weight < 0 else " + "
        text += size if not name else name if size == "1" else f"{size} × {name}"
    text = text.removeprefix(" + ") if text.startswith(" + ") else text.replace(" - ", "-", 1)
    return (text or "0") + (" + ..." if len(parts) > 8 else "")
