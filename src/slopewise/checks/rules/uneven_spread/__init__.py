"""`uneven-spread`: the scatter is wider in some places than in others (heteroscedasticity)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise import words
from slopewise.checks.allowance import not_allowed_for
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Gap, Level, Phrase, Remainder
from slopewise.checks.rules.scales import logged_target
from slopewise.checks.rules.uneven_spread.proportional import find_proportional, is_dilution
from slopewise.checks.rules.uneven_spread.variance import (
    FEWEST_ROWS,
    VarianceModel,
    find_variance_model,
)
from slopewise.checks.rules.uneven_spread.weights import weightings
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.competition import Competition
from slopewise.checks.search.rule import Mending, Recommendation, Rival, Rule, Step
from slopewise.checks.search.scene import Cause, Scene
from slopewise.inference.choice import Method
from slopewise.inference.noise import NoiseProfile
from slopewise.model.drivers import Category, Fitted


def _recommendation(arbiter: Arbiter, found: list[VarianceModel]) -> Recommendation:
    variance, scene = found[0], arbiter.search.scene([])
    knots = scene.working(variance.driver, variance.knots)
    noise = variance.sizes * scene.model.noise
    return Recommendation(Method("HC3"), NoiseProfile(variance.driver, knots, noise))


def _report(
    arbiter: Arbiter, found: list[VarianceModel], *, symptom: bool = False
) -> Iterator[Evidence]:
    case, variance = arbiter.case, found[0]
    model, scene = case.model, arbiter.search.scene(arbiter.search.others(RULE.kind))
    name = variance.driver.name(model.design)
    terms = () if isinstance(variance.driver, Fitted) else (name,)
    ratio = words.number(variance.wide[1] / variance.narrow[1], 2)
    wide, narrow = _places(scene, variance)
    allowing = arbiter.search.allowing_for(RULE.kind)
    phrase = (
        f"The scatter changes with {name} (heteroscedasticity): its SD is about ",
        (Gap(variance.wide[1] * scene.unit), wide, f", {ratio} times the "),
        (Gap(variance.narrow[1] * scene.unit), narrow, allowing, "."),
    )
    outcome: list[Phrase] = [_allowance(arbiter)]
    headline = f"the scatter changes with {name}"
    level: Level = "warning" if variance.matters and not symptom else "note"
    if symptom and variance.matters:
        outcome.append(" It is probably a symptom of another finding.")
    # With few rows, the largest decides HC3's answer; only weights allow for such errors.
    robust = arbiter.quoted.matrix is not None and not arbiter.quoted.is_known
    allowed = robust and not variance.proportional
    said = Evidence(RULE.kind, level, headline, phrase, terms, outcome=outcome, allowed_for=allowed)
    left = Remainder(scene.numbers, scene.fit.residuals * scene.unit, allowing)
    yield replace(said, remainder=left) if allowing else said


def _allowance(arbiter: Arbiter) -> str:
    model, quoted = arbiter.case.model, arbiter.quoted
    if quoted.matrix is None or quoted.is_known:
        return not_allowed_for(model, quoted, arbiter.hc3, "--errors HC3")
    sentence = f" The intervals and p-values allow for that ({quoted.method})"
    widths = quoted.against_classical(model)[model.telling]
    change = float(widths[np.abs(np.log(widths + 1e-100)).argmax()]) - 1
    if abs(change) < 0.05 or quoted.method != "HC3":
        return sentence + "."
    if change >= 1:
        return f"{sentence}, which makes them up to {words.number(1 + change, 2)} times as wide."
    way = "wider" if change > 0 else "narrower"
    return f"{sentence}, which makes them up to {words.percent(abs(change))} {way}."


def _places(scene: Scene, variance: VarianceModel) -> tuple[Phrase, Phrase]:
    """Where the scatter is wide, and where it is narrow."""
    driver, wide, narrow = variance.driver, variance.wide[0], variance.narrow[0]
    if isinstance(driver, Category):
        levels = scene.model.design.levels[driver.key]
        return f" for {levels[int(wide)]}", f" for {levels[int(narrow)]}"
    if variance.at_both_ends:
        ends, middle = " at both ends", " in the middle"
        return (ends, middle) if wide else (middle, ends)
    if (there := scene.value(driver, wide)) and (here := scene.value(driver, narrow)):
        return (f" where {there.column} is near ", there), (" near ", here)
    high, low = " where it is high", " where it is low"
    return (high, low) if wide > narrow else (low, high)


def _logs(arbiter: Arbiter, trial: Case) -> Iterable[Step]:
    """A calibration is a straight line, and wants weights."""
    return () if is_dilution(arbiter.case) else logged_target(RULE.kind, arbiter, trial)


def _find(search: Competition, others: Sequence[Cause], _: object) -> VarianceModel | None:
    scene = search.scene(others)
    return (is_dilution(search.case) and find_proportional(scene)) or find_variance_model(scene)


RULE = Rule(
    VarianceModel.kind,
    _report,
    rival=Rival(_find),
    spare_rows=FEWEST_ROWS - 2,
    sooner=is_dilution,
    explains=("leverage",),
    accounts_for=lambda _, found, __: found[0].proportional,
    as_symptom=partial(_report, symptom=True),
    recommends=_recommendation,
    mending=Mending(
        lambda arbiter: arbiter.search.admitted(VarianceModel.kind),
        weightings,
        _logs,
    ),
    figures=("spread",),
    mild=True,
    fault="uneven spread",
    shows="spread unevenly",
)
