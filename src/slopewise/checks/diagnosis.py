"""Running every rule on a fitted model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from slopewise.arrays import Array
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Unchecked
from slopewise.checks.remedy.offering import remedied
from slopewise.checks.rules import RANKS, RULES, rule_for
from slopewise.checks.rules.precedences import PRECEDENCES
from slopewise.checks.scatter import Scatter
from slopewise.checks.search.arbiter import Arbiter
from slopewise.inference.choice import Choice, Covariances
from slopewise.inference.covariance import Covariance
from slopewise.inference.index import order_of
from slopewise.inference.noise import NoiseProfile
from slopewise.inference.tails import Tails
from slopewise.model.model import Model


@dataclass(frozen=True)
class Influence:
    row: int
    label: str | None = None
    cooks_distance: float = math.nan
    pull: Array | None = None
    """How far it moves the orthonormal columns' coefficients; NaN if it alone decides some."""


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Evidence, ...]
    unchecked: tuple[Unchecked, ...]
    hc3: Covariance | None
    profile: NoiseProfile | None
    press: float
    extent: float
    influence: Influence | None
    tails: Tails | None = None
    remedy: Evidence | None = None
    """The one refit. Its headline says what is changed, and its phrase what comes of that."""

    @property
    def from_rows(self) -> list[Evidence]:
        """The findings that the model alone cannot give again."""
        return [found for found in self.findings if not rule_for(found.kind).from_model]

    def with_findings(self, findings: Iterable[Evidence]) -> "Diagnosis":
        ranked = sorted(findings, key=lambda f: (f.level != "warning", RANKS.get(f.kind, 0)))
        return replace(self, findings=tuple(ranked))


def model_findings(model: Model, quoted: Covariance) -> list[Evidence]:
    return [f for rule in RULES.values() if rule.from_model for f in rule.from_model(model, quoted)]


def diagnose(case: Case, scatter: Scatter, choice: Choice) -> tuple[Covariance, Diagnosis]:
    """The covariance to quote, and the findings."""
    timeline = case.timeline
    order = order_of(case.table, timeline.order if timeline.is_sequence else timeline.time)
    covariances = Covariances(
        case.table, case.measurer, choice, order, {("HC3", None): scatter.hc3}
    )
    arbiter = Arbiter(case, scatter, covariances, RULES, PRECEDENCES).settled()
    reports = [report for kind in RULES for report in arbiter.report(kind)]
    findings = [report for report in reports if isinstance(report, Evidence)]
    findings, remedy = remedied(arbiter, findings)
    unchecked = [Unchecked(kind, reason) for kind, reason in arbiter.unchecked.items()]
    unchecked += [report for report in reports if isinstance(report, Unchecked)]
    influence = _most_influential(case, -scatter.top[1], findings) if case.model.has_noise else None
    errors = arbiter.hc3, arbiter.profile, scatter.press, scatter.extent
    diagnosis = Diagnosis((), tuple(unchecked), *errors, influence, arbiter.tails, remedy)
    return arbiter.quoted, diagnosis.with_findings(findings)


def _most_influential(case: Case, row: int, findings: list[Evidence]) -> Influence:
    """`row` pulls hardest, unless one that alone decides a coefficient has been warned of."""
    numbers = case.sample.chunk.numbers()
    pinned = numbers[np.isnan(case.sample.measures.room)].tolist()
    row = next((n for n in pinned for f in findings if f.level == "warning" and n in f.rows), row)
    one = case.measurer.measure(case.sample.chunk.at(numbers.searchsorted([row])))
    labels = case.labels(np.array([row]))
    distance = float(case.measurer.cooks_distance(one)[0])
    return Influence(row, labels[0] if labels else None, distance, case.measurer.pulls(one)[:, 0])
