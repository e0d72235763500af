"""A spline among other features: its curve with those held fixed, and partial residuals."""

from dataclasses import replace

import numpy as np

from slopewise.figures.data_panels import MOST_COLOURS, drawable, each_level
from slopewise.figures.feature_axis import on_axis
from slopewise.figures.panel import Line, Panel
from slopewise.figures.plotting import Plotted
from slopewise.model.course import Course
from slopewise.model.focus import focused
from slopewise.tables.columns import Key


def curve_panels(plotted: Plotted) -> list[Panel]:
    """Those in focus first. None where the figure of the data already shows the curve."""
    model = plotted.result.model
    if drawable(model) or not model.design.splines:
        return []
    columns = [*(model.design.columns[place] for place in focused(model)), *model.design.columns]
    splines = dict.fromkeys(spline for column in columns for spline, _ in column.pieces)
    return list(filter(None, (_curve_panel(plotted, Course(model, n)) for n in splines)))


def _category_of(course: Course) -> Key | None:
    """A category of few levels, each of which has its own curve."""
    design = course.model.design
    crossed = (c for c in design.columns if course.spline in dict(c.pieces))
    keys = (key for column in crossed for key, _ in column.levels)
    return next((key for key in keys if len(design.levels[key]) <= MOST_COLOURS), None)


def _curve_panel(plotted: Plotted, course: Course) -> Panel | None:
    model, design, quoted = course.model, course.model.design, plotted.result.quoted
    block, category = plotted.case.sample.measures.block, _category_of(course)
    x, across = plotted.term(course.name)
    grid = on_axis(design.variables[course.column], course.grid) if course.column else course.grid
    codes = block.codes[category] if category else np.zeros(len(x), np.intp)
    levels = each_level(model, category)
    curves = [course.rows(course.grid, at) for _, at in levels]
    if not all(course.is_estimable(rows - rows[0]) for rows in curves):
        return None
    # Heights are measured from the average row, which absorbed effects leave defined too.
    places = np.interp(x, grid, np.arange(len(grid))).round().astype(np.intp)
    shares = [np.bincount(places[codes == n], minlength=len(grid)) for n in range(len(levels))]
    average = sum(share @ rows for share, rows in zip(shares, curves, strict=True)) / len(x)
    lines, bands, partial = [], [], plotted.residuals.copy()
    for code, ((name, _), rows) in enumerate(zip(levels, curves, strict=True)):
        heights, margins = quoted.of_rows(model, rows - average)
        heights += plotted.observed.mean()
        lines.append(Line("group" if category else "fit", grid, heights, name))
        bands.append((grid, heights - margins, heights + margins))
        partial[codes == code] += np.interp(x[codes == code], grid, heights)
    title = f"The curve of {design.target_name} in {course.name}, with the rest held fixed"
    caption = (
        "Points: the curve plus each row's residual. "
        f"Band: {quoted.percent} interval, against the average row."
    )
    groups = [levels[code][0] for code in codes] if category else None
    up, points = plotted.target_scale(), plotted.points
    panel = Panel(title, across, up, points, x, partial, tuple(lines), tuple(bands))
    return replace(panel, groups=groups, caption=caption)
