"""Which of the suspected groupings to allow for, and whether that changes anything."""

import math
from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array, Runs
from slopewise.checks.allowance import (
    CHANGES,
    error_ratio,
    watched,
    widening,
)
from slopewise.checks.rules.clustering.suspects import (
    FEWEST_GROUPS,
    MANY_GROUPS,
    Grouping,
    Suspect,
    Tally,
    clipped,
    is_in_runs,
    is_nested,
    unused_columns,
)
from slopewise.checks.rules.clustering.units import units_in_the_model
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.scene import Cause
from slopewise.inference.choice import CLUSTERED, Method
from slopewise.inference.covariance import Covariance
from slopewise.inference.index import order_of
from slopewise.model.model import Model

# Intervals this many times as wide are a warning.
MATTERS = 1.2
# A column with less evidence is preferred if it makes the errors this much larger still.
MUCH_LARGER = 1.3
_MOST_TRIED = 3
# One group decides a term when it supplies this share of its variance.
_MOSTLY = 0.3


@dataclass(frozen=True)
class Clustering:
    suspect: Suspect
    method: Method
    covariance: Covariance
    changes: bool
    """Whether allowing for it changes an interval; if not, it only explains other findings."""


def suspects_under(
    arbiter: Arbiter, groupings: list[Grouping], remedies: list[Cause]
) -> tuple[list[Suspect], Array]:
    """With the residuals in which they were found."""
    case, scene = arbiter.search.case, arbiter.search.scene(remedies)
    residuals = np.full(len(case.sample.chunk), np.nan)
    residuals[scene.places] = clipped(scene.fit.residuals / (scene.fit.noise or 1), 1)
    # A wild row shifts the absorbed levels that it has, and so all of their rows.
    shifting = ("curve", "season", *["outlier"] * bool(case.model.design.absorbed))
    misfit = any(cause.kind in shifting for cause in remedies)
    found = (
        *unused_columns(case, groupings, residuals, misfit=misfit),
        *units_in_the_model(case, residuals),
    )
    return [each for each in found if not _is_a_series(arbiter, each, residuals)], residuals


def _is_a_series(arbiter: Arbiter, suspect: Suspect, residuals: Array) -> bool:
    """Whether the groups are only stretches of one sequence, such as its years."""
    case, runs = arbiter.search.case, arbiter.facts("dependence")
    if not runs:
        return False
    order = order_of(case.table, case.timeline.order).values(case.sample.chunk)
    rising = order.argsort(kind="stable")
    codes, steps = suspect.codes[rising], np.nan_to_num(residuals[rising])
    times, moments = np.unique(order, return_inverse=True)
    of_time = len(times) >= 2 * suspect.groups and is_nested(moments, suspect.codes)
    if (
        case.timeline.order
        and (of_time or len(times) > 0.9 * len(order))
        and (is_in_runs(codes) or suspect.groups < 3 * MANY_GROUPS)
    ):
        return True
    if not is_in_runs(suspect.codes):
        methods = Method("HAC"), Method(CLUSTERED, suspect.index_in(arbiter.case))
        serial, grouped = (error_ratio(case.model, arbiter.covariances[m]) for m in methods)
        deliberate = suspect.sets_a_feature and not case.timeline.order
        return not deliberate and serial > MUCH_LARGER * grouped
    # In a panel the likeness stops where one group ends and the next begins.
    ends = np.flatnonzero(np.diff(codes))
    across = steps[ends] @ steps[ends + 1] / (steps @ steps / len(steps)) / max(len(ends), 1)
    sure = across > 3 / math.sqrt(len(ends) + 1)
    return is_in_runs(codes) and bool(sure and across > runs.correlation / 2)


def choose(arbiter: Arbiter, suspects: list[Suspect], residuals: Array) -> Clustering:
    many = [each for each in suspects if each.groups >= MANY_GROUPS or each.in_model] or suspects
    ranked = sorted(many, key=lambda suspect: -suspect.evidence)
    best = ranked[0]
    for outer in sorted(ranked[1:], key=lambda suspect: -suspect.groups):
        best = outer if _holds_alike_groups(outer, best, residuals) else best
    crossing = (s for s in ranked if s is not best and not is_nested(s.codes, best.codes))
    # Of a panel's units and its times, the one with the longer memory is the unit.
    crossing = (s for s in crossing if not (s.in_model and best.in_model))
    others = (s for s in crossing if not s.numbered or 2 * s.correlation > best.correlation)
    tried = [_allowing_for(arbiter, each) for each in [best, *others][:_MOST_TRIED]]
    ratios = [error_ratio(arbiter.case.model, each.covariance) for each in tried]
    return tried[int(np.argmax([max(ratios[0], 1) * MUCH_LARGER, *ratios[1:]]))]


def _holds_alike_groups(outer: Suspect, inner: Suspect, residuals: Array) -> bool:
    """As a school does, whose classes are alike too. Allowing for it then allows for both."""
    if outer.groups >= inner.groups or not is_nested(inner.codes, outer.codes):
        return False
    known = np.flatnonzero((inner.codes >= 0) & ~np.isnan(residuals))
    runs = Runs(inner.codes[known])
    means = runs.sums(residuals[known]) / runs.sums(np.ones(len(known)))
    firsts = np.unique(inner.codes[known], return_index=True)[1]
    return Tally.of(outer.codes[known][firsts], means[firsts]).test()[1] > -math.log(0.05)


def _allowing_for(arbiter: Arbiter, suspect: Suspect) -> Clustering:
    model, method = arbiter.case.model, Method(CLUSTERED, suspect.index_in(arbiter.case))
    covariance = arbiter.covariances[method]
    # With few groups the errors are too noisy to show that nothing changes.
    exposed = suspect.groups >= MANY_GROUPS or suspect.in_model or suspect.sets_a_feature
    unsure = exposed and widening(model, covariance) >= MATTERS
    changes = (
        error_ratio(model, covariance) >= CHANGES or unsure or bool(lone_terms(model, covariance))
    )
    if suspect.groups >= MANY_GROUPS and not suspect.in_model:
        # Slopes within groups can stand while the overall level, and every prediction, does not.
        changes |= level_ratio(model, covariance) >= MUCH_LARGER
    return Clustering(suspect, method, covariance, changes)


def level_ratio(model: Model, covariance: Covariance) -> float:
    """The error of the fitted value at the means, over its classical one."""
    at_means = model.working_means[None, :-1][:, model.solution.kept] @ model.solution.inverse
    classical = Covariance.classical(model).errors(model, at_means)[0]
    return float(covariance.errors(model, at_means)[0] / classical) if classical else 1.0


def lone_terms(model: Model, covariance: Covariance) -> list[str]:
    """The terms that one group alone decides, short of the rare levels of a large category."""
    places, design = watched(model, covariance), model.design
    lone = covariance.rests_on_pinned(model.loadings[places], _MOSTLY)
    columns = (design.columns[place] for place in places[lone])
    return [
        c.name for c in columns if all(len(design.levels[k]) < FEWEST_GROUPS for k, _ in c.levels)
    ]
