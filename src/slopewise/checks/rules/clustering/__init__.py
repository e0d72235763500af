"""`clustering`: rows of one subject, school or firm miss the fit alike."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from slopewise.checks.finding import Evidence, Unchecked
from slopewise.checks.rules.clustering import copies
from slopewise.checks.rules.clustering.choosing import Clustering, choose, suspects_under
from slopewise.checks.rules.clustering.suspects import (
    MANY_GROUPS,
    Suspect,
    Tally,
    groupings_in,
    is_nested,
)
from slopewise.checks.rules.clustering.wording import KIND, doubt_of, finding
from slopewise.checks.rules.curve.bends import find_bend
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Recommendation, Rule
from slopewise.inference.choice import CLUSTERED, Method
from slopewise.inference.covariance import Covariance

# From this correlation, groups show in a residual plot as clumps and bands.
_SHOWS = 0.3


@dataclass(frozen=True)
class Facts:
    found: Clustering | None
    asked: Covariance | None
    """The errors for the groups that the user named."""
    mimics_a_bend: bool


def _detect(arbiter: Arbiter) -> Facts:
    search, groups = arbiter.search, arbiter.covariances.asked_groups
    asked = arbiter.covariances[Method(CLUSTERED, groups)] if groups else None
    case, remedies = search.case, search.others("dependence")
    groupings = groupings_in(case)
    suspects, residuals = suspects_under(arbiter, groupings, remedies)
    mimic = False
    if search.admitted("curve"):
        # A bend in a feature that is set by group can follow the groups' luck, and so hide it.
        seen = {suspect.name for suspect in suspects}
        others = [cause for cause in remedies if cause.kind != "curve"]
        unbent, misses = suspects_under(arbiter, groupings, others)
        unbent = [s for s in unbent if s.groups >= MANY_GROUPS or s.name in seen]
        if mimic := any(not (s.in_model or _bends_despite(arbiter, s)) for s in unbent):
            suspects, residuals = unbent, misses
    suspects += copies.copies(case)
    if groups:
        named = groups.values(case.sample.chunk)
        suspects = [s for s in suspects if s.name != groups.name and not is_nested(s.codes, named)]
    return Facts(choose(arbiter, suspects, residuals) if suspects else None, asked, mimic)


def _accounts_for(arbiter: Arbiter, facts: Facts, other: Rule) -> bool:
    suspect = facts.found.suspect if facts.found else _named(arbiter)
    if not suspect or other.kind == "dependence":
        # Named groups leave a sequence within them allowed for, but not one across them.
        allowed = facts.found and facts.found.changes
        return bool(suspect and (allowed or not arbiter.case.timeline.order))
    if suspect.in_model or other.kind == "pattern":
        return not suspect.in_model and suspect.correlation >= _SHOWS
    return facts.mimics_a_bend or not _bends_despite(arbiter, suspect)


def _bends_despite(arbiter: Arbiter, suspect: Suspect) -> bool:
    search = arbiter.search
    scene = search.scene([c for c in search.others("dependence") if c.kind != "curve"], "weighted")
    if suspect.index:
        originals = np.unique(suspect.codes[scene.places], return_index=True)[1]
        return find_bend(scene.at(np.sort(originals))) is not None
    grouped = replace(
        scene, groups=(suspect.codes[scene.places] + 1, min(suspect.correlation, 0.99))
    )
    return any(find_bend(grouped, bend.features) for bend in arbiter.facts("curve"))


def _named(arbiter: Arbiter) -> Suspect | None:
    if not (groups := arbiter.covariances.asked_groups):
        return None
    sample = arbiter.search.case.sample
    codes = groups.values(sample.chunk)
    tally = Tally.of(codes, sample.measures.weighted)
    return Suspect(groups.name, codes, len(tally.rows), *tally.test())


def _recommendation(_: Arbiter, facts: Facts) -> Recommendation | None:
    return Recommendation(facts.found.method) if facts.found and facts.found.changes else None


def _report(arbiter: Arbiter, facts: Facts) -> Iterator[Evidence | Unchecked]:
    case, found = arbiter.case, facts.found
    if facts.asked and facts.asked.cluster and (doubt := doubt_of(case.model, facts.asked)):
        yield Evidence(KIND, "warning", *doubt, (facts.asked.cluster.column,))
    elif found and found.changes:
        yield from finding(arbiter, found)
    elif not (found or facts.asked) and (order := case.spec.order):
        times = case.sample.chunk.values[order]
        if 2 * len(np.unique(times)) <= len(times):
            reason = f"rows share their {order}, and no column says which are of one unit"
            yield Unchecked(KIND, f"{reason} (--cluster names it)")


RULE = Rule(
    KIND,
    _report,
    _detect,
    spare_rows=4,
    applies=lambda case: bool(case.spares.names or case.spec.cluster) or case.model.df >= 4,
    explains=("dependence", "curve", "pattern"),
    accounts_for=_accounts_for,
    recommends=_recommendation,
    figures=("by-group",),
    mild=True,
)
