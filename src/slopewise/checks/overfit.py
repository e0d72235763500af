"""`overfit` and `idle-feature`: terms that fit these rows but do not help on new ones."""

import math
from collections.abc import Iterator

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence
from slopewise.formula.terms import Term
from slopewise.model.submodels import loss_without, orthonormal_coefficients

# R² and held-out R² must part by this much, with enough terms for noise alone to reach this R².
GAP, NOISE_R_SQUARED, FEWEST_SLOPES = 0.2, 0.15, 3
# A term with a larger F than this cannot be idle, short of one row deciding it.
_SURELY_USEFUL = 12.0


def check(case: Case, press: float, meat: Array, *, explained: bool) -> Iterator[Evidence]:
    """`explained` says that single rows, already reported, account for a poor held-out R²."""
    model = case.model
    if not model.has_noise or not model.total or not model.slopes:
        return
    idle = _idle_terms(case, press, meat)
    names = tuple(":".join(factor.spelled(str) for factor in term) for term in idle)
    rest = case.spec.formula.minus(idle)
    held_out = model.share_of_total(press)
    by_noise = model.slopes / (model.totals.observations - 1)
    crowded = model.slopes >= FEWEST_SLOPES and by_noise >= NOISE_R_SQUARED
    parted = model.r_squared - held_out >= GAP or (math.isnan(held_out) and by_noise >= 0.5)
    if crowded and parted and (by_noise >= 2 * NOISE_R_SQUARED or not explained):
        on_new = (
            "cannot be worked out" if math.isnan(held_out) else f"is {words.r_squared(held_out)}"
        )
        sentence = (
            f"R² is {words.r_squared(model.r_squared)}, but on rows that the fit has not seen it "
            f"{on_new}. With {words.counted(model.totals.observations, 'row')}, {model.slopes} "
            f"columns of pure noise would give an R² of about {by_noise:.2f}. Use fewer terms or "
            "more rows."
        )
        refit = case.refit(rest) if idle and rest.terms else None
        if refit:
            sentence += (
                f" Without {words.listed(names)}, R² is {words.r_squared(refit.model.r_squared)}; "
                "terms picked this way still flatter it."
            )
        headline = "it has too many terms for its rows, and does much worse on new ones"
        yield Evidence("overfit", "warning", headline, (sentence,), names, refit=refit)
    elif idle:
        one = len(idle) == 1
        sentence = (
            f"{words.listed(names)} {'does' if one else 'do'} not help to predict held-out rows: "
            f"the fit does as well without {'it' if one else 'any one of them'}."
        )
        yield Evidence("idle-feature", "note", "a term does not help", (sentence,), names)


def _idle_terms(case: Case, press: float, meat: Array) -> list[Term]:
    model, slots = case.model, case.model.design.slots
    if math.isnan(press):
        return []
    by_term: dict[int, list[int]] = {}
    for place in model.solution.kept[model.design.formula.intercept :].tolist():
        by_term.setdefault(slots.all[place].term, []).append(place)
    # A term that a higher one is built on is not free to go.
    needed = {share.slot for shares in slots.shares for share in shares[1:]}
    terms = case.spec.formula.terms
    idle, rows = [], case.sample.measures
    along = orthonormal_coefficients(model)
    for term, places in by_term.items():
        if needed.intersection(places) or any(
            set(terms[term]) < set(t) for t in terms if len(t) > 1
        ):
            continue
        loss, lost = loss_without(model, places, along)
        if loss > _SURELY_USEFUL * len(places) * model.noise**2:
            continue
        if case.sample.complete:
            parts = lost.T @ case.measurer.whitener.full(rows.coordinates)
            parts *= 1 if rows.used.weights is None else np.sqrt(rows.used.weights)
            errors = (rows.weighted + (along @ lost) @ parts) / (
                rows.room + np.square(parts).sum(axis=0)
            )
            gain = (
                np.square(errors)
                @ (np.ones(len(errors)) if rows.used.counts is None else rows.used.counts)
                - press
            )
        else:
            # The same difference to first order in the leverages, which are tiny in a large table.
            gain = loss - 2 * np.trace(lost.T @ meat @ lost)
        if gain <= 0:
            idle.append(terms[term])
    return idle
