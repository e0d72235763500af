"""`outlier`: rows far from the fit that the other rows give."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise import words
from slopewise.arrays import NO_ROWS, Array
from slopewise.caching import once_each
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Gap, Private, Refit
from slopewise.checks.remedy.claim import claim_under
from slopewise.checks.remedy.misses import misses_from
from slopewise.checks.rules.curve.cures import cures
from slopewise.checks.rules.outlier.search import Outliers, find_outliers
from slopewise.checks.rules.overfit import could_be_one_row
from slopewise.checks.rules.scales import logged_target
from slopewise.checks.scatter import STANDOUT_ROWS
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Mending, Rival, Rule, Step
from slopewise.checks.search.scene import Cause, Ruler, Scene, under
from slopewise.model.drivers import Base
from slopewise.tables.chunks import Chunk

MOST_ROWS = 1_000_000
# Rows are neighbours along a feature if they span no more than this many times their number.
_TOGETHER = 2


def _all_rows(case: Case, scene: Scene, outliers: Outliers) -> Array:
    """The outliers of the whole table: where the sample may hold only some, by one more pass."""
    rows = np.unique(outliers.numbers)
    picked = case.sample.chunk.numbers()[case.sample.standout]
    if case.sample.complete or (np.isin(rows, picked).all() and len(rows) < STANDOUT_ROWS):
        return rows
    beyond = partial(_beyond, scene.ruler, outliers.coefficients, outliers.cut, outliers.remedies)
    return case.table.fold(beyond, _first_rows, case.measurer.encoder.lean_chunk_rows(6))


def _beyond(
    ruler: Ruler, coefficients: Array, cut: float, others: Sequence[Cause], chunk: Chunk
) -> Array:
    rows = ruler.measurer.measure(chunk)
    if not len(rows.residuals):
        return NO_ROWS
    scene = under(ruler.scene(rows), others)
    misses = np.abs(scene.target - coefficients @ scene.columns) * scene.root
    return np.asarray(scene.numbers[misses >= cut])


def _first_rows(left: Array, right: Array) -> Array:
    return left if len(left) > MOST_ROWS else np.append(left, right)


def _detect(arbiter: Arbiter) -> Outliers | None:
    return next((found for found in arbiter.search.found(RULE.kind) if found.isolated), None)


@once_each
def _rows(arbiter: Arbiter) -> Array:
    search = arbiter.search
    rows = _all_rows(search.case, search.scene([], "whole"), arbiter.facts(RULE.kind))
    return rows if len(rows) <= MOST_ROWS else NO_ROWS


def _curves(arbiter: Arbiter) -> Iterator[list[Step]]:
    """In a model that has been bent, neighbours that miss together may ask for more bending."""
    case, outliers, scene = (
        arbiter.case,
        arbiter.facts(RULE.kind),
        arbiter.search.scene([], "whole"),
    )
    formula, chosen = case.spec.formula, np.isin(scene.numbers, outliers.numbers)
    if not case.origin or formula == case.origin.spec.formula:
        return
    for place in range(len(case.model.design.bases)):
        if np.ptp(scene.ranks[place, chosen]) <= _TOGETHER * chosen.mean():
            for tier in cures(case, (Base(place),)):
                yield [replace(step, settles=None) for step in tier]


def _report(arbiter: Arbiter, outliers: Outliers) -> Iterator[Evidence]:
    case, rows = arbiter.case, _rows(arbiter)
    if not len(rows):
        headline = f"over {MOST_ROWS:,} rows are far off the {case.model.noun} of the others"
        sentence = f"{words.capitalised(headline)}. Look for a grouping that the formula lacks."
        yield Evidence(RULE.kind, "warning", headline, sentence)
    elif not outliers.matters and arbiter.search.admitted("curve"):
        return  # They are far only from a curve that no refit may draw.
    elif refit := case.refit(without=rows):
        found = _finding(case, refit, rows)
        if not outliers.matters and (claim := claim_under(case, arbiter.quoted, refit)).holds:
            without = f" Without {'it' if len(rows) == 1 else 'them'}, "
            found = replace(found, level="note", outcome=(without, claim.about_effects, "."))
        yield found


def _finding(case: Case, refit: Refit, rows: Array) -> Evidence:
    """Every figure is measured from the refit itself."""
    model, one = case.model, len(rows) == 1
    offsets, scores = misses_from(case, refit, rows)
    side = "above" if offsets.min() > 0 else "below" if offsets.max() < 0 else "from"
    plain = refit.formula == case.spec.formula and not refit.weights
    fit = (
        f"the {model.noun}"
        if plain
        else f"the refitted {'curve' if refit.formula != case.spec.formula else model.noun}"
    )
    distance = "" if one else "up to ", Gap(float(np.abs(offsets).max()))
    times = "over 1000" if scores.max() > 1000 else words.number(scores.max(), 2)
    where = f" {side} {fit} of the other rows"
    phrase = (
        case.name_rows(rows, words.capitalised),
        " lies " if one else " lie ",
        Private((distance, where, f", {times} times their scatter"), "far" + where),
        ".",
    )
    them, those, are = ("it", "that row", "it is") if one else ("them", "those rows", "they are")
    outcome = f" Check {those}; leave {them} out only if {are} wrong or of another kind."
    others = words.counted(refit.model.totals.rows, "row")
    headline = (
        case.name_rows(rows),
        f" {'is' if one else 'are'} far off {fit} of the other {others}",
    )
    return Evidence(
        RULE.kind, "warning", headline, phrase, (), tuple(rows.tolist()), refit, outcome
    )


RULE = Rule(
    Outliers.kind,
    _report,
    _detect,
    # Taking out autocorrelation would smear an outlier over its neighbours.
    rival=Rival(lambda search, others, _: find_outliers(search, others), 1, ("dependence",)),
    spare_rows=3,
    explains=("overfit",),
    accounts_for=lambda arbiter, found, _: found.matters and could_be_one_row(arbiter.case.model),
    mending=Mending(
        lambda arbiter: (found := arbiter.facts(Outliers.kind)) and found.matters,
        _curves,
        openings=partial(logged_target, "long-tail"),
        shape=True,
        rows=_rows,
        apart=lambda arbiter: arbiter.facts(Outliers.kind).apart,
        retold=_finding,
    ),
    figures=("refit", "misses", "along-fit"),
    fault="outlier",
)
