"""The difference that an interaction's coefficient is."""

from slopewise import words
from slopewise.formula.expressions import Name, columns_of, spelled
from slopewise.formula.tree import Factor
from slopewise.model.coding import DesignColumn
from slopewise.model.design import Design
from slopewise.model.model import Model
from slopewise.narrative.comparisons import Difference, with_interval
from slopewise.narrative.quantities import logged_target
from slopewise.narrative.steps import is_yes_or_no, level_step, per_unit
from slopewise.tables.columns import Key


def subject_of(column: DesignColumn) -> Key:
    """The feature whose slope or difference a column's sentence gives."""
    own = dict(column.levels)
    return next((key for key in column.keys if key not in own), column.keys[0])


def contrasted_levels(design: Design, column: DesignColumn) -> dict[Key, int]:
    """The levels that it compares with a baseline. In a nested term each has its own instead."""
    siblings = (other for other in design.columns if other.term == column.term)
    nested = {key for other in siblings for key, level in other.levels if not level}
    return {key: level for key, level in column.levels if key not in nested}


def is_built_on(higher: DesignColumn, lower: DesignColumn) -> bool:
    powers = dict(higher.powers)
    held = all(powers.get(base, 0) >= power for base, power in lower.powers)
    return higher.term != lower.term and held and set(lower.levels) <= set(higher.levels)


def _where_it_holds(design: Design, column: DesignColumn) -> str:
    """Higher terms add to a difference, except where their further factors vanish."""
    own, zeros = dict(column.powers), []
    for higher in (other for other in design.columns if is_built_on(other, column)):
        zeros += [f"{design.base_name(b)} is 0" for b, p in higher.powers if p > own.get(b, 0)]
        further = (key for key, _ in set(higher.levels) - set(column.levels))
        zeros += sorted(f"{key} is {design.levels[key][0]}" for key in further)
    return f", if {words.listed(dict.fromkeys(zeros))}" if zeros else ""


def _numeric_change(model: Model, base: int) -> tuple[str, str]:
    """A step from 0 to 1, or else a "per" that names its column."""
    expression = model.design.bases[base]
    name, per = spelled(expression, str), per_unit(model, base)
    if isinstance(expression, Name) and is_yes_or_no(model, name):
        return f"{name} is 1 rather than 0", ""
    return "", f"{per.removesuffix(f' of {name}')} of {name}"


def interaction_sentence(model: Model, place: int, margin: float, percent: str) -> str:
    """Empty for a column that is no interaction."""
    design, value = model.design, float(model.estimates[place])
    column = design.columns[place]
    subject, compared = subject_of(column), contrasted_levels(design, column)
    bases = [b for b, p in column.powers if p == 1 and subject not in columns_of(design.bases[b])]
    partners = [key for key in compared if key != subject]
    if not (bases or partners) or (subject in design.levels and subject not in compared):
        return ""
    names = {key: f"{key}[{design.levels[key][level]}]" for key, level in column.levels}
    rest = [Factor(design.bases[base], power).spelled(str) for base, power in column.powers]
    if partners:
        del names[partners[-1]]
        change, per = level_step(model, partners[-1], compared[partners[-1]]).change, ""
    else:
        rest.remove(design.base_name(bases[-1]))
        change, per = _numeric_change(model, bases[-1])
    holds, ending = _where_it_holds(design, column), f" where {change}" if change else ""
    two_way = len(column.levels) + sum(power for _, power in column.powers) == 2
    plain = all(isinstance(design.bases[base], Name) for base, _ in column.powers)
    steps = subject in design.levels or is_yes_or_no(model, subject)
    if two_way and steps and change:
        difference = Difference(design, value, margin, percent)
        ratio = " (one ratio over the other)" * (difference.form != "fitted")
        return f" The difference in differences{ratio} is {difference.figure()}{holds}."
    what = "That difference" if steps else "The slope"
    if not (two_way and plain) or logged_target(design):
        what = f"The coefficient of {':'.join([*rest, *names.values()])}"
    return f" {what} changes by {with_interval(value, margin, percent, per)}{ending}{holds}."
