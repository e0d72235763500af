"""How figures look: colours, strokes and axes."""

import json
import math
from typing import Any

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.figures.panel import Scale

Spec = dict[str, Any]

_MOST_LEVEL_LABELS = 12
# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, INK, GREY = "#0072B2", "#D55E00", "#009E73", "#22303c", "#8a949e"
GROUP_COLOURS = [BLUE, "#E69F00", GREEN, "#CC79A7", "#56B4E9", VERMILION]
STROKES: dict[str, Spec] = {
    "fit": {"color": INK, "strokeWidth": 2},
    "remedy": {"color": GREEN, "strokeWidth": 2.5, "strokeDash": [7, 4]},
    "before": {"color": GREY, "strokeWidth": 2, "strokeDash": [3, 3]},
    "smooth": {"color": "#E69F00", "strokeWidth": 2.5},
    "guide": {"color": GREY, "strokeWidth": 1, "strokeDash": [4, 3]},
    "path": {"color": BLUE, "strokeWidth": 1, "opacity": 0.4},
    "group": {"strokeWidth": 2},
}
CONFIG = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "title": {
        "anchor": "start",
        "fontSize": 13,
        "color": INK,
        "subtitleColor": "#5b6670",
        "subtitleFontSize": 10.5,
        "offset": 10,
    },
    "axis": {
        **dict.fromkeys(["labelColor", "titleColor"], "#44505b"),
        **dict.fromkeys(["domainColor", "tickColor"], "#b8c0c8"),
        "gridColor": "#eef1f4",
        "titleFontWeight": "normal",
        "titleFontSize": 12,
        "labelFontSize": 11,
        "tickCount": 5,
        "aria": False,
    },
    "legend": {
        "orient": "bottom",
        "title": None,
        "labelFontSize": 11,
        "labelLimit": 230,
        "offset": 8,
        "columns": 3,
    },
    "concat": {"spacing": 28},
}


def domain_of(values: Array, padding: float) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0, 0)
    room = padding * (high - low) if high > low else abs(low) / 10 or 1
    return low - room, high + room


def channel(name: str, scale: Scale, domain: tuple[float, float]) -> Spec:
    axis: Spec = {"title": words.visible(words.shortened(scale.label, 60 if name == "x" else 44))}
    extent: Spec = {"domain": domain, "nice": False, "zero": False}
    size = max(map(abs, domain))
    if scale.is_time:
        extent = {"domain": domain, "type": "utc"}
        return {"field": name, "type": "temporal", "axis": axis, "scale": extent}
    if scale.levels:
        names = [words.visible(words.shortened(level, 14)) for level in scale.levels]
        ticks = list(range(0, len(names), math.ceil(len(names) / _MOST_LEVEL_LABELS)))
        axis |= {"values": ticks, "labelExpr": f"{json.dumps(names)}[datum.value]", "grid": False}
        axis["tickCount"] = len(names)
        axis |= {"labelAngle": -35} if sum(len(names[n]) for n in ticks) > 45 else {}
    elif not 1e-4 < size < 1e10:
        axis["format"] = ".6~e"
    elif size < 1e4:
        axis["format"] = "~f"
    return {"field": name, "type": "quantitative", "axis": axis, "scale": extent}
