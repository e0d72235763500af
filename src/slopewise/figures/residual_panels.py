"""Figures of what the fit leaves over."""

import numpy as np

from slopewise import special, words
from slopewise.checks.case import name_rows
from slopewise.checks.finding import Evidence
from slopewise.checks.rules import rule_for
from slopewise.figures.panel import Line, Panel, Scale, ends_of, smoothed
from slopewise.figures.plotting import Plotted
from slopewise.narrative.quantities import rendered
from slopewise.pipeline.result import Result
from slopewise.tables.columns import AsGroups

_QUANTILE_POINTS = 400


def residual_panel(plotted: Plotted, term: str = "") -> Panel:
    """Against a term, or with none against the fitted values."""
    result = plotted.result
    (x, across), y = plotted.term(term), plotted.weighted_residuals
    design = result.model.design
    keys = [key for key in design.features if str(key) == term]
    names = {term, *(design.columns[p].name for key in keys for p in design.places[key])}
    title = _residual_title(result, term, names)
    ends = ends_of(x) + (np.array([-0.3, 0.3]) if across.levels else 0)
    lines = [Line("guide", ends, np.zeros(2))]
    ordinary = ~(plotted.points.standout | plotted.points.flagged)
    in_time = any(f.kind in ("dependence", "season") and term in f.terms for f in result.findings)
    if term and (in_time or term == plotted.case.spec.order) and len(x) <= 400:
        lines.append(Line("path", np.sort(x), y[x.argsort()]))
    if not across.levels:
        lines += smoothed(x[ordinary], y[ordinary])
    return Panel(title, across, plotted.residual_scale, plotted.points, x, y, tuple(lines))


def _residual_title(result: Result, term: str, names: set[str]) -> str:
    """`names` are the terms that the horizontal axis stands for."""
    where = f"along {term or 'the fitted values'}"
    alone = len(result.model.design.features) == 1
    shapes = [found for found in result.findings if rule_for(found.kind).shows]
    here = [f for f in shapes if alone or names & set(f.terms) or not (f.terms or term)]
    warned = [found for found in result.findings if found.level == "warning"]
    rows = sorted({row for found in warned for row in found.rows})
    left_out = [found.terms[0] for found in warned if found.kind == "left-out-column"]
    if left_out and not any(found in warned for found in here):
        return f"The residuals {where}, with {left_out[0]} left out"
    if here and (not rows or here[0] in warned):
        slightly = "" if here[0] in warned else " a little"
        shown = words.listed(rule_for(found.kind).shows for found in here)
        return f"The residuals {shown}{slightly} {where}"
    if rows:
        verb = "stands" if len(rows) == 1 else "stand"
        return f"{words.capitalised(name_rows(rows, None))} {verb} apart {where}"
    if elsewhere := [t for found in shapes if found in warned for t in found.terms or ["the fit"]]:
        troubled = words.listed(dict.fromkeys(elsewhere), 3)
        return f"The residuals {where}; the trouble is with {troubled}"
    if result.verdict.level == "unknown" or not result.model.has_noise:
        return f"The residuals {where}, which could not be judged"
    if any(entry.kind == "uneven-spread" for entry in result.unchecked):
        return f"In so few rows, no pattern {where} is beyond chance"
    return f"No pattern that matters {where}"


def group_panel(plotted: Plotted, found: Evidence) -> Panel | None:
    """Each group's residuals in a column of their own, from the lowest group to the highest."""
    if not found.terms:
        return None
    data, key, y = (
        plotted.result.require_data(),
        AsGroups(found.terms[0]),
        plotted.weighted_residuals,
    )
    codes = data.spares.add(data.table, key).take(plotted.points.rows).values[key]
    groups = np.unique(codes, return_inverse=True)[1]
    means = np.bincount(groups, y) / np.bincount(groups)
    places = np.arange(1.0, len(means) + 1)
    x = places[means.argsort().argsort()[groups]]
    lines = Line("guide", ends_of(x), np.zeros(2)), Line("smooth", places, np.sort(means))
    title = words.capitalised(rendered(found.headline, plotted.result.model))
    across = Scale(f"{key}, in order of its mean residual")
    return Panel(title, across, plotted.residual_scale, plotted.points, x, y, lines)


def leverage_panel(plotted: Plotted) -> Panel:
    rows, result = plotted.case.sample.measures, plotted.result
    leverage, top = rows.leverage, result.most_influential
    title = f"The highest leverage is {words.number(leverage.max(), 2)}"
    title += f"; row {top.row} has the most pull" if top else ""
    zero = Line("guide", np.array([0, leverage.max()]), np.zeros(2))
    across = Scale("leverage (how unusual a row's features are)")
    up, y = plotted.residual_scale, plotted.weighted_residuals
    return Panel(title, across, up, plotted.points, leverage, y, (zero,))


def quantile_panel(plotted: Plotted) -> Panel:
    y, sample = plotted.weighted_residuals, plotted.case.sample
    stands_for = np.where(sample.standout, 1, 1 / sample.rate)
    rising = y.argsort()
    shares = np.empty(len(y))
    shares[rising] = (np.cumsum(stands_for[rising]) - stands_for[rising] / 2) / stands_for.sum()
    x = special.ndtri(shares)
    low, high = np.interp([0.25, 0.75], shares[rising], y[rising])
    ends = ends_of(x)
    line = Line("guide", ends, (low + high) / 2 + ends * (high - low) / (2 * special.ndtri(0.75)))
    title = "The residuals do not vary"
    if np.ptp(y):
        match = np.corrcoef(x, y / np.ptp(y))[0, 1]
        # About the 1% point of this correlation for normal samples, but never above 0.995.
        close = match >= min(0.995, 1 - 0.62 * len(y) ** -0.76)
        verb = "are close to" if close else "depart from"
        title = f"The residuals {verb} a bell curve (correlation {match:.3f})"
    # The points lie along one curve, so a few hundred, even along it, show it all.
    shown = rising
    if len(y) > _QUANTILE_POINTS:
        steps = x[rising].searchsorted(np.linspace(ends[0], ends[1], _QUANTILE_POINTS))
        shown = rising[np.unique(steps.clip(max=len(y) - 1))]
    across, up = (
        Scale("expected in a normal distribution (SDs)", is_residual=True),
        plotted.residual_scale,
    )
    return Panel(title, across, up, plotted.points.at(shown), x[shown], y[shown], (line,))


def held_out_panel(plotted: Plotted) -> Panel:
    result, y = plotted.result, plotted.observed
    guesses = y - plotted.residuals / plotted.case.sample.measures.room
    share = words.r_squared(result.held_out_r_squared)
    title = f"Predicted without its own row, {result.model.design.target_name} has R² {share}"
    across, up = plotted.target_scale("held-out prediction of "), plotted.target_scale()
    diagonal = Line("guide", ends_of(y), ends_of(y))
    return Panel(title, across, up, plotted.points, guesses, y, (diagonal,))
