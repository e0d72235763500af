"""The one refit that the verdict offers, and what it makes of the findings."""

from dataclasses import replace
from itertools import chain

from slopewise import words
from slopewise.checks.finding import Evidence, Level, Phrase, Refit
from slopewise.checks.remedy.claim import claim_under
from slopewise.checks.remedy.searching import Remedy, find_remedy
from slopewise.checks.search.arbiter import Arbiter

KIND = "remedy"


def remedied(arbiter: Arbiter, findings: list[Evidence]) -> tuple[list[Evidence], Evidence | None]:
    """The findings that outlast the refit's explanations, and the refit.

    Its level is a warning if it overturns what the fit says.
    """
    warned = [found.kind for found in findings if found.level == "warning"]
    if any(arbiter.rules[kind].comes_first for kind in warned):
        return findings, None
    if not (remedy := find_remedy(arbiter, warned)):
        return [_unmended(arbiter, found) for found in findings], None
    kept = [told for found in findings if (told := _beside(remedy, arbiter, found))]
    for kind, rows in remedy.left_out.items():
        mending = arbiter.rules[kind].mending
        if mending and mending.retold:
            kept.append(mending.retold(arbiter.case, remedy.refit, rows))
    if not any(found.refit is remedy.refit for found in kept):
        # Every warning was a symptom of something slighter, which is then the cause to name.
        rules = (arbiter.rules[kind] for kind in remedy.answers)
        slight = [found for found in kept if found.kind in remedy.answers]
        unseen = (r.mending.revealed(arbiter) for r in rules if r.mending and r.mending.revealed)
        if not (cause := next(chain(slight, unseen), None)):
            return findings, None
        kept = [found for found in kept if found is not cause]
        kept.append(replace(cause, level="warning", refit=remedy.refit))
    return kept, _summary(arbiter, remedy)


def _unmended(arbiter: Arbiter, found: Evidence) -> Evidence:
    mending = arbiter.rules[found.kind].mending
    if found.level == "note" or not (mending and mending.doubtful(arbiter)):
        return found
    futile = " But nothing that was tried for it predicts held-out rows better."
    return replace(found, level="note", outcome=futile)


def _beside(remedy: Remedy, arbiter: Arbiter, found: Evidence) -> Evidence | None:
    kind, rule = found.kind, arbiter.rules[found.kind]
    if rule.mending and rule.mending.retold:
        # Otherwise its rows are accounted for, or told of afresh.
        return found if kind in remedy.leaves and kind not in remedy.left_out else None
    if not rule.mending or found.level == "note":
        return found
    if kind in remedy.answers or kind in remedy.left_out:
        return replace(found, refit=remedy.refit)
    if rule.mending.rows and isinstance(found.refit, Refit):
        # Its rows stay in the refit, so it is judged by its own.
        holds = claim_under(arbiter.case, arbiter.quoted, found.refit).holds
        return replace(found, level="note") if holds else found
    if kind in remedy.leaves:
        return _unmended(arbiter, found)
    if not rule.mild:
        return None
    return replace(found, level="note", outcome=(found.outcome, " The refit mends that too."))


def _summary(arbiter: Arbiter, remedy: Remedy) -> Evidence:
    case, refit = arbiter.case, remedy.refit
    changes: list[Phrase] = []
    added = refit.formula.beyond(case.spec.formula) + [f"weights {refit.weights}"] * bool(
        refit.weights
    )
    if added:
        changes.append(f"with {words.listed(added)}")
    if rows := sorted(set(refit.without) - set(case.spec.without.tolist())):
        changes += [", and " * len(changes), "without "]
        changes.append(case.name_rows(rows) if len(rows) < 2 else f"those {len(rows):,} rows")
    claim = claim_under(case, arbiter.quoted, refit)
    faults = (arbiter.rules[kind].fault for kind in remedy.leaves)
    left = words.listed(filter(None, faults))
    level: Level = "note" if claim.holds else "warning"
    outcome = f" That refit still has {'an' if left[:1] in 'ou' else 'a'} {left}." if left else ""
    phrase = claim.about_effects, claim.about_predictions
    return Evidence(KIND, level, changes, phrase, refit=refit, outcome=outcome)
