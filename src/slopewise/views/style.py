"""How figures look: colours, strokes and type."""

import textwrap
from typing import Any

from slopewise import words

Spec = dict[str, Any]

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, INK, GREY = "#0072B2", "#D55E00", "#009E73", "#22303c", "#8a949e"
QUIET, RULE, RUST = "#5b6670", "#dde2e7", "#b85400"
# A page sets these for dark mode.
PAGE_COLOURS = {INK: "--ink", QUIET: "--quiet", RULE: "--rule", "white": "--paper"}
PAGE_COLOURS |= {BLUE: "--blue", RUST: "--rust"}
FONT, TITLE_FONT = 12.5, 13.5
LETTER = 0.52
"""The usual width of a letter, as a share of the font's size."""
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
        "frame": "bounds",
        "fontSize": TITLE_FONT,
        "color": INK,
        "subtitleColor": QUIET,
        "subtitleFontSize": FONT,
        "offset": 10,
    },
    "axis": {
        **dict.fromkeys(["labelColor", "titleColor"], QUIET),
        **dict.fromkeys(["domainColor", "tickColor"], GREY),
        **dict.fromkeys(["titleFontSize", "labelFontSize"], FONT),
        "gridColor": RULE,
        "gridOpacity": 0.5,
        "titleFontWeight": "normal",
        "labelLimit": 0,
        "labelSeparation": 6,
        "tickCount": 5,
        "aria": False,
    },
    "legend": {
        "orient": "bottom",
        "title": None,
        "labelColor": INK,
        "labelFontSize": FONT,
        "labelLimit": 0,
        "offset": 8,
        "symbolOpacity": 1,
        "symbolStrokeWidth": 3,
    },
    "concat": {"spacing": 28},
}


def wrapped(text: str, width: float, size: float = FONT) -> list[str]:
    """In lines that fit so many pixels."""
    glued = words.visible(text).replace("R² ", "R²\0")
    lines = textwrap.wrap(glued, max(14, int(width / (LETTER * size))), break_on_hyphens=False)
    # Vega trims the space, and without it takes "constructor" for one of JavaScript's own names.
    return [line.replace("\0", " ") + " " for line in lines]
