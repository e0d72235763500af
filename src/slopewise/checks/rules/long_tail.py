"""`long-tail`: a few rows miss by far more than most, with no gap between them and the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.finding import Evidence
from slopewise.checks.remedy.claim import claim_under
from slopewise.checks.rules.scales import logged_target
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Mending, Rule
from slopewise.checks.search.scene import Scene

# Skewness from which a tail is noted, and warned of; an exponential distribution has 2.
SKEWED, VERY_SKEWED, _STANDARD_ERRORS = 1.0, 1.6, 4
_FAR_SHARE = 0.05
_SHAPES = ("curve", "season", "outlier", "dependence")


@dataclass(frozen=True)
class Tail:
    shows: bool
    heavy: bool
    rows: Array | None
    """Its farthest rows, where the search for outliers came upon them."""


def _skewness(scene: Scene) -> float:
    """Zero unless it is beyond chance."""
    count = len(scene)
    misses = scene.fit.residuals - scene.fit.residuals.sum() / count
    squares = misses * misses
    skewness = float(abs(squares @ misses) / count / ((squares.sum() / count) ** 1.5 + 1e-300))
    return skewness if skewness >= _STANDARD_ERRORS * (6 / count) ** 0.5 else 0.0


def _detect(arbiter: Arbiter) -> Tail | None:
    search = arbiter.search
    ends = next((found for found in search.found("outlier") if not found.isolated), None)
    skewness = _skewness(search.scene([]))
    # No bend, wild row or drift is a tail.
    shapes = [c for c in search.causes if c is not ends and c.kind in _SHAPES]
    if shapes and skewness >= SKEWED:
        skewness = min(skewness, _skewness(search.scene(shapes)))
    if skewness < SKEWED and (shapes or not ends):
        return None
    heavy = skewness >= VERY_SKEWED or bool(ends and ends.matters)
    rows = np.unique(ends.numbers) if ends and not shapes else None
    return Tail(heavy or skewness >= SKEWED, heavy, rows)


def _described(arbiter: Arbiter) -> Evidence:
    case, noun = arbiter.case, arbiter.case.model.noun
    misses = case.sample.measures.weighted[~case.sample.standout]
    count = max(1, round(_FAR_SHARE * len(misses)))
    far = misses[np.argsort(-np.abs(misses))[:count]]
    above = np.square(far[far > 0]).sum() / (far @ far)
    side = "above" if above > 0.8 else "below" if above < 0.2 else "on both sides of"
    which = "row makes" if count == 1 else f"{words.percent(count / len(misses))} of the rows make"
    sentence = (
        f"The misses have a long tail {side} the {noun}: the farthest {which} "
        f"{words.percent(far @ far / (misses @ misses))} of the squared error."
    )
    if not arbiter.facts("outlier"):
        sentence += " Such rows are part of the data, and should stay in."
    return Evidence(RULE.kind, "warning", "the misses have a long tail", sentence)


def _report(arbiter: Arbiter, tail: Tail) -> Iterator[Evidence]:
    case = arbiter.case
    if tail.rows is not None and case.sample.complete:
        trimmed = case.refit(without=tail.rows)
        if trimmed and not (claim := claim_under(case, arbiter.quoted, trimmed)).keeps_effects:
            rows = words.counted(len(tail.rows), "row") if len(tail.rows) > 1 else "row"
            outcome = (
                f" The result leans on them: without the farthest {rows}, ",
                claim.about_effects,
                ".",
            )
            yield replace(_described(arbiter), outcome=outcome, beside=trimmed)
            return
    if tail.shows:
        yield replace(_described(arbiter), level="warning" if tail.heavy else "note")


RULE = Rule(
    "long-tail",
    _report,
    _detect,
    spare_rows=3,
    mending=Mending(
        lambda arbiter: (tail := arbiter.facts("long-tail")) and tail.heavy,
        openings=partial(logged_target, "long-tail"),
        revealed=_described,
    ),
    figures=("quantile",),
    mild=True,
    shows="have a long tail",
)
