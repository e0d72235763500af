"""A feature's slope alone, and its lines with the other features held fixed, in one frame."""

import math
from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.figures.data_panels import MOST_COLOURS, alone_heights
from slopewise.figures.feature_axis import FeatureAxis
from slopewise.figures.panel import Line, Panel, Role, Scale, ends_of
from slopewise.figures.plotting import Plotted
from slopewise.figures.slices import curve
from slopewise.formula.expressions import columns_of, evaluate, inverted
from slopewise.narrative.quantities import value_text
from slopewise.tables.columns import Key

_QUANTILES = (1 / 6, 1 / 2, 5 / 6)


def held_fixed_panel(plotted: Plotted, term: str) -> Panel:
    """For a term of one column, with a line for a few values of the feature that it hides."""
    result, model = plotted.result, plotted.result.model
    design, place = model.design, model.place_of[term]
    key = columns_of(design.bases[design.columns[place].powers[0][0]])[0]
    alone = _alone(plotted, term)
    companion, ends = _companion(plotted, term, key), ends_of(alone.x)
    groups, settings = _settings(plotted, companion)
    role: Role = "group" if companion else "fit"
    lines = [
        Line(role, ends, _heights(plotted, place, key, held, ends), name)
        for name, held in settings.items()
    ]
    coefficient = result.coefficients[place - design.first]
    others = [other for other in design.features if other != key]
    within = f"Within each {words.listed(design.formula.absorbed)}, the"
    title = (
        f"{within if design.absorbed else 'The'} slope of {term} is "
        f"{words.number(coefficient.alone)} alone, and {words.number(coefficient.estimate)} with "
        f"{words.listed(others, 3) or 'the rest'} held fixed"
    )
    caption = _caption(plotted, companion, others, groups, len(settings))
    panel = replace(alone, title=title, lines=(*lines, *alone.lines), groups=groups)
    panel = replace(panel, caption=caption)
    axis = FeatureAxis.of(model, key)
    return _on_own_axis(panel, plotted, axis) if axis.term == term else panel


def _alone(plotted: Plotted, term: str) -> Panel:
    """The rows against a term, and its line alone, which passes through their means."""
    model, rows = plotted.result.model, plotted.case.sample.measures
    design, place = model.design, model.place_of[term]
    powers = design.columns[place].powers
    x = np.prod([design.axes[base].raw(rows.block.bases[base]) ** n for base, n in powers], axis=0)
    line = Line(
        "before", ends_of(x), alone_heights(plotted.result, term, ends_of(x)), f"{term} alone"
    )
    return Panel(
        "", Scale(term), plotted.target_scale(), plotted.points, x, plotted.observed, (line,)
    )


def _heights(plotted: Plotted, place: int, key: Key, held: dict[Key, float], x: Array) -> Array:
    """Of the fit where a term takes the values `x`, with all that is not `held` typical."""
    model = plotted.result.model
    typical = {other: _typical(plotted, other) for other in model.design.inputs}
    middle = np.array([typical.pop(key)])
    batch, centre = (curve(plotted.result, middle, typical | at)[1] for at in (held, {}))
    if not len(batch.chunk) or not len(centre.chunk):
        return np.full(len(x), np.nan)
    height = batch.estimates[0]
    if model.design.absorbed:
        # The lines are those of an average group, which passes through the means.
        height += model.mean_target - centre.estimates[0]
    powers, values = model.design.columns[place].powers, batch.chunk.values
    start = math.prod(evaluate(model.design.bases[base], values)[0] ** n for base, n in powers)
    return np.asarray(height + model.estimates[place] * (x - start))


def _on_own_axis(panel: Panel, plotted: Plotted, axis: FeatureAxis) -> Panel:
    """With dates, or on a logarithmic axis, instead of the term's own values."""
    lines = tuple(replace(n, x=axis.placed(inverted(axis.base, n.x))) for n in panel.lines)
    return replace(panel, x=axis.placed(plotted.values(axis.name)), across=axis.scale, lines=lines)


def _typical(plotted: Plotted, key: Key) -> float:
    """The mean, or the commonest level."""
    model = plotted.result.model
    if key in model.design.levels:
        return int(np.bincount(plotted.case.sample.measures.block.codes[key]).argmax())
    return model.means.get(key, 0)


def _companion(plotted: Plotted, term: str, key: Key) -> Key | None:
    """The feature that does most to part the two slopes, or else matters most."""
    result = plotted.result
    design = result.model.design
    parts = [part for gap in result.gaps if gap.term == term for part in gap.parts]

    def claim(other: Key) -> tuple[float, float]:
        names = {design.columns[place].name for place in design.places.get(other, ())}
        gap = sum(part.contribution or 0 for part in parts if part.term in {str(other), *names})
        return abs(gap), result.own_shares.get(str(other)) or 0

    return max((other for other in design.features if other != key), key=claim, default=None)


def _settings(
    plotted: Plotted, key: Key | None
) -> tuple[list[str] | None, dict[str, dict[Key, float]]]:
    """The name of each point's line, and for each line the value that is held."""
    if key is None:
        return None, {"held fixed": {}}
    model = plotted.result.model
    if levels := model.design.levels.get(key):
        codes = plotted.case.sample.measures.block.codes[key]
        counts = np.bincount(codes)
        common = np.sort(np.argsort(-counts, kind="stable")[:MOST_COLOURS]).tolist()
        names = [words.level_of(key, level) for level in levels]
        return [names[code] for code in codes], {names[code]: {key: code} for code in common}
    values = plotted.values(key)
    chosen = _few_of(values)
    names = [f"{key} = {value_text(model, key, value)}" for value in chosen.tolist()]
    nearest = np.abs(values[:, None] - chosen).argmin(axis=1)
    held = {name: {key: value} for name, value in zip(names, chosen.tolist(), strict=True)}
    return [names[place] for place in nearest], held


def _few_of(values: Array) -> Array:
    distinct = np.unique(values)
    if len(distinct) <= len(_QUANTILES) + 1:
        return distinct
    chosen = np.unique(np.quantile(values, _QUANTILES, method="nearest"))
    return chosen if len(chosen) > 1 else distinct[[0, -1]]


def _caption(
    plotted: Plotted, companion: Key | None, others: list[Key], groups: list[str] | None, lines: int
) -> str:
    model, said = plotted.result.model, []
    if companion in model.design.levels and len(set(groups or ())) > lines:
        said.append(f"Lines for the {lines} commonest of {len(set(groups or ()))} levels.")
    elif companion in model.ranges and len(np.unique(plotted.values(companion))) > lines:
        said.append(f"A point has the colour of the nearest {companion}.")
    if rest := [other for other in others if other != companion]:
        said.append(f"Held at a typical value: {words.listed(rest, 3)}.")
    return " ".join(said)
