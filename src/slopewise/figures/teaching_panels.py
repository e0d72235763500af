"""The figures that a teacher draws: the quartet, the squares, and a point that moves."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.figures.data_panels import data_panel
from slopewise.figures.panel import Line, Mark, Panel, Scale, ends_of, on_shared_axes
from slopewise.figures.plotting import Plotted
from slopewise.figures.real_units import in_real_units
from slopewise.figures.slices import curve
from slopewise.pipeline.result import Result

MOST_SQUARES = 60


def quartet_panels(fits: Mapping[str, Result]) -> list[Panel]:
    """Each line runs across the whole frame, so that they are seen to be one line."""
    plotted = [Plotted(fit) for fit in fits.values()]
    key = plotted[0].result.model.design.features[0]
    low, high = ends_of(np.concatenate([each.values(key) for each in plotted])).tolist()
    panels = []
    for name, each in zip(fits, plotted, strict=True):
        fit = each.result
        x, batch = curve(fit, np.array([low - 1, high + 1]), {})
        warned = [found.kind for found in fit.findings if found.level == "warning"]
        intercept, slope = (words.number(value, zeros=True) for value in fit.model.estimates)
        caption = f"y = {intercept} + {slope} x, R² {words.r_squared(fit.r_squared)}"
        title = f"{name}: {words.listed(warned) or fit.verdict.level}"
        line = Line("fit", x, batch.estimates)
        panels.append(replace(_bare(each), title=title, lines=(line,), caption=caption))
    return on_shared_axes(panels)


def _bare(plotted: Plotted) -> Panel:
    return replace(data_panel(plotted), bands=(), seen=None, caption="")


def squares_panels(plotted: Plotted, own_line: tuple[str, Array] | None = None) -> list[Panel]:
    """`own_line` is another line to judge: its equation, and its height in each row."""
    result, model = plotted.result, plotted.result.model
    observed, heights = plotted.observed, own_line[1] if own_line else plotted.fitted
    noun = f"line {own_line[0]}" if own_line else model.noun
    total = result.sums_of_squares.total or 0
    left = result.sums_of_squares.residual or 0
    if own_line:
        left = float(np.square(observed - heights).sum())
    if not _has_squares(plotted):
        return [_areas_panel(noun, total, left)]
    fit, level = _bare(plotted), model.mean_target
    if own_line:
        order = fit.x.argsort()
        joined = (Line("fit", fit.x[order], heights[order]),)
        fit = replace(fit, lines=joined if len(model.design.features) == 1 else (), groups=None)
    reach = ends_of(np.concatenate([fit.x, *(line.x for line in fit.lines)]))
    around_mean = replace(
        fit,
        title=f"Around the mean, the squares add up to {words.number(total, 4)}",
        lines=(Line("fit", reach, np.full(2, level)),),
        squares=np.full(len(observed), level),
        groups=None,
        caption=f"The mean is {words.number(level, 4)}. Each side is one row's error.",
    )
    title = f"Around the {noun}, the squares add up to {words.number(left, 4)}"
    around_fit = replace(fit, title=title, squares=heights, caption=f"{_gain(noun, total, left)}.")
    return on_shared_axes([around_mean, around_fit])


def _has_squares(plotted: Plotted) -> bool:
    """Whether every row can be drawn, with a square whose area is its share of the sum."""
    spec, model = plotted.result.require_data().spec, plotted.result.model
    return model.totals.rows <= MOST_SQUARES and not (spec.weights or spec.counts)


def _gain(noun: str, total: float, left: float) -> str:
    if left > total * (1 + 1e-9):
        return f"The {noun} has more squared error than the mean"
    share = words.percent(max(0, 1 - left / total) if total else 0)
    return f"The {noun} removes {share} of the mean's squared error"


def _areas_panel(noun: str, total: float, left: float) -> Panel:
    areas = (("around the mean", total), (f"around the {noun}", left))
    caption = "Each area is a sum of squared errors."
    return Panel(_gain(noun, total, left), Scale(""), Scale(""), areas=areas, caption=caption)


def moved_panel(before: Result, after: Result) -> Panel:
    """Two fits of one numeric feature to the same rows, some of which have moved."""
    old, new = _bare(Plotted(before)), _bare(Plotted(after))
    assert new.points
    moved = (old.x != new.x) | ~np.isclose(old.y, new.y, rtol=0, atol=1e-9 * np.ptp(new.y))
    places = np.flatnonzero(moved).tolist()
    paths = [
        Line("path", np.array([old.x[n], new.x[n]]), np.array([old.y[n], new.y[n]])) for n in places
    ]
    lines = (
        replace(old.lines[0], role="before", name=f"before: {_summary(before)}"),
        replace(new.lines[0], name=f"after: {_summary(after)}"),
    )
    rows = new.points.rows[moved].tolist()
    title = f"{words.counted(len(rows), 'row moves', 'rows move')}"
    if len(rows) == 1:
        title = f"Row {rows[0]} moves"
    title += f": the {after.model.noun} before and after"
    marks = tuple(Mark(old.x[n], old.y[n], "was here") for n in places)
    points = replace(new.points, flagged=moved)
    panel = replace(new, title=title, points=points, lines=(*paths, *lines), marks=marks)
    return in_real_units(panel)


def _summary(fit: Result) -> str:
    slope = f"slope {words.number(fit.model.estimates[1])}, " if fit.model.noun == "line" else ""
    return f"{slope}R² {words.r_squared(fit.r_squared)}"
