"""Which figures a result has, and which one shows each finding."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.checks.finding import Evidence
from slopewise.checks.rules import rule_for
from slopewise.checks.search.rule import Figure
from slopewise.errors import OutputError
from slopewise.figures import (
    data_panels,
    grouped_panels,
    refit_panels,
    residual_panels,
    teaching_panels,
    value_panels,
)
from slopewise.figures.curve_panels import curve_panels
from slopewise.figures.held_fixed_panels import held_fixed_panel
from slopewise.figures.panel import Panel
from slopewise.figures.plotting import Plotted
from slopewise.figures.real_units import in_real_units
from slopewise.model.focus import focused
from slopewise.narrative.quantities import rendered

KINDS = (
    "summary",
    "data",
    "residuals",
    "held-fixed",
    "added-variable",
    "leverage",
    "quantile",
    "squares",
    "all",
)
MOST_FEATURES = 4


def panels(plotted: Plotted, kind: str) -> list[Panel]:
    # Squares stay on the scale of the sums that they add up to.
    return [p if p.squares is not None else in_real_units(p) for p in _as_fitted(plotted, kind)]


def _as_fitted(plotted: Plotted, kind: str) -> list[Panel]:
    result = plotted.result
    features = _leading_features(plotted)
    if kind == "summary":
        found = result.diagnosis.findings[:1] if result.diagnosis else ()
        shown = [p for f in found if f.level == "warning" for p in for_finding(plotted, f)][:1]
        term = features[0] if len(features) == 1 else ""
        residuals = residual_panels.residual_panel(plotted, term)
        if shown and shown[0].seen:
            return [shown[0], residuals]
        lead = curve_panels(plotted)[:1] or [data_panels.data_panel(plotted)]
        return [*lead, *(shown or [residuals])]
    if kind == "data":
        return [*curve_panels(plotted)[:MOST_FEATURES], data_panels.data_panel(plotted)]
    if kind == "residuals":
        return [residual_panels.residual_panel(plotted, term) for term in ["", *features]]
    if kind == "held-fixed":
        in_focus = {result.model.design.columns[place].name for place in focused(result.model)}
        terms = sorted(_plain_terms(plotted), key=lambda term: term not in in_focus)
        return [held_fixed_panel(plotted, t) for t in terms[: len(features) > 1]]
    if kind == "added-variable":
        terms = _plain_terms(plotted)[:2]
        return [p for term in terms for p in data_panels.added_variable_panels(plotted, term)]
    if kind == "leverage":
        return [residual_panels.leverage_panel(plotted)]
    if kind == "quantile":
        return [residual_panels.quantile_panel(plotted)]
    if kind == "squares":
        return teaching_panels.squares_panels(plotted)
    if kind == "all":
        return [panel for each in KINDS[1:-1] for panel in panels(plotted, each)]
    choices = words.listed(KINDS, 9, "or")
    raise OutputError(f"There is no figure {words.quoted(kind)}. Choose {choices}.")


def _leading_features(plotted: Plotted) -> list[str]:
    shares = plotted.result.own_shares
    names = [str(key) for key in plotted.result.model.design.features]
    return sorted(names, key=lambda name: -(shares.get(name) or 0))[:MOST_FEATURES]


def _plain_terms(plotted: Plotted) -> list[str]:
    """The terms worth showing alone and held fixed, those that change most first."""
    result = plotted.result
    design = result.model.design
    if len(result.model.design.inputs) < 2 or not result.setting.least_squares:
        return []
    plain = []
    for place, c in enumerate(result.coefficients, design.first):
        column = design.columns[place]
        if column.powers and column.stands_alone and None not in (c.alone, c.estimate):
            plain.append(c)
    plain.sort(key=lambda c: -abs(c.standardized or 0))
    names = [c.term for c in plain]
    return list(dict.fromkeys([*(gap.term for gap in result.gaps if gap.term in names), *names]))


def for_finding(plotted: Plotted, found: Evidence) -> list[Panel]:
    """Under its own headline, with only its own rows marked. Nothing, if no figure would help."""
    figures = _figures(plotted, found)
    drawn = (list(filter(None, figures[name]())) for name in rule_for(found.kind).figures)
    shown: list[Panel] = next(filter(None, drawn), [])
    model, rows = plotted.result.model, plotted.rows_of(found)
    headline = rendered(found.headline, model, found.quotes)
    if not headline.startswith((*found.terms, model.design.target_name)):
        headline = words.capitalised(headline)
    return [
        replace(
            panel,
            title=headline if len(shown) == 1 else f"{headline}. {panel.title}",
            points=panel.points and replace(panel.points, flagged=np.isin(panel.points.rows, rows)),
        )
        for panel in map(in_real_units, shown)
    ]


def _figures(
    plotted: Plotted, found: Evidence
) -> dict[Figure, Callable[[], Sequence[Panel | None]]]:
    term = found.shows_along[0]
    return {
        "data": lambda: [data_panels.data_panel(plotted)],
        "refit": lambda: [refit_panels.refit_panel(plotted, found)],
        "misses": lambda: [refit_panels.misses_panel(plotted, found)],
        "added": lambda: [refit_panels.left_out_panel(plotted, found)],
        "along-term": lambda: [residual_panels.residual_panel(plotted, term)],
        "along-fit": lambda: [residual_panels.residual_panel(plotted)],
        "spread": lambda: [residual_panels.spread_panel(plotted, found)],
        "leverage": lambda: [residual_panels.leverage_panel(plotted)],
        "quantile": lambda: [residual_panels.quantile_panel(plotted)],
        "held-out": lambda: [residual_panels.held_out_panel(plotted)],
        "pair": lambda: [data_panels.pair_panel(plotted, found)],
        "pooled": lambda: [data_panels.pooled_panel(plotted, found)],
        "held-fixed": lambda: data_panels.added_variable_panels(plotted, term),
        "own-part": lambda: (
            data_panels.added_variable_panels(plotted, term)[1:]
            if term in _plain_terms(plotted)
            else []
        ),
        "by-group": lambda: [grouped_panels.cluster_panel(plotted, found)],
        "by-season": lambda: [grouped_panels.season_panel(plotted, found)],
        "interaction": lambda: [grouped_panels.interaction_panel(plotted, found)],
        "pile": lambda: [value_panels.pile_panel(plotted, found)],
        "limits": lambda: [value_panels.limits_panel(plotted)],
        "coded": lambda: [value_panels.coded_panel(plotted, found)],
        "to-zero": lambda: [value_panels.zero_panel(plotted, found)],
        "error-bars": lambda: [value_panels.error_bars_panel(plotted)],
        "kelvin": lambda: [value_panels.kelvin_panel(plotted, found)],
    }
