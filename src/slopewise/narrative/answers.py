"""Answers to `--ask`: quantities made of coefficients, with their intervals and in words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from slopewise import words
from slopewise.arrays import defined
from slopewise.errors import FormulaError
from slopewise.formula.expressions import Binary, Call, Expression, Number, columns_of, spelled
from slopewise.formula.questions import Question
from slopewise.inference.covariance import Covariance
from slopewise.inference.delta import Delta
from slopewise.inference.monotone import carried
from slopewise.model.conversion import converted
from slopewise.model.model import Model
from slopewise.narrative.answer_units import in_one_unit
from slopewise.narrative.asking import baseline_terms, question_of, terms_of
from slopewise.units.changes import Change
from slopewise.units.labels import with_unit

# With a denominator's margin beyond this share of it, a ratio's true interval is lopsided.
_LOOSE = 0.5


@dataclass(frozen=True)
class Answer:
    expression: str
    estimate: float | None = None
    std_error: float | None = None
    interval: tuple[float, float] | None = None
    """None also where it is unbounded."""
    p_value: float | None = None
    """Of the test against "= VALUE", if there is one."""
    unit: str | None = None
    sentence: str = ""

    def __str__(self) -> str:
        return words.visible(self.sentence)


def answer(model: Model, quoted: Covariance, text: str) -> Answer:
    question, unit = in_one_unit(model, question_of(model, text))
    constants = {name: held[0] for name, held in question.constants.items()}
    delta = Delta(model, quoted, constants | dict.fromkeys(baseline_terms(model), 0.0))
    found = delta.estimated(question.quantity)
    against = None if question.against is None else float(delta.value(question.against))
    if against is not None and not math.isfinite(against):
        raise FormulaError(f"The value to test against in {words.quoted(text)} is undefined.")
    if not math.isfinite(found.value):
        return Answer(text, unit=unit, sentence=_why_no_value(model, question))
    shown = with_unit(words.measured(found.value, defined(found.margin)), unit)
    opening, error = f"{question.subject} is {shown}", defined(found.error)
    if not delta.varies(question.quantity):
        sentence = f"{opening} by definition: a baseline level counts as zero."
        return Answer(text, found.value, unit=unit, sentence=sentence)
    if not found.margin > 0:
        sentence = f"{opening}, with no interval, since its error cannot be estimated."
        return Answer(text, found.value, error, unit=unit, sentence=sentence)
    pole, looseness = _loosest_pole(delta, question.quantity)
    if looseness >= 1:
        untested = "" if against is None else " It is not tested."
        sentence = (
            f"{opening}, but its {quoted.percent} interval is unbounded, because {pole} may be "
            f"zero.{untested}"
        )
        return Answer(text, found.value, error, unit=unit, sentence=sentence)
    ends = carried(delta, question.quantity)
    interval, p_value = ends.interval, None
    pole, looseness = _loosest_pole(delta, ends.core)
    said = [f"{opening} ({quoted.percent} interval {words.span(*interval)})."]
    if against is not None:
        p_value = ends.p_value(against)
        verb = "differs" if p_value < 1 - quoted.level else "does not clearly differ"
        value = with_unit(words.number(against, 10), unit)
        said.append(f"It {verb} from {value} ({words.chance(p_value)}).")
    if looseness > _LOOSE:
        said.append(f"The interval is only rough, because {pole} is not far from zero.")
    if unit and (factor := next(_bare_factors(question_of(model, text).quantity), None)):
        said.append(f"If {factor} has a unit, write {factor}[UNIT] to carry it through.")
    return Answer(text, found.value, error, interval, p_value, unit, " ".join(said))


def answer_if_possible(model: Model, quoted: Covariance, text: str) -> Answer:
    """A group or a refit can lack a term that the first fit had."""
    try:
        return answer(model, quoted, text)
    except FormulaError as error:
        return Answer(text, sentence=f"{text} has no answer. {error}")


def answer_before(model: Model, quoted: Covariance, text: str, since: Sequence[Change]) -> Answer:
    """In the units that the fit had before these conversions."""
    for change in reversed(since):
        model = converted(model, {change.column: change.undone})
    found = answer_if_possible(model, quoted, text)
    if not since:
        return found
    columns = words.listed(dict.fromkeys(change.column for change in since))
    note = f"This is in the units it was asked in, before the conversion of {columns}."
    return replace(found, sentence=f"{found.sentence} {note}")


def require_answers(model: Model, quoted: Covariance, asks: Sequence[str]) -> None:
    for text in asks:
        answer(model, quoted, text)


def other_baselines(group: Model, whole: Model, answered: Answer) -> str:
    """A group that lacks the usual baseline compares its levels with another."""
    if answered.estimate is None:
        return ""
    try:
        design, named = group.design, terms_of(group, question_of(group, answered.expression))
    except FormulaError:  # A conversion has respelt a term since it was asked.
        return ""
    columns = (design.columns[group.place_of[name]] for name in named)
    intercept = "Intercept" in named
    keys = design.levels if intercept else dict(pair for c in columns for pair in c.levels)
    return "".join(
        f" Here the baseline of {key} is {design.levels[key][0]}."
        for key in keys
        if design.levels[key][0] != whole.design.levels[key][0]
    )


def _why_no_value(model: Model, question: Question) -> str:
    terms = (name for name in columns_of(question.quantity) if name in model.place_of)
    if lacking := [term for term in terms if model.place_of[term] in model.redundant]:
        return f"{question.subject} has no value: the fit cannot estimate {words.listed(lacking)}."
    return f"{question.subject} is undefined at the fitted coefficients."


def _loosest_pole(delta: Delta, quantity: Expression) -> tuple[str, float]:
    """The part that is nearest to a zero it must not reach, and its margin over its size."""
    parts = ((spelled(pole, str), delta.estimated(pole)) for pole in delta.poles(quantity))
    shares = ((text, e.margin / abs(e.value) if e.value else math.inf) for text, e in parts)
    text, share = max(shares, key=lambda pair: pair[1], default=("", 0.0))
    return text, share


def _bare_factors(expression: Expression) -> Iterator[str]:
    """Factors such as 8.314, which look like physical constants and were given no unit."""
    match expression:
        case Number(value) if value != math.pi and (100 * value) % 25:
            yield words.exact(value)
        case Call("-", argument):
            yield from _bare_factors(argument)
        case Binary("*" | "/", left, right):
            yield from (*_bare_factors(left), *_bare_factors(right))
