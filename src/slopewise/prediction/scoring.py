"""R² and residual checks for predictions that came from anywhere."""

import math
import operator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from slopewise import words
from slopewise.arrays import Array, defined
from slopewise.checks.finding import Estimate, Evidence, Gap, Phrase, Unchecked
from slopewise.checks.rules import RULES
from slopewise.checks.search.chance import FALSE_ALARMS, surprise
from slopewise.errors import FitError, UnitError
from slopewise.formula.expressions import backticked
from slopewise.model.spec import Spec, usable
from slopewise.narrative.parts import Finding, SumsOfSquares, Verdict
from slopewise.narrative.quantities import difference_text
from slopewise.narrative.verdict import verdict_of
from slopewise.pipeline.binding import Bound, bind
from slopewise.pipeline.fitting import fit_bound
from slopewise.pipeline.request import Request
from slopewise.pipeline.result import Result
from slopewise.tables.chunks import Chunk
from slopewise.units.changes import change_of, is_physical

# The predictions may come from the very model that a count or a pile calls for.
_APPLY = {kind for kind, rule in RULES.items() if rule.fault or rule.shows} - {"wrong-tool", "pile"}
_APPLY |= {"lost-rows"}
# A bias matters when it is this share of the scatter that would remain without it.
BIAS_MATTERS = 0.3


@dataclass(frozen=True, repr=False, eq=False)
class Scored:
    r_squared: float | None
    sums_of_squares: SumsOfSquares
    typical_error: float
    sentence: str
    verdict: Verdict
    findings: tuple[Finding, ...]
    unchecked: tuple[Unchecked, ...]
    line: Result
    """The observed values fitted on the predicted ones, on which the checks ran."""


def score(data: Any, observed: str, predicted: str, request: Request) -> Scored:
    formula = f"{backticked(observed)} ~ {backticked(predicted)}"
    request = replace(request, checks=True)
    bound = bind(data, [formula], request)
    bound = replace(bound, spares=replace(bound.spares, headers={}))
    spec = bound.specs[0]
    if bound.table.columns[predicted].kind == "category":
        raise FitError(f"{predicted} holds text. Predictions must be numbers.")
    bound = _in_one_unit(bound, observed, predicted)
    try:
        line = fit_bound(bound, spec, request)
    except FitError:  # The predictions are all the same, or there is only one.
        flat = replace(spec, formula=replace(spec.formula, terms=()), shared=(predicted,))
        line = fit_bound(bound, flat, request)
    spec = replace(spec, without=line.require_data().spec.without)
    model, diagnosis = line.model, line.diagnosis
    assert diagnosis
    miss, residual = bound.table.fold(partial(_misses, spec, observed, predicted), operator.add)
    if not math.isfinite(residual):
        raise FitError(f"{predicted} has an infinite or far too large value. Correct it.")
    total = model.squares_in_target_units(model.total)
    share = 1 - residual / total if total else math.nan
    # Only the evidence: a remedy would be for the model that made the predictions.
    found = [replace(f, refit=None, outcome=()) for f in diagnosis.findings if f.kind in _APPLY]
    found = [*filter(None, [_bias(line, residual, miss, share)]), *found]
    unchecked = tuple(entry for entry in diagnosis.unchecked if entry.kind in _APPLY)
    diagnosis = replace(diagnosis, findings=tuple(found), unchecked=unchecked, remedy=None)
    judged = replace(line, diagnosis=diagnosis)
    verdict = verdict_of(model, line.quoted, judged.diagnosis, "these predictions")
    if not residual:
        verdict = Verdict(
            "warning",
            "The predictions equal the observed values exactly: check that they are not a copy.",
        )
    typical = math.sqrt(residual / model.mass)
    squares = SumsOfSquares(total, total - residual, float(residual))
    sentence = _sentence(share, difference_text(model.design, typical, 3))
    return Scored(
        defined(share), squares, typical, sentence, verdict, judged.findings, unchecked, judged
    )


def _in_one_unit(bound: Bound, observed: str, predicted: str) -> Bound:
    table = bound.table
    wanted, given = table.columns[observed].unit, table.columns[predicted].unit
    if not wanted or not given or wanted == given:
        return bound
    try:
        change = change_of(predicted, given, wanted)
    except UnitError:
        if is_physical(wanted) and is_physical(given):
            raise UnitError(
                f"{observed} is in {wanted} but {predicted} is in {given}, which cannot be "
                f'compared. If they are in one unit, say so: --unit "{predicted}={wanted}".'
            ) from None
        # Brackets in a header may hold no unit at all: "yield (field)" and "yield (model)".
        note = f"{observed} ({wanted}) and {predicted} ({given}) are taken to be in one unit."
    else:
        table, note = (
            table.rescaled(predicted, wanted, change.factor, change.offset),
            change.sentence,
        )
    setting = replace(bound.setting, notes=(*bound.setting.notes, note))
    return replace(bound, table=table, setting=setting)


def _misses(spec: Spec, observed: str, predicted: str, chunk: Chunk) -> Array:
    used = usable(spec, chunk)
    with np.errstate(all="ignore"):
        misses = used.chunk.values[observed] - used.chunk.values[predicted]
        weighted = misses if used.mass is None else misses * used.mass
        return np.array([weighted.sum(), weighted @ misses])


def _bias(line: Result, residual: float, miss: float, share: float) -> Evidence | None:
    model = line.model
    left = model.squares_in_target_units(model.residual)
    gain, rows = residual - left, model.totals.observations
    needed = -math.log(FALSE_ALARMS)
    # Rows that say less than their number show a bias that much less surely.
    shown = gain / np.nanmax(line.quoted.against_classical(model)) ** 2
    sure = model.df > 0 and gain > 0 and surprise(shown, model.rank, left + shown, rows) > needed
    if not (share < 0 or (sure and gain >= BIAS_MATTERS**2 * left)):
        return None
    mean = miss / model.mass
    side = "low" if mean > 0 else "high"
    size = Gap(model.design.target.working_size(abs(mean)))
    phrase: list[Phrase] = ["On average the predictions are ", size, f" too {side}"]
    if model.rank > 1:
        slope = ", and the observed values have a slope of ", Estimate(model.names[1])
        phrase += [slope, " on them, where it should be 1"]
    phrase.append(f". Correcting that would give an R² of {words.r_squared(model.r_squared)}.")
    headline = (
        "they are worse than guessing the mean" if share < 0 else "they are off in a regular way"
    )
    return Evidence("bias", "warning", headline, phrase)


def _sentence(share: float, typical: str) -> str:
    ending = f" They typically miss by {typical}."
    if math.isnan(share):
        return "There is no R², because the observed values do not vary." + ending
    if share < 0:
        return (
            f"R² is {words.r_squared(share)}. It is negative because the predictions have "
            f"{words.number(1 - share)} times the squared error of always guessing the mean."
        ) + ending
    return (
        f"R² is {words.r_squared(share)}: the predictions remove {words.percent(share)} of the "
        "squared error left by always guessing the mean."
    ) + ending
