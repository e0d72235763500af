"""Figures of particular values: piles, limits, codes for "no value", error bars and degrees."""

from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.finding import Evidence, Value, parts_of
from slopewise.figures.data_panels import data_panel, drawable
from slopewise.figures.panel import Line, Mark, Panel, Scale, ends_of, guide_at
from slopewise.figures.plotting import Plotted
from slopewise.figures.real_units import LoggedScale
from slopewise.figures.refit_panels import refit_panel
from slopewise.formula.expressions import columns_of, evaluate, spelled
from slopewise.model.conversion import misread_temperatures
from slopewise.units.changes import change_of


def _with_levels(plotted: Plotted, levels: Array, caption: str) -> Panel:
    panel = data_panel(plotted)
    span = ends_of(np.concatenate([panel.x, *(line.x for line in panel.lines)]))
    guides = (guide_at(level, span) for level in levels)
    return replace(panel, lines=(*panel.lines, *guides), bands=(), caption=caption)


def pile_panel(plotted: Plotted, found: Evidence) -> Panel:
    """The target's values in rising order, where a pile is a flat stretch."""
    name = plotted.result.model.design.numeric[0]
    y, up = plotted.along(name)
    shares = 100 * plotted.shares_below(y)
    piles = [part.value for part in parts_of(found.phrase) if isinstance(part, Value)]
    guides = tuple(guide_at(value, np.array([0, 100.0])) for value in piles)
    caption = f"The flat stretch is the rows at {words.listed(map(words.number, piles))}."
    across = Scale(f"share of the rows, in order of {name} (%)")
    return Panel("", across, up, plotted.points, shares, y, guides, caption=caption)


def limits_panel(plotted: Plotted) -> Panel:
    """The fit, with the limits that a yes/no target or a count cannot pass."""
    values = np.unique(plotted.observed)
    if len(values) == 2:
        return _with_levels(plotted, values, "The target takes only these two values.")
    return _with_levels(plotted, values[:1], "A count cannot fall below its floor; the fit can.")


def coded_panel(plotted: Plotted, found: Evidence) -> Panel:
    """The column that holds the code, row by row."""
    y, up = plotted.along(found.terms[0])
    return Panel("", Scale("row"), up, plotted.points, plotted.points.rows, y)


def zero_panel(plotted: Plotted, found: Evidence) -> Panel | None:
    """The fit and any refit, drawn out to their intercepts."""
    panel = refit_panel(plotted, found, to_zero=True)
    if not panel or panel.across.is_time or panel.lines[0].x[0] * panel.lines[0].x[-1] > 0:
        return None
    reaching = (line for line in panel.lines if line.x[0] * line.x[-1] <= 0)
    grain = 1e-9 * np.ptp(panel.y)
    heights = [float(np.interp(0, line.x, line.y)) for line in reaching]
    named = f"{plotted.result.model.design.target_name} = " * isinstance(panel.up, LoggedScale)
    marks = (Mark(0, y, named + words.number(y if abs(y) > grain else 0)) for y in heights)
    return replace(panel, marks=tuple(marks))


def error_bars_panel(plotted: Plotted) -> Panel:
    shape = drawable(plotted.result.model)
    x, across = plotted.on_own_scale(shape[0] if shape else "")
    up = plotted.miss_scale("residual of ")
    zero = guide_at(0, x)
    caption = "If the bars were right, about two in three would cross zero."
    panel = Panel("", across, up, plotted.points, x, plotted.residuals, (zero,))
    return replace(panel, error_bars=plotted.error_bars, caption=caption)


def kelvin_panel(plotted: Plotted, found: Evidence) -> Panel | None:
    """The term as it was fitted, against the same term in kelvin."""
    design, (name,) = plotted.result.model.design, found.terms
    term = misread_temperatures(design.formula, design.variables)[name]
    if columns_of(term) != (name,):
        return None
    unit, degrees = design.variables[name].unit, plotted.values(name)
    kelvin = change_of(name, unit, "K").apply(degrees)
    x, y = (evaluate(term, {name: values}) for values in (kelvin, degrees))
    across, up = (Scale(f"{spelled(term, str)}, with {name} in {each}") for each in ("K", unit))
    ends = [x.argmin(), x.argmax()]
    caption = "The two fits would agree only if the points lay on the line."
    chord = Line("guide", x[ends], y[ends])
    return Panel("", across, up, plotted.points, x, y, (chord,), caption=caption)
