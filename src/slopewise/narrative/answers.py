"""Answers to `--ask`: quantities made of coefficients, with their intervals and in words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from slopewise import words
from slopewise.arrays import defined
from slopewise.checks.finding import Proposal, Refit
from slopewise.errors import FormulaError
from slopewise.formula.expressions import Binary, Call, Expression, Number, columns_of, spelled
from slopewise.formula.questions import Question, parse_question
from slopewise.inference.covariance import Covariance
from slopewise.inference.delta import Delta, Estimated
from slopewise.model.model import Model
from slopewise.narrative.answer_units import answer_unit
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
    question = parse_question(text, model.names)
    delta = Delta(model, quoted, {name: held[0] for name, held in question.constants.items()})
    found, unit = delta.estimated(question.quantity), answer_unit(model, question)
    against = None if question.against is None else float(delta.value(question.against))
    if against is not None and not math.isfinite(against):
        raise FormulaError(f"The value to test against in {words.quoted(text)} is undefined.")
    if not math.isfinite(found.value):
        return Answer(text, unit=unit, sentence=_why_no_value(model, question))
    shown = with_unit(words.measured(found.value, defined(found.margin)), unit)
    opening, error = f"{question.subject} is {shown}", defined(found.error)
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
    interval = found.value - found.margin, found.value + found.margin
    said = [f"{opening} ({quoted.percent} interval {words.span(*interval)})."]
    if against is not None:
        said.append(_test_sentence(found, against, quoted.level))
    if looseness > _LOOSE:
        said.append(f"The interval is only rough, because {pole} is not far from zero.")
    if unit and (factor := next(_bare_factors(question.quantity), None)):
        said.append(f"If {factor} has a unit, write {factor}[UNIT] to carry it through.")
    p_value = None if against is None else defined(found.p_value(against))
    return Answer(text, found.value, error, interval, p_value, unit, " ".join(said))


def answer_if_possible(model: Model, quoted: Covariance, text: str) -> Answer:
    """A group or a refit can lack a term that the first fit had."""
    try:
        return answer(model, quoted, text)
    except FormulaError as error:
        return Answer(text, sentence=f"{text} has no answer. {error}")


def require_answers(model: Model, quoted: Covariance, asks: Sequence[str]) -> None:
    for text in asks:
        answer(model, quoted, text)


def other_baselines(group: Model, whole: Model, answered: Answer) -> str:
    """A group that lacks the usual baseline compares its levels with another."""
    if answered.estimate is None:
        return ""
    design, named = group.design, parse_question(answered.expression, group.names).quantity
    columns = (design.columns[group.place_of[n]] for n in columns_of(named) if n in group.place_of)
    intercept = "Intercept" in columns_of(named)
    keys = design.levels if intercept else dict(pair for c in columns for pair in c.levels)
    return "".join(
        f" Here the baseline of {key} is {design.levels[key][0]}."
        for key in keys
        if design.levels[key][0] != whole.design.levels[key][0]
    )


def kept_by(refit: Proposal, model: Model, asks: Sequence[str]) -> tuple[str, ...]:
    """The questions whose terms a refit of this model still has."""
    if isinstance(refit, Refit):
        terms = refit.model.names
    else:
        design = model.design
        kept = {-1, *(n for n, t in enumerate(design.formula.terms) if t in refit.formula.terms)}
        terms = [column.name for column in design.columns[design.first :] if column.term in kept]
    return tuple(text for text in asks if _can_answer(terms, text))


def _can_answer(terms: Sequence[str], text: str) -> bool:
    try:
        parse_question(text, terms)
    except FormulaError:
        return False
    return True


def _why_no_value(model: Model, question: Question) -> str:
    terms = (name for name in columns_of(question.quantity) if name not in question.constants)
    if lacking := [term for term in terms if model.place_of[term] in model.redundant]:
        return f"{question.subject} has no value: the fit cannot estimate {words.listed(lacking)}."
    return f"{question.subject} is undefined at the fitted coefficients."


def _loosest_pole(delta: Delta, quantity: Expression) -> tuple[str, float]:
    """The part that is nearest to a zero it must not reach, and its margin over its size."""
    parts = ((spelled(pole, str), delta.estimated(pole)) for pole in delta.poles(quantity))
    shares = ((text, e.margin / abs(e.value) if e.value else math.inf) for text, e in parts)
    text, share = max(shares, key=lambda pair: pair[1], default=("", 0.0))
    return text, share


def _test_sentence(found: Estimated, against: float, level: float) -> str:
    p_value = found.p_value(against)
    verb = "differs" if p_value < 1 - level else "does not clearly differ"
    return f"It {verb} from {words.number(against, 10)} ({words.chance(p_value)})."


def _bare_factors(expression: Expression) -> Iterator[str]:
    """Factors such as 8.314, which look like physical constants and were given no unit."""
    match expression:
        case Number(value) if value != math.pi and (100 * value) % 25:
            yield words.exact(value)
        case Call("-", argument):
            yield from _bare_factors(argument)
        case Binary("*" | "/", left, right):
            yield from (*_bare_factors(left), *_bare_factors(right))
