"""`idle-feature`: a term that does not help to predict new rows."""

import math
from collections.abc import Iterator

import numpy as np

from slopewise import words
from slopewise.arrays import column_squares
from slopewise.checks.finding import Evidence
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Rule
from slopewise.formula.terms import Term
from slopewise.model.submodels import directions_of, loss_without, orthonormal_coefficients

# A term with a larger F than this cannot be idle, short of one row deciding it.
_SURELY_USEFUL = 12.0


def _detect(arbiter: Arbiter) -> dict[Term, str]:
    """The idle terms, with their names."""
    case, press = arbiter.case, arbiter.scatter.press
    model, design = case.model, case.model.design
    if not (model.has_noise and model.total and model.slopes) or math.isnan(press):
        return {}
    by_term: dict[int, list[int]] = {}
    for place in model.solution.kept[model.design.formula.intercept :].tolist():
        by_term.setdefault(design.columns[place].term, []).append(place)
    # A term that a higher one is built on is not free to go.
    needed = design.supporting
    terms = case.spec.formula.terms
    idle, rows = {}, case.sample.measures
    along = orthonormal_coefficients(model)
    for term, places in by_term.items():
        inside = any(set(terms[term]) < set(t) for t in terms if len(t) > 1)
        if inside or needed.intersection(places):
            continue
        if loss_without(model, places) > _SURELY_USEFUL * len(places) * model.noise**2:
            continue
        lost = directions_of(model, places)
        if case.sample.complete:
            parts = lost.T @ case.measurer.whitener.full(rows.coordinates)
            parts *= 1 if rows.used.weights is None else np.sqrt(rows.used.weights)
            errors = (rows.weighted + (along @ lost) @ parts) / (rows.room + column_squares(parts))
            counts = 1 if rows.used.counts is None else rows.used.counts
            gain = (rows.squares_of(errors) * counts).sum() / model.predictable_share - press
        else:
            # The same difference to first order in the leverages, which are tiny in a large table.
            gain = np.square(along @ lost).sum()
            gain -= 2 * np.square(arbiter.hc3.errors(model, lost.T)).sum()
        if gain <= 0:
            idle[terms[term]] = ":".join(factor.spelled(str) for factor in terms[term])
    return idle


def _report(_: Arbiter, idle: dict[Term, str]) -> Iterator[Evidence]:
    one, names = len(idle) == 1, tuple(idle.values())
    sentence = (
        f"{words.listed(names)} {'does' if one else 'do'} not help to predict held-out rows: "
        f"the fit does as well without {'it' if one else 'any one of them'}."
    )
    yield Evidence(RULE.kind, "note", "a term does not help", sentence, names)


RULE = Rule("idle-feature", _report, _detect, figures=("own-part",))
