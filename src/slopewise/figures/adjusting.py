"""A user's own labels, ranges and log axes for a figure's panels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, Literal

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import OutputError
from slopewise.figures.panel import Panel, Scale

_BENT_POINTS = 200


@dataclass(frozen=True)
class Adjustment:
    side: Literal["across", "up"]
    label: str | None
    limits: Sequence[Any] | None
    log: bool | None

    def of(self, panels: Sequence[Panel]) -> list[Panel]:
        """It is for the first panel's axis, and those of the others that show the same thing."""
        label = getattr(panels[0], self.side).label
        return [self._on(p) if getattr(p, self.side).label == label else p for p in panels]

    def _on(self, panel: Panel) -> Panel:
        old: Scale = getattr(panel, self.side)
        log = old.log if self.log is None else self.log
        if ((self.limits or log) and (old.levels or panel.areas)) or (log and old.is_time):
            raise OutputError(f"A range or a log axis needs plain numbers, and {old.label} is not.")
        limits = self._limits(old) or (old.limits if log == old.log else None)
        values = panel.x if self.side == "across" else panel.y
        if log and (lowest := min([*values, *(limits or ())], default=1)) <= 0:
            raise OutputError(f"A log axis cannot show {old.label}, which goes down to {lowest:g}.")
        new = replace(old, label=old.label if self.label is None else self.label)
        new = replace(new, limits=limits, log=log)
        if log != old.log:
            panel = _bendable(panel, log and self.side == "across")
        across, up = (new, panel.up) if self.side == "across" else (panel.across, new)
        return replace(panel, across=across, up=up)

    def _limits(self, scale: Scale) -> tuple[float, float] | None:
        if self.limits is None:
            return None
        ends = (np.datetime64(str(end).strip(), "ms") for end in self.limits)
        with suppress(ValueError):
            low, high = (end.astype(float) for end in ends) if scale.is_time else self.limits
            if -np.inf < float(low) < float(high) < np.inf:
                return float(low), float(high)
        kind = "dates" if scale.is_time else "numbers"
        raise OutputError(f"Give the range of {scale.label} as two {kind}, LOW..HIGH.")


def _bendable(panel: Panel, log_across: bool) -> Panel:
    """What was straight is curved on the new axes, and needs points all along it."""

    def filled(x: Array, *heights: Array) -> tuple[Array, ...]:
        if len(x) < 2 or (np.diff(x) <= 0).any():
            return x, *heights
        low = max(x[0], panel.x.min(initial=x[-1])) if log_across and x[0] <= 0 else x[0]
        spaced = np.geomspace if log_across and low > 0 else np.linspace
        grid = np.union1d(x, spaced(low, x[-1], _BENT_POINTS))
        return grid, *(np.interp(grid, x, y) for y in heights)

    curves = starmap(filled, ((line.x, line.y) for line in panel.lines))
    lines = (replace(line, x=x, y=y) for line, (x, y) in zip(panel.lines, curves, strict=True))
    bands = ((x, low, high) for x, low, high in starmap(filled, panel.bands))
    return replace(panel, lines=tuple(lines), bands=tuple(bands))


def with_sign_flipped(panel: Panel) -> Panel:
    """With a residual taken as fitted minus observed."""
    if not panel.up.is_residual:
        return panel
    # A quantile plot still rises, since the lowest residual is now the highest.
    across = -1 if panel.across.is_residual else 1
    return replace(
        panel,
        up=replace(panel.up, label=f"{panel.up.label}, fitted minus observed"),
        x=across * panel.x,
        y=-panel.y,
        lines=tuple(replace(line, x=across * line.x, y=-line.y) for line in panel.lines),
        bands=tuple((x, -high, -low) for x, low, high in panel.bands),
        marks=tuple(replace(mark, y=-mark.y) for mark in panel.marks),
    )
