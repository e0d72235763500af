"""`dependence`: in a sequence, neighbouring rows miss the fit in the same way."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.allowance import (
    CHANGES,
    allowed_for,
    error_ratio,
    most_affected,
    not_allowed_for,
    widening,
    worth,
)
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Level
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import needed_evidence, surprise
from slopewise.checks.search.rule import Recommendation, Rival, Rule
from slopewise.checks.search.scene import Scene
from slopewise.checks.timeline import FEWEST_ROWS
from slopewise.inference.choice import Method
from slopewise.inference.index import FILE_ORDER

# A lag-one correlation of 0.25 makes the mean's interval about 30% too narrow.
MATTERS = 0.25
NOTE_CHANCE = 0.02
_DRIFTS, _FAINT_BUT_LARGE = 0.85, 1.5
_STRETCHES = 400
_HAC = Method("HAC")


@dataclass(frozen=True)
class Autocorrelation:
    kind: ClassVar[str] = "dependence"
    correlation: float
    evidence: float
    matters: bool
    symptom_of: str = ""
    """The finding whose shape makes the runs, if they are gone under its remedy."""

    def remedied(self, scene: Scene) -> Scene:
        return replace(scene, autocorrelation=self.correlation)


def find_autocorrelation(scene: Scene) -> Autocorrelation | None:
    """The scene's rows are in the order of the sequence."""
    fit, count = scene.fit, len(scene)
    if scene.df < FEWEST_ROWS - 2 or not scene.ruler.timeline.is_sequence:
        return None
    # Capped, so that one wild row neither hides the correlation nor makes it.
    residuals = fit.residuals.clip(-4 * fit.noise, 4 * fit.noise)
    seen = float(residuals[1:] @ residuals[:-1] / (residuals @ residuals))
    # Fitting smooth columns pulls the residuals' correlation below the errors'.
    by_luck = -float(np.einsum("ij,ij->", fit.basis[:, 1:], fit.basis[:, :-1])) / fit.df
    correlation = float(np.clip(seen - by_luck, -0.98, 0.98))
    evidence = float(surprise(correlation**2, 1, 1.0, scene.df))
    if tried := scene.ruler.timeline.tried:
        # An order that nobody named was one of several, and was tried for likeness alone.
        evidence = (evidence + math.log(2 / tried)) * (correlation > 0)
    if evidence < -math.log(NOTE_CHANCE):
        return None
    matters = correlation >= MATTERS and evidence >= needed_evidence(count) - math.log(
        1 if tried else 2
    )
    return Autocorrelation(min(0.98, correlation * (1 + 3 / count)), evidence, matters)


def _of_stretches(summary: Array) -> Autocorrelation | None:
    """A sample has few neighbours, so in a large table ask whether sums of runs vary too much."""
    bins = summary[:3, summary[0] > 0]
    starts = np.arange(0, bins.shape[1], max(1, bins.shape[1] // _STRETCHES))
    rows, sums, squares = np.add.reduceat(bins, starts, axis=1)
    if len(rows) < FEWEST_ROWS:
        return None
    # Differences of neighbouring runs, so that a slow bend does not count.
    steps = np.diff(sums / rows)
    expected = squares / np.square(rows)
    inflation = float(steps @ steps / (expected[1:] + expected[:-1]).sum())
    score = math.log(max(inflation, 1e-9)) * math.sqrt(len(steps) / 3)
    if score < 3:
        return None
    correlation = (inflation - 1) / (inflation + 1)
    return Autocorrelation(correlation, score**2 / 2, correlation >= MATTERS)


def _detect(arbiter: Arbiter) -> Autocorrelation | None:
    case, search, timeline = arbiter.case, arbiter.search, arbiter.case.timeline
    if not timeline.is_sequence:
        return None
    candidates: list[Autocorrelation] = search.found(RULE.kind)
    if not case.sample.complete:
        candidates += filter(None, [_of_stretches(arbiter.covariances.summary(_HAC))])
    found = max(candidates, key=lambda each: each.correlation, default=None)
    shape = words.listed(kind for kind in ("curve", "season") if search.admitted(kind))
    surely_time = timeline.order and (timeline.is_calendar or len(case.model.design.features) > 1)
    if not found and shape and surely_time and (runs := find_autocorrelation(search.scene([]))):
        # The intervals are those of the model as it stands, whose misses do run together.
        found = replace(runs, matters=False, symptom_of=shape) if runs.correlation > 0 else None
    if found and (found.symptom_of or not timeline.order):
        # Many files keep a trace of how they were put together, so their order must show more.
        enough = CHANGES if found.matters or timeline.order else _FAINT_BUT_LARGE
        return found if error_ratio(case.model, arbiter.covariances[_HAC]) >= enough else None
    return found


def _unable(case: Case) -> str | None:
    timeline = case.timeline
    if timeline.sorted_by and not timeline.tried:
        sorting = f"sorted by {timeline.sorted_by}, wholly or in stretches"
        return f"the rows look {sorting} (--order names their sequence)"
    return None


def _draws_strands(arbiter: Arbiter, found: Autocorrelation, _: Rule) -> bool:
    """A series that drifts draws a wandering strand. A shape traced row by row is not time."""
    timeline = arbiter.case.timeline
    return found.correlation > _DRIFTS and timeline.is_calendar and timeline.order == timeline.time


def _without_sequence(case: Case) -> Case | None:
    """A file that only keeps each group's rows together is searched as a shuffled one would be."""
    timeline = case.timeline
    return None if timeline.order else replace(case, timeline=replace(timeline, is_sequence=False))


def _report(arbiter: Arbiter, found: Autocorrelation) -> Iterator[Evidence]:
    model, quoted, order = arbiter.case.model, arbiter.quoted, arbiter.case.timeline.order
    # As the residuals show it: the search may have seen it under another's remedy.
    plain = arbiter.case.sample.complete and find_autocorrelation(arbiter.search.scene([]))
    shown = (
        plain.correlation
        if plain and plain.correlation * found.correlation > 0
        else found.correlation
    )
    alike, size = shown > 0, words.number(shown, 2)
    sentence = (
        f"In {f'order of {order}' if order else 'the order of the table'}, neighbouring rows miss "
        f"the {model.noun} on {'the same side' if alike else 'opposite sides'} (autocorrelation, "
        f"about {size} at lag one)"
    )
    needed = arbiter.covariances[_HAC]
    if found.symptom_of:
        sentence += f", mostly because of the {found.symptom_of}"
    elif (ratio := error_ratio(model, needed)) >= CHANGES:
        rows = words.counted(model.totals.observations, "row")
        sentence += f", so for {most_affected(model, needed)} the {rows} say {worth(model, ratio)}"
    # Another tool's HAC errors may look too few rows back.
    serial = quoted.method == _HAC.name and (
        widening(model, needed) < _FAINT_BUT_LARGE * widening(model, quoted)
    )
    if serial or quoted.cluster:
        outcome = allowed_for(model, quoted)
    else:
        outcome = not_allowed_for(model, quoted, needed, "--errors HAC")
    if found.correlation > _DRIFTS and not found.symptom_of:
        outcome += (
            " With runs this long even HAC intervals can be too narrow, and unrelated series that "
            "both drift look related: try fitting the changes from one row to the next."
        )
    where = f" in {order}" if order else ""
    headline = f"neighbouring rows{where} are not independent"
    level: Level = "warning" if found.matters else "note"
    terms = (order or FILE_ORDER,)
    allowed = bool(quoted.cluster) or (serial and found.correlation <= _DRIFTS)
    yield Evidence(
        RULE.kind, level, headline, sentence + ".", terms, outcome=outcome, allowed_for=allowed
    )


RULE = Rule(
    Autocorrelation.kind,
    _report,
    _detect,
    rival=Rival(lambda search, others, _: find_autocorrelation(search.scene(others))),
    spare_rows=FEWEST_ROWS - 2,
    unable=_unable,
    explains=("pattern",),
    accounts_for=_draws_strands,
    withdraws=_without_sequence,
    recommends=lambda *_: Recommendation(_HAC),
    figures=("along-term",),
    mild=True,
    shows="run together",
)
