"""Figures of residuals sorted into groups: clusters, seasons, copies and interactions."""

from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.finding import Evidence
from slopewise.figures.data_panels import MOST_COLOURS
from slopewise.figures.panel import Line, Panel, Scale, ends_of, guide_at
from slopewise.figures.plotting import Plotted
from slopewise.tables.columns import AsCategory, AsGroups, name_of
from slopewise.tables.seasons import levels_of, season_codes

_MOST_NAMED = 20


def _means(codes: Array, values: Array) -> tuple[Array, Array]:
    """The codes that occur, and the mean for each."""
    seen, owners = np.unique(codes, return_inverse=True)
    return seen, np.bincount(owners, values) / np.bincount(owners)


def _columns_panel(plotted: Plotted, places: Array, across: Scale, each: str) -> Panel:
    y = plotted.weighted_residuals
    x = places + plotted.jitter * bool(across.levels)
    lines = guide_at(0, x), Line("smooth", *_means(places, y))
    caption = f"The line joins the mean residual of each {each}."
    return Panel("", across, plotted.residual_scale, plotted.points, x, y, lines, caption=caption)


def cluster_panel(plotted: Plotted, found: Evidence) -> Panel:
    """Each group's residuals in a column of their own, from the lowest group to the highest."""
    if not found.terms:
        return _copies_panel(plotted)
    name, design = found.terms[0], plotted.result.model.design
    codes = plotted.column(AsGroups(name))[1]
    if name in map(name_of, (*design.levels, *map(AsGroups, design.formula.absorbed))):
        return _neighbours_panel(plotted, name, codes)
    _, firsts, groups = np.unique(codes, return_index=True, return_inverse=True)
    rising = _means(groups, plotted.weighted_residuals)[1].argsort()
    places, across = rising.argsort()[groups], Scale(f"{name}, in order of its mean residual")
    if len(firsts) > _MOST_NAMED:
        return _columns_panel(plotted, places + 1.0, across, name)
    column, levels = plotted.column(AsCategory(name))
    names = tuple((*column.levels, "missing")[level] for level in levels[firsts[rising]])
    return _columns_panel(plotted, places, replace(across, levels=names), name)


def _neighbours_panel(plotted: Plotted, name: str, codes: Array) -> Panel:
    """Groups with their own levels all have a mean residual of zero; their neighbours differ."""
    order, residuals = plotted.case.spec.order, plotted.weighted_residuals
    rows = np.lexsort((plotted.column(order)[1] if order else plotted.points.rows, codes))
    follows = codes[rows[1:]] == codes[rows[:-1]]
    earlier, later = rows[:-1][follows], rows[1:][follows]
    x, y, up = residuals[earlier], residuals[later], plotted.residual_scale
    across = Scale(f"{up.label} of the row before, in the same {name}")
    lines = guide_at(0, residuals), *_straight(x, y, Line("smooth", x, y))
    caption = "Independent rows would show no slope."
    return Panel("", across, up, plotted.points.at(later), x, y, lines, caption=caption)


def _straight(x: Array, y: Array, style: Line) -> list[Line]:
    if len(np.unique(x)) < 2:
        return []
    return [replace(style, x=ends_of(x), y=np.polynomial.Polynomial.fit(x, y, 1)(ends_of(x)))]


def _copies_panel(plotted: Plotted) -> Panel:
    design, chunk = plotted.result.model.design, plotted.case.sample.chunk
    cells = np.column_stack([chunk.values[key] for key in (*design.numeric, *design.inputs)])
    _, owners, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    rows, y = plotted.points.rows, counts[owners.ravel()].astype(np.float64)
    once = guide_at(1, rows, "no copy")
    up = Scale("identical rows" + " in the sample" * (not plotted.case.sample.complete))
    return Panel("", Scale("row"), up, plotted.points, rows, y, (once,))


def season_panel(plotted: Plotted, found: Evidence) -> Panel | None:
    """The residuals with all the cycles laid on top of each other."""
    key = found.split_by
    if not isinstance(key, AsCategory) or key.season is None:
        return None
    codes = season_codes(key.season, *plotted.column(key.name))
    each = key.season if isinstance(key.season, str) else "step"
    panel = _columns_panel(plotted, codes, Scale(str(key), levels_of(key.season)), each)
    return replace(panel, x=np.where(codes < 0, np.nan, panel.x))


def interaction_panel(plotted: Plotted, found: Evidence) -> Panel | None:
    """The residuals along one feature, with a line for each part of the other."""
    if found.split_by is None:
        return None
    (x, across), (split, by) = map(plotted.term, found.terms[:2])
    groups, y = _parts(split, by), plotted.weighted_residuals
    lines = [guide_at(0, x)]
    for name in dict.fromkeys(groups[split.argsort()].tolist()):
        own, style = groups == name, Line("group", x, y, name)
        if across.levels:
            lines.append(Line("group", *_means(np.rint(x[own]), y[own]), name))
        else:
            lines += _straight(x[own], y[own], style) or [replace(style, x=x[own], y=y[own])]
    caption = "With no interaction, every line would be flat."
    panel = Panel("", across, plotted.residual_scale, plotted.points, x, y, tuple(lines))
    return replace(panel, groups=groups.tolist(), caption=caption)


def _parts(values: Array, scale: Scale) -> Array:
    """A name for each row: its level, or whether its value is low or high."""
    if scale.levels:
        codes = np.rint(values).astype(np.intp)
        counts = np.bincount(codes)
        common = np.argsort(-counts)[: MOST_COLOURS - (len(counts) > MOST_COLOURS)]
        names = np.array([words.level_of(scale.label, level) for level in scale.levels])
        return np.where(np.isin(codes, common), names[codes], "the others")
    middle = np.median(values)
    high = values > middle if middle < values.max() else values == middle
    label = words.shortened(scale.label, 24)
    return np.where(high, f"high {label}", f"low {label}")
