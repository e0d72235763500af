"""Running every check on a fitted model."""

from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array
from slopewise.checks import (
    collinearity,
    dependence,
    exact_fit,
    fans,
    far_intercept,
    left_out,
    leverage,
    overfit,
    pattern,
    sign_flip,
)
from slopewise.checks.bends import Bend
from slopewise.checks.case import Case
from slopewise.checks.causes import Search
from slopewise.checks.finding import Evidence, Unchecked
from slopewise.checks.shapes import Shapes
from slopewise.model.model import Model
from slopewise.model.scatter import Scatter
from slopewise.model.spread import Profile
from slopewise.model.submodels import alone
from slopewise.model.uncertainty import Uncertainty

# From the finding that changes a reading most to the one that changes it least.
KINDS = (
    "exact-fit",
    "leverage",
    "outlier",
    "curve",
    "pattern",
    "left-out-column",
    "overfit",
    "collinearity",
    "dependence",
    "uneven-spread",
    "sign-flip",
    "idle-feature",
    "far-intercept",
)
# How many more rows than terms each search needs.
SPARE_ROWS = {
    "curve": 2,
    "outlier": 3,
    "uneven-spread": fans.FEWEST_ROWS - 2,
    "pattern": pattern.FEWEST_ROWS - 2,
    "dependence": dependence.FEWEST_ROWS - 2,
    "left-out-column": left_out.FEWEST_SPARE_ROWS + 1,
}
# These need only the model, so they are worked out afresh in whatever units it has.
FROM_THE_MODEL = ("sign-flip", "far-intercept")


@dataclass(frozen=True)
class Influence:
    row: int
    label: str | None
    cooks_distance: float
    pull: Array
    """How far it moves the orthonormal columns' coefficients; NaN if it alone decides some."""


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Evidence, ...]
    unchecked: tuple[Unchecked, ...]
    quoted: Uncertainty
    robust: Uncertainty
    pinned: Array | None
    profile: Profile | None
    press: float
    reach: float
    influence: Influence | None


def model_findings(model: Model) -> list[Evidence]:
    found = [far_intercept.check(model)]
    if len(model.design.features) > 1 and model.df:
        found += sign_flip.check(model, alone(model))
    return [finding for finding in found if finding]


def in_order(findings: list[Evidence]) -> tuple[Evidence, ...]:
    def rank(finding: Evidence) -> tuple[bool, int]:
        return finding.level != "warning", KINDS.index(
            finding.kind
        ) if finding.kind in KINDS else -1

    return tuple(sorted(findings, key=rank))


def diagnose(case: Case, scatter: Scatter, spares: left_out.Spares | None) -> Diagnosis:
    model, whitener = case.model, case.measurer.whitener
    meat = whitener.full_square(scatter.meat)
    pinned = None if scatter.pinned is None else whitener.full_square(scatter.pinned)
    # A pinned row has no residual to go by, so it is given the common variance.
    robust = Uncertainty(
        "HC3", model.df, meat if pinned is None else meat + pinned * model.noise**2
    )
    findings = [
        *filter(None, [exact_fit.check(model)]),
        *leverage.check(case),
        *collinearity.check(case),
    ]
    unchecked = _out_of_reach(case, spares)
    quoted, profile = Uncertainty("classical", model.df), None
    if model.has_noise:
        deciding = next(
            (f for f in findings if f.kind == "leverage" and f.level == "warning"), None
        )
        search = Search(_without_deciding_rows(case, deciding)).run()
        wider = None
        if (
            spares
            and (spares.headers or spares.unread)
            and model.df >= SPARE_ROWS["left-out-column"]
        ):
            found, wider, skipped = left_out.check(
                search.case, search.scene(search.others(Bend)), spares
            )
            findings += [found] if found else []
            unchecked += skipped
        shapes = Shapes(search, case, robust).report(wider)
        findings += shapes.findings
        quoted, profile = shapes.quoted or quoted, shapes.profile
    explained = any(f.level == "warning" and f.kind in ("leverage", "outlier") for f in findings)
    findings += overfit.check(case, scatter.press, meat, explained=explained)
    return Diagnosis(
        in_order(findings + model_findings(model)),
        tuple(unchecked),
        quoted,
        robust,
        pinned,
        profile,
        scatter.press,
        scatter.reach,
        _most_influential(case, scatter, findings),
    )


def _without_deciding_rows(case: Case, deciding: Evidence | None) -> Case:
    """A row that decides a slope would also decide every search, so they run without it."""
    if deciding is None or deciding.refit is None:
        return case
    rest = deciding.refit.model
    if not rest.has_noise or rest.rank < case.model.rank or rest.df < SPARE_ROWS["curve"]:
        return case
    return case.under(case.changed(without=deciding.rows), rest) or case


def _out_of_reach(case: Case, spares: left_out.Spares | None) -> list[Unchecked]:
    model, unchecked = case.model, []
    for kind, spare in SPARE_ROWS.items():
        if kind == "left-out-column" and not (spares and spares.headers):
            continue
        if kind == "dependence" and not case.spec.order:
            reason = "the rows are not known to be a sequence (--order says so)"
        elif model.df and not model.has_noise:
            reason = "an exact fit leaves no residuals to look at"
        elif model.df < spare:
            reason = f"it needs at least {model.rank + spare} rows"
        elif kind == "curve" and _no_room_to_bend(case):
            reason = "the feature takes only two values"
        else:
            continue
        unchecked.append(Unchecked(kind, reason))
    return unchecked


def _no_room_to_bend(case: Case) -> bool:
    bases = case.sample.measures.block.bases
    return len(case.model.design.features) == len(bases) == 1 and len(np.unique(bases[0])) < 3


def _most_influential(case: Case, scatter: Scatter, findings: list[Evidence]) -> Influence | None:
    if not case.model.has_noise:
        return None
    numbers, rows = case.sample.chunk.numbers(), case.sample.measures
    row = -scatter.top[1]
    for finding in findings:
        if finding.kind == "leverage" and finding.level == "warning":
            pinned = numbers[np.isnan(rows.room) & np.isin(numbers, finding.rows)]
            row = int(pinned[0]) if len(pinned) else row
    one = case.measurer.measure(case.sample.chunk.at(numbers.searchsorted([row])))
    labels = case.labels(np.array([row]))
    distance = float(case.measurer.cooks_distance(one)[0])
    return Influence(row, labels[0] if labels else None, distance, case.measurer.pulls(one)[:, 0])
