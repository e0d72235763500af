"""What is said of groups."""

import math
from collections.abc import Iterator

from slopewise import shell, words
from slopewise.checks.allowance import (
    CHANGES,
    allowed_for,
    error_ratio,
    most_affected,
    not_allowed_for,
    widening,
    worth,
)
from slopewise.checks.finding import Evidence, Level
from slopewise.checks.rules.clustering.choosing import (
    MATTERS,
    MUCH_LARGER,
    Clustering,
    level_ratio,
    lone_terms,
)
from slopewise.checks.rules.clustering.suspects import (
    FEWEST_GROUPS,
    NOTE_CHANCE,
)
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import needed_evidence
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model

KIND = "clustering"


def doubt_of(model: Model, covariance: Covariance) -> tuple[str, str] | None:
    """Why no interval can be trusted: as a clause, and as sentences."""
    assert covariance.cluster
    name, groups = covariance.cluster.column, covariance.cluster.groups
    if lone := words.listed(lone_terms(model, covariance), 3):
        return (
            f"one {name} alone decides {lone}, so no honest interval exists",
            f"One {name} alone decides {lone}, so nothing shows how another like it would differ "
            "by chance. No honest interval exists for it: the one shown is probably too narrow.",
        )
    if groups < FEWEST_GROUPS:
        return (
            f"{name} has only {groups} groups, so no honest interval exists",
            f"With only {groups} groups in {name}, no honest interval exists: the data are worth "
            f"little more than {groups} rows, and the intervals shown are a rough guide at best.",
        )
    return None


def finding(arbiter: Arbiter, found: Clustering) -> Iterator[Evidence]:
    model, quoted, suspect, needed = (
        arbiter.case.model,
        arbiter.quoted,
        found.suspect,
        found.covariance,
    )
    name, rows = suspect.name, model.totals.observations
    count = suspect.groups
    if needed.cluster and not (suspect.index or arbiter.case.sample.complete):
        count = needed.cluster.groups
    sentence = f"The {rows:,.0f} rows fall into {count:,} groups by {name}"
    headline = f"rows of one {name} are not independent"
    size = words.number(suspect.correlation, 2)
    if suspect.index:
        sentence = f"The {rows:,.0f} rows are copies of about {count:,} different ones. Check that."
        headline = "many rows are copies"
    elif suspect.sets_a_feature and suspect.evidence < -math.log(NOTE_CHANCE):
        sentence += ", and a feature is set by whole groups, so it is they that are compared."
    elif not suspect.in_model:
        sentence += f", and rows of one group miss the {model.noun} alike (clustering; their "
        sentence += f"correlation is about {size})."
    elif suspect.correlation > 0.1:
        sentence += ". Each has its own level, but within it neighbouring rows still miss the "
        sentence += f"{model.noun} alike (clustering; their correlation is about {size})."
    else:
        sentence += "."
    # Where no honest interval exists, nor does a measure of what the rows are worth.
    doubt = doubt_of(model, needed)
    if not doubt and (ratio := error_ratio(model, needed)) >= CHANGES:
        sentence += f" For {most_affected(model, needed)} they say {worth(model, ratio)}."
    elif not doubt and (ratio := level_ratio(model, needed)) >= MUCH_LARGER:
        sentence += f" For the overall level they say {worth(model, ratio)}."
    covered = quoted.cluster == needed.cluster
    if (
        not covered
        and widening(model, needed) < MATTERS * widening(model, quoted)
        and quoted.cluster
    ):
        return
    option = "--errors auto" if suspect.index else shell.option("--cluster", name)
    outcome = (
        allowed_for(model, quoted) if covered else not_allowed_for(model, quoted, needed, option)
    )
    sure = suspect.evidence >= needed_evidence(model.totals.rows)
    level: Level = "warning" if sure and widening(model, needed) >= MATTERS else "note"
    if doubt:
        headline, outcome, level = doubt[0], f" {doubt[1]}", "warning"
    terms, allowed = () if suspect.index else (name,), covered and not (doubt or suspect.index)
    yield Evidence(KIND, level, headline, sentence, terms, outcome=outcome, allowed_for=allowed)
