"""Offline HTML pages: reports, the explorer and the lesson."""

from dataclasses import replace
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from slopewise import words
from slopewise.calibration.calibrating import Calibrated
from slopewise.figures import pictures
from slopewise.figures.calibration_panels import calibration_panel, recovery_panel
from slopewise.figures.group_panels import group_panels
from slopewise.figures.panel import Panel
from slopewise.figures.plotting import Plotted
from slopewise.narrative.parts import Finding
from slopewise.narrative.reading import Reading
from slopewise.pipeline.grouping import Grouped
from slopewise.pipeline.result import Result
from slopewise.prediction.comparing import Ranking
from slopewise.teaching.exploring import Start
from slopewise.views import grids, means, terminal
from slopewise.views.brief import Brief
from slopewise.views.documents import plain
from slopewise.views.figure import Figure
from slopewise.views.grid import Grid

# With these many figures and table rows a report stays under 3 MB.
_MOST_FIGURES, _MOST_TERMS = 16, 300
_NOTEBOOK_WIDTH = 120


def _svg(panel: Panel) -> Markup:
    return Markup(Figure([panel]).in_page())


def _tame(value: Any) -> Any:
    return words.visible(value) if type(value) is str else value


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("slopewise.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_tame,
    )
    environment.filters.update(svg=_svg, plain=plain)
    environment.filters.update(number=words.number, r2=words.r_squared, percent=words.percent)
    environment.globals["means"] = means
    environment.tests["grid"] = lambda value: isinstance(value, Grid)
    environment.globals.update(
        grids=grids, terminal=terminal, most_terms=_MOST_TERMS, shareable=_shareable
    )
    return environment


def _render(name: str, **context: Any) -> str:
    return _templates().get_template(name).render(context)


def _shareable(result: Result) -> tuple[Finding, ...]:
    return replace(result, setting=result.setting.shareable).findings


def _illustrated(result: Result) -> dict[str, Any]:
    """Each finding with its figure, and the general figures that are not shown already."""
    findings: list[tuple[Finding, list[Panel]]] = [(found, []) for found in _shareable(result)]
    if result.data is None:
        return {"findings": findings, "lead": None, "gallery": []}
    plotted = Plotted(result)
    lead, *general = pictures.panels(plotted, "all")
    seen = {lead.title}

    def unseen(panels: list[Panel]) -> list[Panel]:
        fresh = [panel for panel in panels if panel.title not in seen][: _MOST_FIGURES - len(seen)]
        seen.update(panel.title for panel in fresh)
        return fresh

    diagnosed = result.diagnosis.findings if result.diagnosis else ()
    for (_, shown), evidence in zip(findings, diagnosed, strict=True):
        shown += unseen(pictures.for_finding(plotted, evidence))
    return {"findings": findings, "lead": lead, "gallery": unseen(general)}


def fit_page(result: Result) -> str:
    return _render("fit.html", fit=result, verdict=result.verdict, **_illustrated(result))


def notebook_view(result: Result) -> str:
    shown = pictures.panels(Plotted(result), "summary") if result.data else []
    brief, reading = Brief(result), Reading(result)
    plan = brief.plan()
    table = grids.brief_grid(result, reading, plan.unfolded, plan.rows, _NOTEBOOK_WIDTH)
    context = {"sentences": brief.sentences(plan), "data": brief.data_notes(plan), "table": table}
    return _render("notebook.html", fit=result, panels=shown, **context)


def calibration_page(calibrated: Calibrated) -> str:
    fit, recovery = calibrated.fit, recovery_panel(calibrated)
    context = _illustrated(fit)
    shown = zip(calibrated.findings, context["findings"], strict=True)
    context["findings"] = [(found, panels) for found, (_, panels) in shown]
    context |= {"calibrated": calibrated, "recovery": recovery, "lead": None}
    context["curve"] = calibration_panel(calibrated)
    return _render("calibration.html", fit=fit, verdict=calibrated.verdict, **context)


def ranking_page(ranking: Ranking) -> str:
    shown = [(result, pictures.panels(Plotted(result), "summary")) for result in ranking.models[:6]]
    return _render("ranking.html", ranking=ranking, shown=shown)


def group_page(grouped: Grouped) -> str:
    return _render("groups.html", grouped=grouped, panels=group_panels(grouped))


def explorer_page(from_points: list[Start]) -> str:
    return _render("explore.html", starts=from_points)
