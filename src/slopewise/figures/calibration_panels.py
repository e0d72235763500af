"""A calibration: its curve with the unknowns and limits on it, and how the standards read back."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.calibration.calibrating import Calibrated
from slopewise.calibration.readings import as_target
from slopewise.figures.feature_axis import FeatureAxis
from slopewise.figures.panel import Line, Mark, Panel, Scale, ends_of, guide_at
from slopewise.figures.plotting import Plotted
from slopewise.figures.slices import curve
from slopewise.narrative.quantities import target_unit
from slopewise.units.labels import axis_label

MOST_UNKNOWNS, MOST_LABELS = 100, 8
# Standards that span this factor crowd into the corner of an even axis.
_WIDE = 200
_STEPS = 80


def calibration_panels(calibrated: Calibrated) -> list[Panel]:
    return [calibration_panel(calibrated), *recovery_panel(calibrated)]


def calibration_panel(calibrated: Calibrated) -> Panel:
    fit, feature = calibrated.fit, calibrated.feature
    design, seen = fit.model.design, np.array(fit.model.ranges[feature])
    axis, limits = FeatureAxis.of(fit.model, feature), _limits(calibrated)
    marks = list(_unknowns(calibrated))[:MOST_UNKNOWNS]
    reach = ends_of(np.array([*seen, *(mark.x for mark in marks), *limits.values()]))
    wide = axis.is_plain and _is_wide(seen) and bool(reach[0] > 0)
    grid, batch = curve(
        fit, np.geomspace(reach[0], reach[1], _STEPS) if wide else axis.grid(reach), {}
    )
    x, y, margins = axis.placed(grid), batch.estimates, batch.mean_margins
    plotted = Plotted(fit) if fit.data else None
    log = wide and bool(y.min() > 0 and (not plotted or plotted.observed.min() > 0))
    first, last = ends_of(axis.placed(seen)).tolist()
    panel = Panel(
        f"The calibration of {design.target_name} on {feature}",
        replace(axis.scale, log=log or axis.is_log),
        Scale(axis_label(design.target_name, target_unit(design)), log=log),
        lines=(Line("fit", x, y), *_guides(calibrated, axis, y, log=log)),
        bands=((x, y - margins, y + margins),),
        seen=(first, last),
        marks=tuple(_placed(mark, axis) for mark in marks),
        caption=_caption(calibrated, len(marks)),
    )
    if not plotted:
        return panel
    panel = replace(panel, points=plotted.points, error_bars=plotted.error_bars)
    return replace(panel, x=axis.placed(plotted.values(feature)), y=plotted.observed)


def _is_wide(x: Array) -> bool:
    return bool(0 < _WIDE * x.min() <= x.max())


def _placed(mark: Mark, axis: FeatureAxis) -> Mark:
    x, *ends = axis.placed(np.array([mark.x, *(mark.x_interval or ())])).tolist()
    return replace(mark, x=x, x_interval=(min(ends), max(ends)) if ends else None)


def _unknowns(calibrated: Calibrated) -> Iterator[Mark]:
    """Where each was read off the curve, which is before allowing for its dilution."""
    target = calibrated.fit.model.design.formula.target
    few = len(calibrated.unknowns) <= MOST_LABELS
    for unknown in calibrated.unknowns:
        if unknown.estimate is None:
            continue
        factor, ends = unknown.dilution, unknown.interval
        interval = ends and (ends[0] / factor, ends[1] / factor)
        x, y = unknown.estimate / factor, as_target(target, np.array(unknown.readings)).mean()
        amount = words.measured(x, interval and (interval[1] - interval[0]) / 2)
        label = f"{words.level_of('sample', unknown.sample)}: {amount}"
        label += f" × {words.number(factor)}" * (factor != 1)
        yield Mark(x, float(y), label if few else "", x_interval=interval)


def _limits(calibrated: Calibrated) -> dict[str, float]:
    limits = {"LOD": calibrated.detection_limit, "LOQ": calibrated.quantification_limit}
    return {name: limit for name, limit in limits.items() if limit}


def _guides(
    calibrated: Calibrated, axis: FeatureAxis, heights: Array, *, log: bool
) -> Iterator[Line]:
    """The limits rise to different heights, so that there is room for both names."""
    spaced = np.geomspace if log else np.linspace
    floor, _, lower, _, top = spaced(heights.min(), heights.max(), 5)
    for (name, limit), height in zip(_limits(calibrated).items(), (top, lower), strict=False):
        said = f"{name} {words.number(limit)}"
        yield Line("guide", np.full(2, limit), np.array([floor, height]), said)
    if span := calibrated.working_range:
        said = f"working range {words.number(span[0])} to {words.number(span[1])}"
        # A guide is named at its last end, and there is room under the curve's high one.
        ends = ends_of(axis.placed(np.array(span)))[:: 1 if heights[-1] > heights[0] else -1]
        yield Line("guide", ends, np.full(2, floor), said)


def _caption(calibrated: Calibrated, drawn: int) -> str:
    percent, total = calibrated.fit.quoted.percent, len(calibrated.unknowns)
    said = [f"Rings: unknowns, with {percent} intervals."] * bool(drawn)
    said += [f"{drawn} of {total:,} unknowns are drawn."] * (drawn < total)
    said += ["LOD, LOQ: limits of detection and quantification."] * bool(_limits(calibrated))
    return " ".join([*said, "Grey: beyond the standards."])


def recovery_panel(calibrated: Calibrated) -> list[Panel]:
    """Each standard's relative error beside the tolerance."""
    if not calibrated.standards:
        return []
    plotted = Plotted(calibrated.fit)
    shown = {standard.row: standard for standard in calibrated.standards}
    standards = [shown[row] for row in plotted.points.rows.tolist()]
    x = np.array([standard.nominal for standard in standards])
    y = np.array([standard.relative_error for standard in standards], dtype=np.float64) * 100
    failed = np.array([standard.within_tolerance is False for standard in standards])
    limit = 100 * calibrated.tolerance
    guides = tuple(guide_at(level, x) for level in (-limit, 0, limit))
    title = f"{failed.sum()} of {len(x)} standards miss" if failed.any() else "Every standard meets"
    title += f" the tolerance of {words.percent(calibrated.tolerance)}"
    across = Scale(calibrated.feature_label, log=_is_wide(x))
    up = Scale("back-calculated error (%)")
    return [Panel(title, across, up, replace(plotted.points, flagged=failed), x, y, guides)]
