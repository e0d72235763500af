"""Figures of the refit that a finding's words are measured from."""

from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.checks.finding import Evidence, Refit
from slopewise.checks.remedy.misses import misses_from
from slopewise.figures import data_panels
from slopewise.figures.adjusting import Adjustment
from slopewise.figures.feature_axis import FeatureAxis
from slopewise.figures.panel import Line, Panel, ends_of, guide_at
from slopewise.figures.plotting import Plotted
from slopewise.figures.slices import curve
from slopewise.formula.expressions import Name, columns_of, evaluate, inverted, logged
from slopewise.pipeline.result import Result, Rows


def refit_panel(plotted: Plotted, found: Evidence, *, to_zero: bool = False) -> Panel | None:
    """The fit beside its refit, where both can be drawn as curves."""
    result, refit = plotted.result, found.quotes
    if not (ours := data_panels.drawable(result.model)):
        return None
    panel = replace(data_panels.data_panel(plotted, to_zero=to_zero), bands=(), caption="")
    if refit is None:
        return None if found.split_by else panel
    if not isinstance(refit, Refit) or refit.unconverted:
        return None
    theirs = data_panels.drawable(refit.model)
    if not theirs or theirs[0] != ours[0] or ours[1] not in (None, theirs[1]):
        return None
    change = _changes(plotted, found, refit)
    if not (category := theirs[1]):
        (line,) = _refit_lines(plotted, refit, None, to_zero=to_zero)
        lines = replace(panel.lines[0], name="as fitted"), replace(line, name="refit")
        panel = replace(panel, lines=lines, caption=f"Refit: {change}.")
        return _as_judged(panel, plotted, found, refit)
    column, codes = plotted.column(category)
    names = [*(words.level_of(category, level) for level in column.levels), ""]
    groups = [names[code] for code in codes]
    first, *rest = (replace(n, role="before", name="") for n in panel.lines if n.role != "before")
    before = replace(first, name="as fitted" if ours[1] else "all rows pooled"), *rest
    after = _refit_lines(plotted, refit, groups, to_zero=to_zero)
    caption = f"In colour, the refit: {change}."
    panel = replace(panel, lines=(*before, *after), groups=groups, caption=caption)
    return _as_judged(panel, plotted, found, refit)


def _as_judged(panel: Panel, plotted: Plotted, found: Evidence, refit: Refit) -> Panel:
    """Rows are far off on the refit's scales, so any logarithm that it adds becomes a log axis."""
    if not found.rows or not (shape := data_panels.drawable(refit.model)):
        return panel
    ours, theirs = (
        FeatureAxis.of(model, shape[0]) for model in (plotted.result.model, refit.model)
    )
    if ours.is_plain and theirs.is_log and panel.x.min() > 0:
        (panel,) = Adjustment("across", None, None, log=True).of([panel])
    target, logarithm = plotted.case.spec.formula.target, logged(refit.formula.target)
    if isinstance(target, Name) and logarithm and logarithm[0] == target and panel.y.min() > 0:
        (panel,) = Adjustment("up", None, None, log=True).of([panel])
    return panel


def _refit_lines(
    plotted: Plotted, refit: Refit, groups: list[str] | None, *, to_zero: bool
) -> list[Line]:
    """Each over the rows of its own group, on the scale of the fit's target."""
    result, shape = plotted.result, data_panels.drawable(refit.model)
    assert shape
    axis, x = FeatureAxis.of(result.model, shape[0]), plotted.values(shape[0])
    ours, theirs = result.model.design.formula.target, refit.model.design.formula.target
    refitted, lines = Result.unchecked_fit(refit.model, result.setting), []
    for level, at in data_panels.each_level(refit.model, shape[1]):
        inside = x[np.array(groups) == level] if groups else x
        if len(inside):
            grid = axis.grid(ends_of(np.append(inside, [0.0] * (to_zero and axis.is_plain))))
            if (own := FeatureAxis.of(refit.model, shape[0])).is_log and inside.min() > 0:
                grid = np.union1d(grid, own.grid(ends_of(inside)))
            grid, batch = curve(refitted, grid, at)
            y = batch.estimates
            if theirs != ours:
                y = evaluate(ours, {columns_of(theirs)[0]: inverted(theirs, y)})
            lines.append(Line("group" if groups else "remedy", axis.placed(grid), y, level))
    return lines


def _changes(plotted: Plotted, found: Evidence, refit: Refit) -> str:
    """All that sets the refit apart from the fit, which may be more than this finding asks."""
    spec = plotted.case.spec
    changes = [words.shortened(refit.formula.text, 60)] * (refit.formula != spec.formula)
    changes += [f"weights {refit.weights}"] * bool(refit.weights)
    if rows := np.setdiff1d(refit.without, spec.without).tolist():
        marked = f"the marked {'row' if len(rows) == 1 else 'rows'}"
        own = set(rows) == set(plotted.rows_of(found))
        changes.append(f"without {marked if own else words.counted(len(rows), 'row')}")
    return ", ".join(changes)


def _in_own_units(plotted: Plotted, refit: Refit) -> Refit | None:
    """The rows stay in the data's own units, and so must a refit that measures them."""
    if not plotted.result.setting.changes:
        return refit
    return plotted.case.refit(refit.formula, refit.without, refit.weights)


def misses_panel(plotted: Plotted, found: Evidence) -> Panel | None:
    """How far each row lies from the refit, in the units of the fit's target."""
    case, refit = plotted.case, found.quotes
    if not isinstance(refit, Refit) or not (refit := _in_own_units(plotted, refit)):
        return None
    y = plotted.result.model.design.target.size(misses_from(case, refit, plotted.points.rows)[0])
    if len(y) != len(plotted.observed):
        return None  # The refit has no value in some rows.
    x, across = plotted.observed - y, plotted.target_scale("the refit's ")
    up = plotted.miss_scale("miss in ")
    zero = guide_at(0, x)
    caption = f"Refit: {_changes(plotted, found, refit)}."
    return Panel("", across, up, plotted.points, x, y, (zero,), caption=caption)


def left_out_panel(plotted: Plotted, found: Evidence) -> Panel | None:
    """The term with the column held fixed, from the refit on the same sample."""
    data, refit, setting = plotted.result.require_data(), found.refit, plotted.result.setting
    if not isinstance(refit, Refit) or refit.unconverted:
        return None
    if not (own := _in_own_units(plotted, refit)):
        return None
    name, term = found.terms
    spec = replace(data.spec, formula=refit.formula, without=np.array(refit.without, np.int64))
    table = data.spares.add(data.table, name)
    rows = Rows(table, spec, own.model, data.labels, data.spares, data.choice)
    wider = Plotted(Result.unchecked_fit(refit.model, setting, rows))
    panel = data_panels.added_variable_panels(wider, term)[1]
    return replace(panel, caption=panel.title.replace("the others", f"{name} also") + ".")
