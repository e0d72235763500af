"""One fit for each group: all in one frame, and as small multiples."""

from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.figures.data_panels import MOST_COLOURS, data_panel, drawable
from slopewise.figures.panel import Line, Panel, ends_of, on_shared_axes
from slopewise.figures.plotting import Plotted
from slopewise.figures.real_units import in_real_units
from slopewise.pipeline.grouping import DIFFER, Grouped, SlopeComparison
from slopewise.pipeline.result import Result

MOST_GROUPS, _MOST_LINES = 12, 50


def group_panels(grouped: Grouped) -> list[Panel]:
    """The groups together where that is clear, then each alone, the troubled ones first."""
    alone = [_small_multiple(grouped, name) for name in grouped.troubled_first[:MOST_GROUPS]]
    if not alone:
        return []
    alone[0] = replace(alone[0], caption=_left_out(grouped, len(alone)))
    # Each group has fitted values of its own, so an axis of those compares nothing.
    is_feature = len(grouped.pooled.model.design.inputs) == 1 or drawable(grouped.pooled.model)
    if is_feature and all((p.across, p.up) == (alone[0].across, alone[0].up) for p in alone):
        alone = on_shared_axes(alone)
    few = 1 < len(grouped.groups) <= MOST_COLOURS and _is_one_curve(grouped.pooled)
    return [_together(grouped), *alone] if few or grouped.findings else alone


def _is_one_curve(result: Result) -> bool:
    shape = drawable(result.model)
    return shape is not None and shape[1] is None


def _left_out(grouped: Grouped, drawn: int) -> str:
    said = []
    if drawn < len(grouped.groups):
        said.append(f"Drawn: {drawn} of {len(grouped.groups):,} groups, any with a warning first.")
    if grouped.unfitted:
        said.append(f"Not fitted: {words.listed((each.group for each in grouped.unfitted), 3)}.")
    return " ".join(said)


def _small_multiple(grouped: Grouped, name: str) -> Panel:
    result = grouped.groups[name]
    kinds = [found.kind for found in result.findings if found.level == "warning"]
    title = f"{grouped.by} {name}: {words.listed(kinds) or result.verdict.level}"
    panel = data_panel(Plotted(result), beyond=0)
    return in_real_units(replace(panel, title=title, caption="", seen=None))


def _along(result: Result, term: str) -> Panel:
    """The rows, and one line that reaches as far as they do."""
    plotted = Plotted(result)
    if _is_one_curve(result):
        panel = data_panel(plotted, beyond=0)
        return Panel("", panel.across, panel.up, panel.points, panel.x, panel.y, panel.lines)
    (x, across), y = plotted.term(term), plotted.observed
    own = plotted.values(term) if across.is_time else x
    slope = result.model.estimates[result.model.place_of[term]]
    line = Line("fit", ends_of(x), y.mean() + slope * (ends_of(own) - own.mean()))
    return Panel("", across, plotted.target_scale(), plotted.points, x, y, (line,))


def _together(grouped: Grouped) -> Panel:
    flipped = {found.terms[0] for found in grouped.findings}
    slope = min(grouped.slopes, key=lambda each: each.term not in flipped, default=None)
    term, names = slope.term if slope else "", list(grouped.groups)[:_MOST_LINES]
    pooled = _along(grouped.pooled, term)
    assert pooled.points
    lines = [
        replace(
            _along(grouped.groups[name], term).lines[0],
            role="group",
            name=words.level_of(grouped.by, name),
        )
        for name in names
    ]
    lines.append(replace(pooled.lines[0], role="before", name="all rows pooled"))
    title = f"A {grouped.pooled.model.noun} for each {grouped.by}, and one for all rows"
    if slope and slope.within is not None:
        title = (
            f"The slope of {term} is {words.number(slope.pooled)} pooled, "
            f"{'but' if flipped else 'and'} {_within(grouped, slope)} within a {grouped.by}"
        )
    said = ["Simpson's paradox."] * bool(flipped) + ["Dashed: all rows pooled."]
    said += ["The other features are held fixed."] * (not _is_one_curve(grouped.pooled))
    if len(names) < len(grouped.groups):
        said.append(f"Lines for the first {len(names)} of {len(grouped.groups):,} groups.")
    groups = _membership(grouped, pooled, set(names))
    panel = replace(pooled, title=title, lines=tuple(lines), groups=groups, caption=" ".join(said))
    return in_real_units(panel)


def _within(grouped: Grouped, slope: SlopeComparison) -> str:
    """The groups' common slope, or their range where they have none."""
    if slope.p_value is None or slope.p_value >= DIFFER:
        return words.number(slope.within)
    models = (result.model for result in grouped.groups.values())
    own = [model.estimates[model.place_of[slope.term]] for model in models]
    return f"from {words.number(np.nanmin(own))} to {words.number(np.nanmax(own))}"


def _membership(grouped: Grouped, pooled: Panel, drawn: set[str]) -> list[str]:
    assert pooled.points
    data = grouped.pooled.require_data()
    key = data.spec.shared[0]
    levels = [
        words.level_of(grouped.by, level) if level in drawn else ""
        for level in data.table.columns[key].levels
    ]
    return [levels[code] for code in data.table.take(pooled.points.rows).values[key]]
