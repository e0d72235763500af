"""A feature's slope alone, and its lines with the other features held fixed, in one frame."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.figures.data_panels import MOST_COLOURS, added_variable_panels
from slopewise.figures.feature_axis import FeatureAxis
from slopewise.figures.panel import Line, Panel, ends_of
from slopewise.figures.plotting import Plotted
from slopewise.figures.slices import curve
from slopewise.formula.expressions import columns_of, evaluate, inverted
from slopewise.narrative.quantities import value_text
from slopewise.tables.columns import Key

_QUANTILES = (1 / 6, 1 / 2, 5 / 6)


def held_fixed_panel(plotted: Plotted, term: str) -> Panel:
    """For a plain term beside other features, with a line for a few values of one of those."""
    result, model = plotted.result, plotted.result.model
    design, place = model.design, model.place_of[term]
    key = columns_of(design.bases[design.columns[place].powers[0][0]])[0]
    others = [other for other in design.features if other != key]
    alone, companion = added_variable_panels(plotted, term)[0], _companion(plotted, term, others)
    (groups, settings), ends = _settings(plotted, companion), ends_of(alone.x)
    lines = [
        Line("group", ends, _heights(plotted, place, key, {companion: value}, ends), name)
        for name, value in settings.items()
    ]
    lines.append(replace(alone.lines[0], role="before", name=f"{term} alone"))
    coefficient = result.coefficients[place - design.first]
    title = (
        f"The slope of {term} is {words.number(coefficient.alone)} alone, and "
        f"{words.number(coefficient.estimate)} with {words.listed(others, 3)} held fixed"
    )
    caption = " ".join(_caption(plotted, companion, others, len(settings)))
    panel = replace(alone, title=title, lines=tuple(lines), groups=groups, caption=caption)
    if np.isin(panel.x.round(9), (0, 1)).all():
        return replace(panel, across=replace(panel.across, levels=("0", "1")))
    axis = FeatureAxis.of(model, key)
    is_as_read = axis.term == term and not design.absorbed
    return _on_own_axis(panel, plotted, axis) if is_as_read else panel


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


def _companion(plotted: Plotted, term: str, others: list[Key]) -> Key:
    """The feature that does most to part the two slopes, or else matters most."""
    result = plotted.result
    design = result.model.design
    parts = [part for gap in result.gaps if gap.term == term for part in gap.parts]

    def claim(other: Key) -> tuple[float, float]:
        names = {design.columns[place].name for place in design.places.get(other, ())}
        gap = sum(part.contribution or 0 for part in parts if part.term in {str(other), *names})
        return abs(gap), result.own_shares.get(str(other)) or 0

    return max(others, key=claim)


def _settings(plotted: Plotted, key: Key) -> tuple[list[str], dict[str, float]]:
    """The name of each point's line, if it has one, and the value that each line holds."""
    model = plotted.result.model
    if levels := model.design.levels.get(key):
        codes = plotted.case.sample.measures.block.codes[key]
        counts = np.bincount(codes)
        common = np.sort(np.argsort(-counts, kind="stable")[:MOST_COLOURS]).tolist()
        names = [words.level_of(key, level) for level in levels]
        groups = [names[code] if code in common else "" for code in codes]
        return groups, {names[code]: code for code in common if counts[code]}
    values = plotted.values(key)
    chosen = _few_of(values)
    relation = "=" if np.isin(values, chosen).all() else "nearest to"
    names = [f"{key} {relation} {value_text(model, key, value)}" for value in chosen.tolist()]
    nearest = np.abs(values[:, None] - chosen).argmin(axis=1)
    held = dict(zip(names, chosen.tolist(), strict=True))
    return [names[place] for place in nearest], held


def _few_of(values: Array) -> Array:
    distinct = np.unique(values)
    if len(distinct) <= len(_QUANTILES) + 1:
        return distinct
    chosen = np.unique(np.quantile(values, _QUANTILES, method="nearest"))
    return chosen if len(chosen) > 1 else distinct[[0, -1]]


def _caption(plotted: Plotted, companion: Key, others: list[Key], lines: int) -> Iterator[str]:
    design = plotted.result.model.design
    if design.absorbed:
        yield f"The differences in {words.listed(design.formula.absorbed)} are taken out of both."
    if (levels := len(design.levels.get(companion, ()))) > lines:
        yield f"Lines for the {lines} commonest of {levels} levels."
    elif not levels and len(np.unique(plotted.values(companion))) > lines:
        yield f"Each line holds {companion} at the value named."
    if rest := [other for other in others if other != companion]:
        yield f"Held at a typical value: {words.listed(rest, 3)}."
