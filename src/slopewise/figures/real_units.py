"""A logged target, which panels hold as it was fitted, in its own units on a log axis."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise.arrays import Array
from slopewise.figures.panel import Panel, Scale


@dataclass(frozen=True, kw_only=True)
class LoggedScale(Scale):
    base: float
    real_label: str


def in_real_units(panel: Panel) -> Panel:
    across, up = panel.across, panel.up
    y, bars = _real(up, panel.y), panel.error_bars
    if bars is not None and isinstance(up, LoggedScale):
        bars = np.abs(_real(up, panel.y + np.outer([-1, 1], bars)) - y)
    lines = (replace(n, x=_real(across, n.x), y=_real(up, n.y)) for n in panel.lines)
    return replace(
        panel,
        across=_real_scale(across),
        up=_real_scale(up),
        x=_real(across, panel.x),
        y=y,
        error_bars=bars,
        lines=tuple(lines),
        bands=tuple((x, _real(up, low), _real(up, high)) for x, low, high in panel.bands),
        marks=tuple(replace(mark, y=float(_real(up, mark.y))) for mark in panel.marks),
    )


def _real(scale: Scale, values: Any) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(
            scale.base ** np.asarray(values) if isinstance(scale, LoggedScale) else values
        )


def _real_scale(scale: Scale) -> Scale:
    return Scale(scale.real_label, log=True) if isinstance(scale, LoggedScale) else scale
