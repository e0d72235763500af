"""Figures of what the fit leaves over."""

import numpy as np
from scipy import special

from slopewise import words
from slopewise.checks.case import name_rows
from slopewise.jobs.panel import Line, Panel, Scale, smoothed
from slopewise.jobs.plotting import Plotted
from slopewise.model.spec import column_name

_SHOWS = {
    "curve": "bend",
    "uneven-spread": "spread unevenly",
    "pattern": "form a pattern",
    "dependence": "run together",
}


def residual_panel(plotted: Plotted, term: str = "") -> Panel:
    """Against a term, or with none against the fitted values."""
    result = plotted.result
    (x, across), y = plotted.term(term), plotted.weighted_residuals
    design = result.model.design
    keys = [key for key in design.features if column_name(key) == term]
    names = {term, *(design.slots.all[p].name for key in keys for p in design.slots.of_key[key])}
    warned = [found for found in result.findings if found.level == "warning"]
    here = [
        f for f in warned if f.kind in _SHOWS and (names & set(f.terms) or not (f.terms and term))
    ]
    where = f"along {term or 'the fitted values'}"
    if here:
        title = f"The residuals {words.listed(_SHOWS[found.kind] for found in here)} {where}"
        if not term and any(found.terms for found in here):
            title = f"Residuals {where}; the trouble is with {words.listed(dict.fromkeys(t for f in here for t in f.terms), 3)}"
    elif rows := sorted({row for found in warned for row in found.rows}):
        title = f"{words.capitalised(name_rows(rows, None))} {'stands' if len(rows) == 1 else 'stand'} apart {where}"
    elif result.verdict.level == "unknown" or not result.model.has_noise:
        title = f"Residuals {where}, which could not be judged"
    else:
        title = f"No pattern that matters {where}"
    ends = np.array([x.min(), x.max()]) + (np.array([-0.3, 0.3]) if across.levels else 0)
    lines = [Line("guide", ends, np.zeros(2))]
    ordinary = ~(plotted.points.standout | plotted.points.flagged)
    if term and term == plotted.case.spec.order and len(x) <= 400:
        lines.append(Line("path", np.sort(x), y[x.argsort()]))
    if not across.levels:
        lines += smoothed(x[ordinary], y[ordinary])
    return Panel(title, across, plotted.residual_scale, plotted.points, x, y, tuple(lines))


def leverage_panel(plotted: Plotted) -> Panel:
    rows, result = plotted.case.sample.measures, plotted.result
    leverage, top = rows.leverage, result.most_influential
    title = f"The highest leverage is {words.number(leverage.max(), 2)}"
    title += f"; row {top.row} has the most pull" if top else ""
    zero = Line("guide", np.array([0, leverage.max()]), np.zeros(2))
    across = Scale("leverage (how unusual a row's features are)")
    return Panel(
        title,
        across,
        plotted.residual_scale,
        plotted.points,
        leverage,
        plotted.weighted_residuals,
        (zero,),
    )


def quantile_panel(plotted: Plotted) -> Panel:
    y, sample = plotted.weighted_residuals, plotted.case.sample
    stands_for = np.where(sample.standout, 1, 1 / sample.rate)
    order = y.argsort()
    shares = np.empty(len(y))
    shares[order] = (np.cumsum(stands_for[order]) - stands_for[order] / 2) / stands_for.sum()
    x = special.ndtri(shares)
    low, high = np.interp([0.25, 0.75], shares[order], y[order])
    ends = np.array([x.min(), x.max()])
    line = Line("guide", ends, (low + high) / 2 + ends * (high - low) / (2 * special.ndtri(0.75)))
    title = "The residuals do not vary"
    if np.ptp(y):
        match = np.corrcoef(x, y / np.ptp(y))[0, 1]
        # About the 1% point of this correlation for normal samples, but never above 0.995.
        close = match >= min(0.995, 1 - 0.62 * len(y) ** -0.76)
        title = f"The residuals {'are close to' if close else 'depart from'} a bell curve (correlation {match:.3f})"
    return Panel(
        title,
        Scale("expected in a normal distribution (SDs)"),
        plotted.residual_scale,
        plotted.points,
        x,
        y,
        (line,),
    )


def held_out_panel(plotted: Plotted) -> Panel:
    result = plotted.result
    guesses = plotted.observed - plotted.residuals / plotted.case.sample.measures.room
    ends = np.array([plotted.observed.min(), plotted.observed.max()])
    title = f"Predicted without its own row, {result.model.design.target_name} has R² {words.r_squared(result.held_out_r_squared)}"
    across = plotted.target_scale("held-out prediction of ")
    return Panel(
        title,
        across,
        plotted.target_scale(),
        plotted.points,
        guesses,
        plotted.observed,
        (Line("guide", ends, ends),),
    )
