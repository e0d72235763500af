"""The one sentence that comes first."""

from slopewise import words
from slopewise.checks.diagnosis import Diagnosis
from slopewise.checks.finding import Evidence
from slopewise.checks.rules import RULES, rule_for
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model
from slopewise.narrative.parts import Verdict
from slopewise.narrative.quantities import rendered


def verdict_of(
    model: Model, quoted: Covariance, diagnosis: Diagnosis | None, noun: str = ""
) -> Verdict:
    if diagnosis is None:
        return Verdict("unknown", "Not checked: only the coefficients and R² were worked out.")
    noun = noun or f"this {model.noun}"
    if sentences := warning_sentences(model, diagnosis, noun):
        sentences += [_refitted(model, quoted, diagnosis.remedy)] if diagnosis.remedy else []
        return Verdict("warning", " ".join(sentences))
    rows = words.counted(model.totals.observations, "row")
    if model.df < RULES["outlier"].spare_rows:
        size = f"{rows} for {words.counted(model.rank, 'term')}"
        sentence = f"Too little to check: with {size}, even a large fault would not show."
        return Verdict("unknown", sentence)
    unchecked = {entry.kind for entry in diagnosis.unchecked}
    absent = [rule.fault for kind, rule in RULES.items() if rule.fault and kind not in unchecked]
    sentence = (
        f"No reason found to doubt {noun}: no {words.listed(absent, last='or')} that matters."
    )
    if model.df < RULES["uneven-spread"].spare_rows:
        sentence += f" With {rows}, only a large fault would show."
    return Verdict("clear", sentence)


def warning_sentences(model: Model, diagnosis: Diagnosis, noun: str) -> list[str]:
    warnings = [found for found in diagnosis.findings if found.level == "warning"]
    remedy = diagnosis.remedy
    # Without a refit to measure it by, a grave fault may have changed anything.
    unmeasured = (f for f in warnings if not _is_in(f, remedy) and not rule_for(f.kind).mild)
    overturned = any(unmeasured) or bool(remedy and remedy.level == "warning")
    calm = [found for found in warnings if found.allowed_for]
    if overturned and len(calm) == len(warnings):
        calm = []
    sentences = []
    if rest := [
        rendered(found.headline, model) for found in warnings if not (calm and found.allowed_for)
    ]:
        opening = f"Do not rely on {noun}" if overturned else f"Read {noun} with care"
        sentences.append(f"{opening}: {rest[0]}.")
        sentences += [f"Also, {'; '.join(rest[1:])}."] * (len(rest) > 1)
    if calm:
        facts = words.listed(f"that {rendered(found.headline, model)}" for found in calm)
        whose = "The intervals" if rest else f"The intervals of {noun}"
        sentences.append(f"{whose} allow for the fact {facts}.")
    return sentences


def _is_in(found: Evidence, remedy: Evidence | None) -> bool:
    own, one = found.refit, remedy.refit if remedy else None
    return bool(own and one and (own.formula, own.without) == (one.formula, one.without))


def _refitted(model: Model, quoted: Covariance, remedy: Evidence) -> str:
    phrase = "Refitted ", remedy.headline, ", ", remedy.phrase, ".", remedy.outcome
    return rendered(phrase, model, remedy.refit, quoted)
