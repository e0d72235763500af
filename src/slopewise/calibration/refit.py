"""The one refit that a calibration offers: the simplest under which its standards read back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from slopewise import words
from slopewise.arrays import union
from slopewise.calibration.sheet import Sheet
from slopewise.calibration.trials import Trial, reweighted, suits_scatter, tried, usual_weights
from slopewise.checks.finding import Proposal
from slopewise.formula.expressions import Call, Name, logged
from slopewise.formula.terms import Formula
from slopewise.pipeline.result import Result

# Any change of the curve comes before leaving out a standard.
_REWEIGHTING, _RESHAPING, _LEAVING_OUT = 1, 2, 4
_SPARE_ROWS, _FEWEST_LEVELS = 2, 5


@dataclass(frozen=True)
class Offer:
    proposal: Proposal
    trial: Trial
    sentence: str


def best_refit(fit: Result, sheet: Sheet, tolerance: float) -> Offer | None:
    spec = replace(sheet.spec, without=fit.require_data().spec.without)
    own = tried(sheet, spec, tolerance)
    if own is None or not (own.failed or fit.verdict.level == "warning"):
        return None
    weightings = dict.fromkeys([fit.setting.weights, *usual_weights(sheet.feature)])
    shapes = list(_shapes(spec.formula))
    if spec.sigma:
        # Error bars set the weights, and hold only on the scale that they were given for.
        weightings = {fit.setting.weights: None}
        shapes = [shape for shape in shapes if shape.target == spec.formula.target]
    omissions = [(), *_omissions(fit, sheet)] if own.failed else [()]
    offers = []
    for formula, weights, rows in product(shapes, weightings, omissions):
        if weights and weights != fit.setting.weights and logged(formula.target):
            continue
        without = union(spec.without, np.array(rows, np.int64))
        other = reweighted(replace(spec, formula=formula, without=without), weights)
        trial = tried(sheet, other, tolerance)
        if not trial or trial.model.df < _SPARE_ROWS or not trial.improves_on(own, tolerance):
            continue
        if (rows and trial.failed) or (not own.failed and trial.worst > own.worst / 2):
            continue
        reshaped, reweighs = formula != spec.formula, weights != fit.setting.weights
        if reweighs and weights and not suits_scatter(sheet, other, weights):
            continue
        changes = [f"as {formula.text}"] * reshaped
        changes += [f"with weights {weights}" if weights else "with no weights"] * reweighs
        changes += [f"without {'rows' if rows[1:] else 'row'} {words.listed(rows)}"] * bool(rows)
        price = _RESHAPING * reshaped + _REWEIGHTING * reweighs + _LEAVING_OUT * bool(rows)
        price += len(formula.beyond(spec.formula)) > 2
        sentence = (
            f"Refitted {words.listed(changes)}, the worst standard is "
            f"{words.percent(trial.worst)} off"
        )
        if trial.failed:
            sentence += f", and {words.counted(trial.failed, 'still fails', 'still fail')}"
        offer = Offer(Proposal(formula, tuple(without.tolist()), weights), trial, f"{sentence}.")
        offers.append(((trial.failed, price, trial.worst), offer))
    return min(offers, key=lambda pair: pair[0])[1] if offers else None


def _shapes(formula: Formula) -> Iterator[Formula]:
    yield formula
    if not formula.intercept:
        yield replace(formula, intercept=True)
    if len(formula.terms) == 1 and (factor := formula.factors[0]).power == 1:
        yield formula.plus((replace(factor, power=2),))
        if isinstance(factor.base, Name) and not isinstance(formula.target, Call):
            logs = formula.replacing(factor.base, Call("log", factor.base))
            yield from _shapes(replace(logs, target=Call("log", formula.target), intercept=True))


def _omissions(fit: Result, sheet: Sheet) -> Iterator[tuple[int, ...]]:
    """Outliers, or the top level, where a detector saturates."""
    warned = (f for f in fit.findings if f.kind == "outlier" and f.level == "warning")
    if outliers := tuple(row for found in warned for row in found.rows):
        yield outliers
    x, rows = sheet.rows.values[sheet.feature], sheet.rows.numbers()
    used = np.isfinite(x) & (x != 0) & ~np.isin(rows, sheet.spec.without)
    if len(np.unique(x[used])) > _FEWEST_LEVELS:
        yield tuple(rows[used & (x == x[used].max())].tolist())
