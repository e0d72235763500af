"""A panel as a few lines of characters."""

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.figures.panel import Panel

HEIGHT, _WIDEST = 9, 56
_MARKS = "·•●"


def _cells(values: Array, low: float, high: float, count: int) -> Array:
    shares = (values - low) / (high - low) if high > low else np.full(len(values), 0.5)
    return np.rint(shares * (count - 1)).astype(np.intp)


def sketch(panel: Panel, width: int, height: int = HEIGHT, *, about_zero: bool = True) -> list[str]:
    assert panel.points is not None
    x, y, flagged = panel.x, panel.y, panel.points.flagged
    low, high = (-np.abs(y).max(), np.abs(y).max()) if about_zero else (y.min(), y.max())
    labels = {0: words.number(high, 2), height - 1: words.number(low, 2)}
    labels |= {height // 2: "0"} if about_zero else {}
    margin = max(map(len, labels.values()))
    width = min(_WIDEST, width - margin - 4)
    x = np.log(x) if panel.across.log else x
    columns = _cells(x, x.min(), x.max(), width)
    rows = height - 1 - _cells(y, low, high, height)
    counts = np.bincount(rows * width + columns, minlength=height * width).reshape(height, -1)
    marks = np.array([" ", *(_MARKS if counts.max() > 3 else "•" * 3)])
    canvas = marks[np.ceil(3 * counts / counts.max()).astype(np.intp)]
    if about_zero:
        canvas[height // 2, counts[height // 2] == 0] = "─"
    canvas[rows[flagged], columns[flagged]] = "×"
    lines = [
        f"{labels.get(n, ''):>{margin}} {'┤' if n in labels else '│'}{''.join(row)}".rstrip()
        for n, row in enumerate(canvas)
    ]
    left, right = _ends(panel)
    return [*lines, " " * (margin + 2) + left + right.rjust(max(width - len(left), len(right) + 1))]


def _ends(panel: Panel) -> list[str]:
    ends = [panel.x.min(), panel.x.max()]
    if panel.across.levels:
        return [words.shortened(panel.across.levels[round(end)], 24) for end in ends]
    if panel.across.is_time:
        unit = "D" if ends[1] - ends[0] > 2e8 else "s"
        return [str(np.datetime64(round(end), "ms").astype(f"datetime64[{unit}]")) for end in ends]
    return [words.number(end, max(3, words.digits_for(end, ends[1] - ends[0]))) for end in ends]
