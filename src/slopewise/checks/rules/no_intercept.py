"""`no-intercept`: a fit that is forced through zero, and does worse than the mean for it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from slopewise import words
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Phrase, Refit
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import needed_evidence, surprise
from slopewise.checks.search.rule import Mending, Rule, Step

# This many times the mean's squared error needs no test. Less must be beyond chance, and large
# enough to show in a plot, which is a shift of 0.3 of the scatter.
FAR_WORSE, WORSE = 2.0, 1 + 0.3**2


@dataclass(frozen=True)
class Forced:
    case: Case
    refit: Refit | None


def _detect(arbiter: Arbiter) -> Forced | None:
    case, model = arbiter.case, arbiter.case.model
    if model.residual <= WORSE * model.total:
        return None
    refit = case.refit(replace(case.spec.formula, intercept=True))
    if model.residual >= FAR_WORSE * model.total:
        return Forced(case, refit)
    if not refit or not refit.model.df:
        return None
    gain = (refit.model.r_squared - model.r_squared) * model.total
    sure = surprise(gain, 1, model.residual, model.df) >= needed_evidence(model.totals.rows)
    return Forced(case, refit) if sure else None


def _report(_: Arbiter, forced: Forced) -> Iterator[Evidence]:
    model, refit = forced.case.model, forced.refit
    target = model.design.target_name
    sentence = f"The formula has no intercept, so the {model.noun} must pass through zero. "
    if model.total:
        times = words.number(model.residual / model.total, 2)
        sentence += f"It has {times} times the squared error of always guessing the mean {target}."
    else:
        sentence += f"But {target} is the same in every row."
    outcome: Phrase = ""
    if change := forced.case.slope_change(refit):
        outcome = " With an intercept, ", change, "."
    headline = "it is forced through zero, and fits worse than the mean alone"
    yield Evidence(
        RULE.kind, "warning", headline, sentence, refit=refit, outcome=outcome, beside=refit
    )


def _steps(arbiter: Arbiter) -> list[list[Step]]:
    return [[Step(RULE.kind, replace(arbiter.case.spec.formula, intercept=True))]]


RULE = Rule(
    "no-intercept",
    _report,
    _detect,
    applies=lambda case: not case.model.design.constant,
    mending=Mending(lambda arbiter: arbiter.facts("no-intercept"), _steps),
    figures=("to-zero", "refit", "along-fit"),
)
