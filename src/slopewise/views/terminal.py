"""The parts of a fit's print, and the print with every detail."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from slopewise import words
from slopewise.checks.finding import Evidence, Unchecked
from slopewise.checks.rules import rule_for
from slopewise.figures.plotting import Plotted
from slopewise.narrative.error_bars import chi_square_clause
from slopewise.narrative.parts import Finding, Remedy, Verdict
from slopewise.narrative.reading import Reading
from slopewise.pipeline.result import Result
from slopewise.views.grids import term_grid
from slopewise.views.means import show_means
from slopewise.views.page import Page
from slopewise.views.sketch import HEIGHT, Sketch

Found = TypeVar("Found", Finding, Evidence)
_MOST_TERMS = 40


def in_detail(page: Page, result: Result) -> bool:
    return page.details or result.setting.details


def heading(result: Result, *, r_squared: bool = False) -> str:
    return f"{words.shortened(result.formula, 200)}, {facts(result, r_squared=r_squared)}"


def facts(result: Result, *, r_squared: bool = False) -> str:
    totals, setting = result.model.totals, result.setting
    parts = [words.counted(totals.rows, "row")]
    parts += [f"{totals.dropped.count:,} dropped"] if totals.dropped.count else []
    parts += [f"clustered by {result.cluster.column}"] if result.cluster else []
    weighting = f"error bars {setting.sigma}" if setting.sigma else f"weights {setting.weights}"
    parts += [weighting] if setting.weights else []
    parts += [f"{totals.observations:,.0f} by their counts"] if setting.counts else []
    if r_squared and result.r_squared is not None:
        parts.append(f"R² {words.r_squared(result.r_squared)}")
        if result.within_r_squared is not None:
            parts[-1] += f" ({words.r_squared(result.within_r_squared)} within)"
    parts += [chi_square_clause(result.chi_square)] if r_squared and result.chi_square else []
    return ", ".join(parts)


def narration(result: Result) -> list[str]:
    return Reading(result).everything


def by_reason(unchecked: Sequence[Unchecked]) -> list[tuple[str, str]]:
    """Each reason, with the kinds that it kept from being checked."""
    found: dict[str, list[str]] = {}
    for entry in unchecked:
        found.setdefault(entry.reason, []).append(entry.kind)
    return [(reason, words.listed(kinds)) for reason, kinds in found.items()]


def unchecked_lines(unchecked: Sequence[Unchecked]) -> list[str]:
    return [f"{kinds}: {reason}." for reason, kinds in by_reason(unchecked)]


def notes_of(findings: Sequence[Found]) -> list[Found]:
    return [found for found in findings if found.level == "note"]


def show_verdict(
    page: Page, verdict: Verdict, findings: Sequence[Finding], *, own_refits: bool = True
) -> None:
    page.say(verdict.sentence, verdict.level)
    for place, found in enumerate(found for found in findings if found.level == "warning"):
        if own_refits or not place:
            page.gap()
        _show_finding(page, found, "! ", own_refit=own_refits)


def _show_finding(page: Page, found: Finding, lead: str, *, own_refit: bool) -> None:
    page.say(f"[{found.kind}] {found.sentence}", lead=lead)
    if own_refit and found.remedy:
        page.verbatim([f"  For this alone: {found.remedy.command}"], "command")


def show_refit(page: Page, remedy: Remedy | None) -> None:
    if remedy:
        page.verbatim([f"Refit: {remedy.command}"], "command")


def show_warnings(page: Page, verdict: Verdict, fit: Result) -> None:
    """The verdict, every warning and the one refit; in detail, the findings' own refits too."""
    findings = [
        replace(found, remedy=None) if found.remedy == fit.remedy else found
        for found in fit.findings
    ]
    show_verdict(page, verdict, findings, own_refits=in_detail(page, fit))
    show_refit(page, fit.remedy)


def show_notes(
    page: Page,
    findings: Sequence[Finding],
    data: Sequence[str],
    unchecked: Sequence[Unchecked] = (),
) -> None:
    if notes := notes_of(findings):
        page.section("Notes")
    for found in notes:
        _show_finding(page, found, "- ", own_refit=True)
    page.section_if_any("About the data", data)
    page.section_if_any("Not checked", unchecked_lines(unchecked))


def show_closing(page: Page, notes: Sequence[Found]) -> None:
    kinds = ", ".join(dict.fromkeys(found.kind for found in notes))
    page.say(f"More with --details.{f' Notes: {kinds}.' * bool(kinds)}", "dim")


class Residuals(NamedTuple):
    title: str
    sketch: Sketch


def residuals_of(result: Result) -> Residuals | None:
    if not (result.data and result.diagnosis and result.model.has_noise):
        return None
    features = result.model.design.features
    warned = (f for f in result.evidence if f.level == "warning" and rule_for(f.kind).shows)
    terms = (
        features if len(features) == 1 else [term for found in warned for term in found.shows_along]
    )
    term = str(terms[0]) if terms else ""
    plotted = Plotted(result)
    x, scale = plotted.on_own_scale(term)
    marked = " (× marks a flagged row)" if plotted.flagged.any() else ""
    across = scale.label + ", on a log scale" * scale.log
    title = f"{words.capitalised(plotted.residual_scale.label)} against {across}{marked}"
    return Residuals(title, Sketch(scale, x, plotted.weighted_residuals, plotted.flagged))


def show_residuals(page: Page, residuals: Residuals, height: int = HEIGHT) -> None:
    page.section(residuals.title)
    page.verbatim("  " + line for line in residuals.sketch.lines(page.width, height))


def show_answers(page: Page, result: Result) -> None:
    page.section_if_any("You asked", [answer.sentence for answer in result.answers])


def show_equation(page: Page, result: Result) -> None:
    page.section("Equation")
    if len(result.coefficients) > _MOST_TERMS:
        page.say("Too long to print: see --json.", indent=2)
        return
    # Only between terms, so that each line can be copied as it stands.
    lines = [""]
    for term in result.equation.replace(" + ", "\0+ ").replace(" - ", "\0- ").split("\0"):
        if lines[-1] and len(lines[-1]) + len(term) >= page.width:
            lines.append("   ")
        lines[-1] += f" {term}" if lines[-1] else f"  {term}"
    page.verbatim(lines)


def show_everything(page: Page, result: Result) -> None:
    show_warnings(page, result.verdict, result)
    show_answers(page, result)
    page.section(heading(result), narration(result))
    page.table(term_grid(result))
    show_means(page, result.level_means, every_pair=True)
    if residuals := residuals_of(result):
        show_residuals(page, residuals)
    show_notes(page, result.findings, result.notes, result.unchecked if result.diagnosis else ())
    show_equation(page, result)
