"""Figures of the data themselves: with the fit, or one feature at a time."""

import math
from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.finding import Evidence
from slopewise.figures.feature_axis import FeatureAxis
from slopewise.figures.panel import Line, Panel, Scale, ends_of
from slopewise.figures.plotting import Plotted
from slopewise.figures.slices import curve
from slopewise.model.course import Course
from slopewise.model.model import Model
from slopewise.narrative.quantities import coefficient_unit
from slopewise.pipeline.result import Result
from slopewise.tables.columns import Key
from slopewise.units.labels import with_unit

MOST_COLOURS = 6
_BEYOND = 0.12


def drawable(model: Model) -> tuple[str, Key | None] | None:
    """The one numeric feature and any small category, if the fit can be drawn as curves."""
    levels = model.design.levels
    numeric = [str(key) for key in model.design.features if key not in levels]
    crowded = len(levels) > 1 or any(len(names) > MOST_COLOURS for names in levels.values())
    if len(numeric) != 1 or crowded or model.design.absorbed:
        return None
    return numeric[0], next(iter(levels), None)


def each_level(model: Model, category: Key | None) -> list[tuple[str, dict[Key, int]]]:
    if category is None:
        return [("", {})]
    levels = enumerate(model.design.levels[category])
    return [(words.level_of(category, level), {category: n}) for n, level in levels]


def data_panel(plotted: Plotted, *, to_zero: bool = False, beyond: float = _BEYOND) -> Panel:
    result, model = plotted.result, plotted.result.model
    design, fit = model.design, f"R² {words.r_squared(result.r_squared)}"
    if not (shape := drawable(model)):
        return replace(_against_fitted(plotted, fit), error_bars=plotted.error_bars)
    key, category = shape
    axis, ends = FeatureAxis.of(model, key), np.array(model.ranges[key])
    grid = _grid(model, axis, ends_of(np.append(ends, [0.0] * (to_zero and axis.is_plain))), beyond)
    lines, bands = [], []
    for name, at in each_level(model, category):
        defined, batch = curve(result, grid, at)
        x = axis.placed(defined)
        y, margins = batch.estimates, batch.mean_margins
        lines.append(Line("group" if category else "fit", x, y, name))
        bands.append((x, y - margins, y + margins))
    title = f"{design.target_name} against {key}: {fit}"
    if model.noun == "line":
        unit = coefficient_unit(design, design.columns[1])
        slope = with_unit(words.number(model.estimates[1]), unit)
        title = f"The line of {design.target_name} on {model.names[-1]}: slope {slope}, {fit}"
    groups = None
    if category:
        codes = plotted.case.sample.measures.block.codes[category]
        groups = [lines[code].name for code in codes]
        lines += _reversed_when_pooled(plotted, axis)
    x, across = plotted.on_own_scale(key)
    first, last = ends_of(axis.placed(ends)).tolist()
    up = plotted.target_scale()
    panel = Panel(title, across, up, plotted.points, x, plotted.observed, tuple(lines))
    panel = replace(panel, error_bars=plotted.error_bars)
    caption = f"Band: {result.quoted.percent} interval for the mean. Grey: beyond the data."
    return replace(panel, bands=tuple(bands), seen=(first, last), groups=groups, caption=caption)


def _grid(model: Model, axis: FeatureAxis, ends: Array, beyond: float) -> Array:
    grid = axis.grid(ends, beyond)
    if axis.is_plain and 0 in ends:
        grid = np.union1d(grid, ends)  # The intercept is then exact.
    for spline in range(len(model.design.splines)):
        # Even steps would miss the bends where a skewed feature has most of its rows.
        if (course := Course(model, spline)).column:
            grid = np.union1d(grid, course.grid)
    return grid


def _reversed_when_pooled(plotted: Plotted, axis: FeatureAxis) -> list[Line]:
    """The one line through all the groups, if it slopes the other way (Simpson's paradox)."""
    result, model = plotted.result, plotted.result.model
    slope = next((c for c in result.coefficients if c.term == axis.term), None)
    if not slope or (slope.alone or 0) * (slope.estimate or 0) >= 0:
        return []
    ends = np.array(model.ranges[axis.name])
    heights = _alone(result, axis.term, axis.transformed(ends))
    return [Line("before", axis.placed(ends), heights, "all rows pooled")]


def _alone(result: Result, term: str, values: Array) -> Array:
    """The heights of the line that has this term and no other."""
    model, place = result.model, result.model.place_of[term]
    centre = model.raw_root[0, place] / math.sqrt(model.mass) * np.sign(model.solution.root[0, 0])
    slope = result.coefficients[place - model.design.first].alone or 0.0
    if not (model.design.has_intercept or model.design.absorbed):
        return slope * values
    return np.asarray(model.mean_target + slope * (values - centre))


def pooled_panel(plotted: Plotted, found: Evidence) -> Panel | None:
    """The groups' lines beside the pooled one, where that is the finding's change of sign."""
    model = plotted.result.model
    if not (shape := drawable(model)) or FeatureAxis.of(model, shape[0]).term != found.terms[0]:
        return None
    return replace(data_panel(plotted), bands=(), caption="")


def _against_fitted(plotted: Plotted, fit: str) -> Panel:
    design = plotted.result.model.design
    up, points, observed = plotted.target_scale(), plotted.points, plotted.observed
    if len(design.inputs) == 1:
        x, across = plotted.along(design.features[0])
        means = dict(zip(np.rint(x).tolist(), plotted.fitted.tolist(), strict=True))
        across_level = np.array([-0.35, 0.35])
        lines = (Line("fit", n + across_level, np.full(2, y)) for n, y in means.items())
        title = f"The mean {design.target_name} for each {across.label}: {fit}"
        return Panel(title, across, up, points, x, observed, tuple(lines)[:50])
    across, ends = plotted.target_scale("fitted "), ends_of(plotted.fitted)
    title = f"Observed against fitted {design.target_name}: {fit}"
    return Panel(title, across, up, points, plotted.fitted, observed, (Line("fit", ends, ends),))


def added_variable_panels(plotted: Plotted, term: str) -> list[Panel]:
    """A term alone, and beside it what is left of it and of the target with the others fixed."""
    model, rows = plotted.result.model, plotted.case.sample.measures
    place, design = model.place_of[term], model.design
    columns = plotted.case.measurer.encoder.full_columns(rows.block)[:-1]
    raw = design.from_raw[:, place] @ columns
    direction = model.loadings[place] / model.unit_errors[place]
    left = direction @ plotted.case.measurer.whitener.full(rows.coordinates)
    left /= design.target.working_size(model.unit_errors[place])
    coefficient = plotted.result.coefficients[place - design.first]
    slope, alone = coefficient.estimate or 0.0, coefficient.alone or 0.0
    label = plotted.term(term)[1].label if design.plain_column(term) else term
    up, points, ends, span = plotted.target_scale(), plotted.points, ends_of(raw), ends_of(left)

    title = f"{term} alone: slope {words.number(alone)}"
    line = Line("fit", ends, _alone(plotted.result, term, ends))
    observed = design.target.raw(rows.block.matrix.dense[-1])
    by_itself = Panel(title, Scale(label), up, points, raw, observed, (line,))

    title = f"{term} with the others held fixed: slope {words.number(slope)}"
    across, up = Scale(f"{label}, less what the others predict"), Scale(f"{up.label}, likewise")
    y, line = plotted.residuals + slope * left, Line("fit", span, slope * span)
    return [by_itself, Panel(title, across, up, points, left, y, (line,))]


def pair_panel(plotted: Plotted, found: Evidence) -> Panel | None:
    """The two tangled terms that move together most closely."""
    drawn = [plotted.term(term) for term in found.terms[:10]]
    drawn = [
        (x, scale) for x, scale in drawn if not scale.label.startswith("fitted ") and np.ptp(x)
    ]
    if len(drawn) < 2:
        return None
    links = np.corrcoef([(values - values.min()) / np.ptp(values) for values, _ in drawn])
    first, second = np.unravel_index(np.abs(np.triu(links, 1)).argmax(), links.shape)
    (x, across), (y, up) = drawn[first], drawn[second]
    caption = f"Their correlation is {links[first, second]:.3f}."
    return Panel("", across, up, plotted.points, x, y, caption=caption)
