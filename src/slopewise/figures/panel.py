"""What a figure shows, in the data's own terms and apart from any way of drawing it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from slopewise.arrays import Array

Role = Literal["fit", "remedy", "before", "smooth", "guide", "path", "group"]
"""`before` is a line to compare the fit with, such as the pooled one."""


@dataclass(frozen=True)
class Line:
    role: Role
    x: Array
    y: Array
    name: str = ""
    """For the legend; a guide's is written beside it."""


@dataclass(frozen=True)
class Mark:
    """A place that is no row, such as a prediction or a calibration's unknown."""

    x: float
    y: float
    label: str = ""
    x_interval: tuple[float, float] | None = None
    y_interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Points:
    """Who the points are. Every panel of one fit shares these."""

    rows: Array
    names: list[str]
    flagged: Array
    standout: Array
    """Which were picked for being extreme, and so must not count towards a density."""
    of_rows: int

    def at(self, places: Array) -> "Points":
        names = [self.names[place] for place in places]
        flagged, standout = self.flagged[places], self.standout[places]
        return Points(self.rows[places], names, flagged, standout, self.of_rows)


@dataclass(frozen=True)
class Scale:
    label: str
    levels: tuple[str, ...] = ()
    """Names for the whole numbers, on an axis of categories."""
    is_time: bool = False
    """The values are milliseconds since 1970."""
    log: bool = False
    """The values stay as they are, and the axis is logarithmic."""
    limits: tuple[float, float] | None = None
    """The range to show, where it is not to follow the data."""
    is_residual: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    across: Scale
    up: Scale
    points: Points | None = None
    x: Array = field(default_factory=lambda: np.empty(0))
    y: Array = field(default_factory=lambda: np.empty(0))
    lines: tuple[Line, ...] = ()
    bands: tuple[tuple[Array, Array, Array], ...] = ()
    seen: tuple[float, float] | None = None
    """The range of x that the data cover; what lies beyond it is shaded."""
    groups: list[str] | None = None
    """For each point; they are coloured as the group lines of these names are."""
    error_bars: Array | None = None
    """For each point, how far its bar reaches up and down; or two rows, for down and for up."""
    squares: Array | None = None
    """For each point, the height to which a square is drawn from it."""
    marks: tuple[Mark, ...] = ()
    areas: tuple[tuple[str, float], ...] = ()
    """Named amounts to draw as squares, instead of points."""
    caption: str = ""


def on_shared_axes(panels: Sequence[Panel]) -> list[Panel]:
    """Small multiples, each with the range of them all."""
    xs = [values for p in panels for values in (p.x, *(line.x for line in p.lines))]
    across = padded_range(np.concatenate(xs), 0.02, log=panels[0].across.log)
    up = padded_range(np.concatenate([p.y for p in panels]), 0.08, log=panels[0].up.log)
    return [
        replace(p, across=replace(p.across, limits=across), up=replace(p.up, limits=up))
        for p in panels
    ]


def padded_range(values: Array, padding: float, *, log: bool = False) -> tuple[float, float]:
    if log:
        low, high = np.exp(padded_range(np.log(values[values > 0]), padding)).tolist()
        return low, high
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0, 0)
    room = padding * (high - low) if high > low else abs(low) / 10 or 1
    return low - room, high + room


def ends_of(values: Array) -> Array:
    return np.array([values.min(), values.max()])


def guide_at(level: float, across: Array, name: str = "") -> Line:
    """A level line that spans these places."""
    return Line("guide", ends_of(across), np.full(2, float(level)), name)


def smoothed(x: Array, y: Array) -> tuple[Line, ...]:
    """A local straight line with Gaussian weights, which widen where the data are thin."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    if len(np.unique(x)) < 5 or len(x) < 8:
        return ()
    low, high = np.quantile(x, [0, 1] if len(x) < 100 else [0.01, 0.99])
    grid = np.linspace(low, high, 80)
    offsets = (x - grid[:, None]) / np.ptp(x)
    near = max(5, int(len(x) * min(0.6, 2 * len(x) ** -0.35)))
    widths = np.maximum(np.partition(np.abs(offsets), near, axis=1)[:, [near]] / 2, 0.035)
    # A width that jumped from row to row would make the line jagged.
    blur = np.exp(-0.5 * np.square((grid - grid[:, None]) / (0.08 * (high - low) or 1)))
    widths = np.maximum(blur @ widths / blur.sum(axis=1, keepdims=True), widths / 3)
    weights = np.exp(-0.5 * np.square(offsets / widths))
    weights /= weights.sum(axis=1, keepdims=True)
    centres = (weights * offsets).sum(axis=1)
    offsets -= centres[:, None]
    spreads = (weights * offsets**2).sum(axis=1) + 1e-4 * widths[:, 0] ** 2
    slopes = (weights * offsets) @ y / spreads
    return (Line("smooth", grid, weights @ y - slopes * centres),)
