"""Offline HTML pages: reports, the explorer and the lesson."""

from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from slopewise import words
from slopewise.calibration.calibrating import Calibrated
from slopewise.figures import pictures
from slopewise.figures.by_panels import group_panels
from slopewise.figures.calibration_panels import calibration_panel, recovery_panel
from slopewise.figures.panel import Panel
from slopewise.figures.plotting import Plotted
from slopewise.pipeline.grouping import Grouped
from slopewise.pipeline.result import Result
from slopewise.prediction.comparing import Ranking
from slopewise.teaching.exploring import Start
from slopewise.views import grids, means, report, terminal
from slopewise.views.brief import Brief
from slopewise.views.documents import plain
from slopewise.views.figure import Figure
from slopewise.views.grid import Grid


def _svg(panel: Panel) -> Markup:
    return Markup(Figure([panel]).in_page())


def _lines(text: str) -> Markup:
    """Its line breaks are ours, and are kept."""
    return Markup("\n").join(map(words.visible, text.split("\n")))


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
    environment.filters.update(svg=_svg, plain=plain, lines=_lines)
    environment.filters.update(number=words.number, r2=words.r_squared, percent=words.percent)
    environment.globals["means"] = means
    environment.tests["grid"] = lambda value: isinstance(value, Grid)
    environment.globals.update(grids=grids, terminal=terminal, report=report)
    return environment


def render(name: str, **context: Any) -> str:
    return _templates().get_template(name).render(context)


def fit_page(result: Result, *, flip_sign: bool) -> str:
    context = report.illustrated(result, flip_sign=flip_sign)
    return render("fit.html", fit=result, verdict=result.verdict, **context)


def notebook_view(result: Result) -> str:
    shown = pictures.panels(Plotted(result), "summary") if result.data else []
    brief = Brief(result)
    plan = brief.plan()
    table = brief.grid(plan)
    context = {"sentences": brief.sentences(plan), "data": brief.data_notes(plan), "table": table}
    return render("notebook.html", fit=result, panels=shown, **context)


def calibration_page(calibrated: Calibrated, *, flip_sign: bool) -> str:
    fit, recovery = calibrated.fit, recovery_panel(calibrated)
    context = report.illustrated(fit, flip_sign=flip_sign)
    shown = zip(calibrated.findings, context["findings"], strict=True)
    context["findings"] = [(found, panels) for found, (_, panels) in shown]
    context |= {"calibrated": calibrated, "recovery": recovery, "lead": None}
    context["curve"] = calibration_panel(calibrated)
    return render("calibration.html", fit=fit, verdict=calibrated.verdict, **context)


def ranking_page(ranking: Ranking) -> str:
    return render("ranking.html", ranking=ranking, drawn=report.model_figures(ranking))


def group_page(grouped: Grouped) -> str:
    warned = [(name, fit) for name, fit in grouped.groups.items() if fit.verdict.level == "warning"]
    return render("groups.html", grouped=grouped, warned=warned, panels=group_panels(grouped))


def explorer_page(from_points: list[Start]) -> str:
    return render("explore.html", starts=from_points)
