"""`overfit`: a model that fits these rows much better than it would fit new ones."""

import math
from collections.abc import Iterator

from slopewise import words
from slopewise.checks.finding import Evidence
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Rule
from slopewise.model.focus import focused
from slopewise.model.model import Model

# R² and held-out R² must part by this much, with enough terms for noise alone to reach this R².
GAP, NOISE_R_SQUARED, FEWEST_SLOPES = 0.2, 0.15, 3


def by_noise(model: Model) -> float:
    """The R² that as many columns of pure noise would give."""
    return model.slopes / (model.totals.observations - 1)


def _detect(arbiter: Arbiter) -> bool:
    model = arbiter.case.model
    if not (model.has_noise and model.total and model.slopes >= FEWEST_SLOPES):
        return False
    held_out, free = model.share_of_total(arbiter.scatter.press), by_noise(model)
    parted = model.r_squared - held_out >= GAP or (math.isnan(held_out) and free >= 0.5)
    return parted and free >= NOISE_R_SQUARED


def could_be_one_row(model: Model) -> bool:
    """Whether single rows, once reported, are enough to account for a poor held-out R²."""
    return by_noise(model) < 2 * NOISE_R_SQUARED


def _report(arbiter: Arbiter, _: object) -> Iterator[Evidence]:
    case, model = arbiter.case, arbiter.case.model
    held_out, idle = model.share_of_total(arbiter.scatter.press), arbiter.facts("idle-feature")
    on_new = "cannot be worked out" if math.isnan(held_out) else f"is {words.r_squared(held_out)}"
    sentence = (
        f"R² is {words.r_squared(model.r_squared)}, but on rows that the fit has not seen it "
        f"{on_new}. With {words.counted(model.totals.observations, 'row')}, {model.slopes} "
        f"columns of pure noise would give an R² of about {by_noise(model):.2f}. Use fewer terms "
        "or more rows."
    )
    kept = {case.spec.formula.terms[model.design.columns[p].term] for p in focused(model)}
    idle = {term: name for term, name in idle.items() if term not in kept}
    rest, names = case.spec.formula.minus(idle), tuple(idle.values())
    if refit := case.refit(rest) if idle and rest.terms else None:
        sentence += (
            f" Without {words.listed(names)}, R² is {words.r_squared(refit.model.r_squared)}; "
            "terms picked this way still flatter it."
        )
    headline = "it has too many terms for its rows, and does much worse on new ones"
    yield Evidence(RULE.kind, "warning", headline, sentence, names, refit=refit)


RULE = Rule("overfit", _report, _detect, explains=("idle-feature",), figures=("held-out",))
