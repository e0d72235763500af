"""Figures of what the fit leaves over."""

from dataclasses import replace

import numpy as np

from slopewise import special, words
from slopewise.arrays import Array
from slopewise.checks.case import name_rows
from slopewise.checks.finding import Evidence, Remainder
from slopewise.checks.rules import rule_for
from slopewise.figures.panel import Line, Panel, Points, Scale, ends_of, guide_at, smoothed
from slopewise.figures.plotting import Plotted
from slopewise.pipeline.result import Result

_QUANTILE_POINTS = 400
# A smoother over less of the axis than this is only a spike.
_NARROWEST = 0.15


def residual_panel(plotted: Plotted, term: str = "") -> Panel:
    """Against a term, or with none against the fitted values."""
    result = plotted.result
    (x, across), y = plotted.on_own_scale(term), plotted.weighted_residuals
    design = result.model.design
    keys = [key for key in design.features if str(key) == term]
    names = {term, *(design.columns[p].name for key in keys for p in design.places[key])}
    if len(design.features) == 1 and (keys or not term):
        names |= {str(design.features[0]), *map(design.base_name, range(len(design.bases))), ""}
    title = _residual_title(result, term, names)
    lines = [_zero_line(x, across)]
    in_time = any(f.kind in ("dependence", "season") and term in f.terms for f in result.findings)
    if term and (in_time or term == plotted.case.spec.order) and len(x) <= 400:
        lines.append(Line("path", np.sort(x), y[x.argsort()]))
    if not across.levels:
        lines += _trend(plotted.points, x, y, across)
    return Panel(title, across, plotted.residual_scale, plotted.points, x, y, tuple(lines))


def _zero_line(x: Array, across: Scale) -> Line:
    return guide_at(0, ends_of(x) + (np.array([-0.3, 0.3]) if across.levels else 0))


def _trend(points: Points, x: Array, y: Array, across: Scale) -> list[Line]:
    """A smoother of the ordinary rows, even on the axis."""
    ordinary, even = ~(points.standout | points.flagged), np.log(x) if across.log else x
    lines = (
        n for n in smoothed(even[ordinary], y[ordinary]) if np.ptp(n.x) >= _NARROWEST * np.ptp(even)
    )
    return [replace(line, x=np.exp(line.x)) if across.log else line for line in lines]


def spread_panel(plotted: Plotted, found: Evidence) -> Panel:
    """The residuals that its words measure, between two lines that follow their size."""
    panel = residual_panel(plotted, found.shows_along[0])
    if found.remainder:
        panel = _with_remainder(panel, plotted, found.remainder)
    assert panel.points
    size = _trend(panel.points, panel.x, np.abs(panel.y), panel.across)
    if panel.across.levels or not size:
        return panel
    edges = (replace(size[0], y=side * 2 * size[0].y.clip(0)) for side in (-1, 1))
    caption = f"{panel.caption} The lines are twice the usual miss nearby.".lstrip()
    return replace(panel, lines=(panel.lines[0], *edges), caption=caption)


def _with_remainder(panel: Panel, plotted: Plotted, left: Remainder) -> Panel:
    points, y = plotted.points, np.zeros(len(panel.x))
    _, ours, theirs = np.intersect1d(points.rows, left.rows, return_indices=True)
    y[ours] = plotted.result.model.design.target.size(left.residuals[theirs])
    y = plotted.weighted(y / plotted.root_weights)[ours]
    caption = f"The residuals{left.allowing}."
    if aside := len(points.rows) - len(ours):
        caption += f" Set aside: {words.counted(aside, 'row')}."
    panel = replace(panel, points=points.at(ours), x=panel.x[ours], y=y, caption=caption)
    return replace(panel, lines=(_zero_line(panel.x, panel.across),))


def _residual_title(result: Result, term: str, names: set[str]) -> str:
    """`names` are the terms that the horizontal axis stands for."""
    where = f"along {term or 'the fitted values'}"
    findings = result.diagnosis.findings if result.diagnosis else ()
    shapes = [found for found in findings if rule_for(found.kind).shows]
    # What shows only once the rows are split, such as an interaction, may not show here.
    here = [f for f in shapes if names & set(f.shows_along) and not f.split_by]
    warned = [found for found in findings if found.level == "warning"]
    if shown := [found for found in here if found.level == "warning" or not warned]:
        does = words.listed(rule_for(found.kind).shows for found in shown)
        return f"The residuals {does}{'' if warned else ' a little'} {where}"
    if rows := sorted({row for found in findings for row in found.rows}):
        return f"The residuals {where}, with {name_rows(rows, None)} marked"
    if warned or any(names & set(found.terms) for found in shapes):
        return f"The residuals {where}"
    if result.verdict.level == "unknown" or not result.model.has_noise:
        return f"The residuals {where}, which could not be judged"
    if any(entry.kind == "uneven-spread" for entry in result.unchecked):
        return f"In so few rows, no pattern {where} is beyond chance"
    return f"No pattern that matters {where}"


def leverage_panel(plotted: Plotted) -> Panel:
    leverage = plotted.case.sample.measures.leverage
    highest = plotted.points.rows[leverage.argmax()]
    title = f"The highest leverage is {words.number(leverage.max(), 2)}"
    if np.isclose(leverage, leverage.max()).sum() == 1:
        title += f", in row {highest}"
    zero = guide_at(0, np.array([0, leverage.max()]))
    across = Scale("leverage (how unusual a row's features are)")
    up, y = plotted.residual_scale, plotted.weighted_residuals
    return Panel(title, across, up, plotted.points, leverage, y, (zero,))


def quantile_panel(plotted: Plotted) -> Panel:
    y = plotted.weighted_residuals
    rising, shares = y.argsort(), plotted.shares_below(y)
    x = special.ndtri(shares)
    low, high = np.interp([0.25, 0.75], shares[rising], y[rising])
    ends = ends_of(x)
    line = Line("guide", ends, (low + high) / 2 + ends * (high - low) / (2 * special.ndtri(0.75)))
    title = "The residuals do not vary"
    if np.ptp(y):
        match = np.corrcoef(x, y / np.ptp(y))[0, 1]
        # About the 1% point of this correlation for normal samples, but never above 0.995.
        close = match >= min(0.995, 1 - 0.62 * len(y) ** -0.76)
        close &= not any(f.kind in ("long-tail", "outlier") for f in plotted.result.findings)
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
    caption = f"Predicted without its own row, {result.model.design.target_name} has R² {share}."
    across, up = plotted.target_scale("held-out prediction of "), plotted.target_scale()
    diagonal = Line("guide", ends_of(y), ends_of(y))
    return Panel("", across, up, plotted.points, guesses, y, (diagonal,), caption=caption)
