"""Figures of the data themselves: with the fit, beside its remedy, or one feature at a time."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.finding import Evidence, Refit
from slopewise.figures.panel import Line, Panel, Scale, ends_of
from slopewise.figures.plotting import Plotted, on_axis
from slopewise.formula.expressions import columns_of, evaluate, inverted
from slopewise.model.course import Course
from slopewise.model.model import Model
from slopewise.narrative.quantities import coefficient_unit, rendered
from slopewise.pipeline.result import Result
from slopewise.prediction.predicting import Batch, Predictor
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Key
from slopewise.units.labels import with_unit

MOST_COLOURS = 6
_GRID, _BEYOND = 80, 0.12


def drawable(model: Model) -> tuple[str, Key | None] | None:
    """The one numeric feature and any small category, if the fit can be drawn as curves."""
    levels = model.design.levels
    numeric = [str(key) for key in model.design.features if key not in levels]
    crowded = len(levels) > 1 or any(len(names) > MOST_COLOURS for names in levels.values())
    if len(numeric) != 1 or crowded or model.design.absorbed:
        return None
    return numeric[0], next(iter(levels), None)


def _curve(result: Result, grid: Array, at: Mapping[Key, int]) -> tuple[Array, Batch]:
    design = result.model.design
    key = next(key for key in design.features if key not in at)
    defined = np.all([np.isfinite(evaluate(base, {key: grid})) for base in design.bases], axis=0)
    values = {key: grid[defined], **{k: np.full(defined.sum(), level) for k, level in at.items()}}
    columns = {name: design.variables[name] for name in values}
    batch = Predictor(result, columns).along_fit(Chunk(values, range(defined.sum())))
    return on_axis(design.variables[key], grid[defined]), batch


def each_level(model: Model, category: Key | None) -> list[tuple[str, dict[Key, int]]]:
    if category is None:
        return [("", {})]
    return [(name, {category: n}) for n, name in enumerate(model.design.levels[category])]


def data_panel(plotted: Plotted) -> Panel:
    result, model = plotted.result, plotted.result.model
    design, fit = model.design, f"R² {words.r_squared(result.r_squared)}"
    if not (shape := drawable(model)):
        return _against_fitted(plotted, fit)
    key, category = shape
    low, high = model.ranges[key]
    grid = np.linspace(low - _BEYOND * (high - low), high + _BEYOND * (high - low), _GRID)
    for spline in range(len(design.splines)):
        # Even steps would miss the bends where a skewed feature has most of its rows.
        if (course := Course(model, spline)).column:
            grid = np.union1d(grid, course.grid)
    lines, bands = [], []
    for name, at in each_level(model, category):
        x, batch = _curve(result, grid, at)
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
        groups = [design.levels[category][n] for n in codes]
    x, across = plotted.along(key)
    first, last = on_axis(design.variables[key], np.array([low, high])).tolist()
    up = plotted.target_scale()
    panel = Panel(title, across, up, plotted.points, x, plotted.observed, tuple(lines))
    caption = f"Band: {result.quoted.percent} interval for the mean. Grey: beyond the data."
    return replace(panel, bands=tuple(bands), seen=(first, last), groups=groups, caption=caption)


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


def remedy_panel(plotted: Plotted, found: Evidence) -> Panel | None:
    """The fit beside its refit, where both can be drawn as curves."""
    result, refit = plotted.result, found.refit
    shape = drawable(result.model)
    if not shape or shape[1]:
        return None
    title = words.capitalised(rendered(found.headline, result.model))
    panel = replace(data_panel(plotted), title=title, bands=(), caption="")
    if not isinstance(refit, Refit) or not (theirs := drawable(refit.model)) or refit.unconverted:
        adds = refit and set(refit.formula.features) > set(result.model.design.formula.features)
        return None if adds else panel
    lines, groups = [replace(panel.lines[0], name="as fitted")], None
    name = "without the marked rows" if found.rows else words.shortened(refit.formula.text, 36)
    x = plotted.values(shape[0])
    if category := theirs[1]:
        data = result.require_data()
        wider = data.spares.add(data.table, category)
        levels = (*wider.columns[category].levels, "")
        groups = [levels[code] for code in wider.take(plotted.points.rows).values[category]]
    ours, own = result.model.design.formula.target, refit.model.design.formula.target
    for level, at in each_level(refit.model, category):
        inside = x[np.array(groups) == level] if groups else x
        if len(inside):
            grid = np.linspace(inside.min(), inside.max(), _GRID)
            grid, batch = _curve(Result.unchecked_fit(refit.model, result.setting), grid, at)
            y = batch.estimates
            if own != ours:
                y = evaluate(ours, {columns_of(own)[0]: inverted(own, y)})
            lines.append(Line("group" if level else "remedy", grid, y, level or name))
    return replace(panel, lines=tuple(lines), groups=groups)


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
    centre = model.raw_root[0, place] / math.sqrt(model.mass) * np.sign(model.solution.root[0, 0])

    title = f"{term} alone: slope {words.number(alone)}"
    line = Line("fit", ends, model.mean_target + alone * (ends - centre))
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
    title = f"{across.label} and {up.label} move together (correlation {links[first, second]:.3f})"
    return Panel(title, across, up, plotted.points, x, y)
