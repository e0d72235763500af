"""One axis of a figure: its range, where values fall along it, and its ticks."""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.arrays import Array
from slopewise.figures.panel import Scale
from slopewise.views.style import FONT, LETTER, Spec, wrapped

_MOST_LEVEL_LABELS, _SLANTED_PIXELS = 20, 170


@dataclass(frozen=True)
class Axis:
    name: str
    scale: Scale
    domain: tuple[float, float]
    pixels: float

    def _even(self, values: Any) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(np.log(values) if self.scale.log else values, np.float64)

    def place(self, values: Any) -> Array:
        """Pixels from the low end; NaN for a value that a log axis cannot show."""
        low, high = self._even(self.domain)
        return np.asarray((self._even(values) - low) / (high - low) * self.pixels)

    def value(self, places: Any) -> Array:
        low, high = self._even(self.domain)
        even = low + np.asarray(places) / self.pixels * (high - low)
        return np.asarray(np.exp(even) if self.scale.log else even)

    def shows(self, values: Any) -> Array:
        return np.asarray(np.abs(self.place(values) / self.pixels - 0.5) <= 0.5 + 1e-9)

    def channel(self) -> Spec:
        axis: Spec = {"title": wrapped(self.scale.label, self.pixels)}
        extent: Spec = {"domain": self.domain, "nice": False, "zero": False}
        if self.scale.is_time:
            extent = {"domain": self.domain, "type": "utc"}
            return {"field": self.name, "type": "temporal", "axis": axis, "scale": extent}
        size = max(map(abs, self.domain))
        if self.scale.levels:
            axis |= self._level_ticks()
        elif self.scale.log:
            extent = {"domain": self.domain, "nice": False, "type": "log"}
            axis |= self._log_ticks()
        elif not 1e-4 < size < 1e10:
            axis["format"] = ".6~e"
        elif size < 1e4:
            axis["format"] = "~f"
        return {"field": self.name, "type": "quantitative", "axis": axis, "scale": extent}

    def _level_ticks(self) -> Spec:
        levels = self.scale.levels
        ticks = list(range(0, len(levels), math.ceil(len(levels) / _MOST_LEVEL_LABELS)))
        room = self.pixels / len(ticks) - 6
        longest = max(len(word) for n in ticks for word in ["", *levels[n].split()])
        is_slanted = self.name == "x" and (len(ticks) > 6 or longest * LETTER * FONT > room)
        if is_slanted and max(len(levels[n]) for n in ticks) * LETTER * FONT <= room:
            is_slanted = False
        width = _SLANTED_PIXELS if is_slanted or self.name == "y" else room
        return _labelled(ticks, [wrapped(levels[n], width) for n in ticks]) | {
            "grid": False,
            "labelAngle": -45 * is_slanted,
            "labelOverlap": False,
            "labelFlush": False,
        }

    def _log_ticks(self) -> Spec:
        low, high = np.log10(self.domain)
        powers = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / 6))
        steps = (1,) if high - low > 2.2 else (1, 2, 5)
        ticks = [t for p in powers for s in steps if self.shows(t := float(f"{s}e{p}"))]
        if len(ticks) < 3 and len(steps) > 1:
            return {"format": "~g"}
        is_plain = min(ticks, default=1) >= 1e-4 and max(ticks, default=1) <= 1e5
        names = (f"{t:,g}" if is_plain else f"{t:.0e}".replace("e+0", "e") for t in ticks)
        return _labelled(ticks, [[name.replace("e-0", "e-").replace("+", "")] for name in names])


def _labelled(ticks: list[Any], names: list[list[str]]) -> Spec:
    """As JSON, a name is only ever text to Vega."""
    lookup = f"{json.dumps(names)}[indexof({json.dumps(ticks)}, datum.value)]"
    return {"values": ticks, "tickCount": 10 * len(ticks), "labelExpr": lookup}
