"""Residuals as a few lines of characters."""

from dataclasses import dataclass

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.figures.panel import Panel, Scale

HEIGHT, _WIDEST = 9, 56
# For an empty cell, and then for ever fuller ones.
_DENSE, _SPARSE = np.array(list(" ·•●")), np.array(list(" •••"))


def _cells(values: Array, low: float, high: float, count: int) -> Array:
    shares = (values - low) / (high - low) if high > low else np.full(len(values), 0.5)
    return np.rint(shares * (count - 1)).astype(np.intp)


@dataclass(frozen=True)
class Sketch:
    across: Scale
    x: Array
    y: Array
    flagged: Array

    @classmethod
    def of(cls, panel: Panel) -> "Sketch":
        assert panel.points is not None
        return cls(panel.across, panel.x, panel.y, panel.points.flagged)

    def lines(self, width: int, height: int = HEIGHT) -> list[str]:
        reach = words.number(self._reach, 2), words.number(-self._reach, 2)
        labels = {0: reach[0], height // 2: "0", height - 1: reach[1]}
        margin = max(map(len, labels.values()))
        width = min(_WIDEST, width - margin - 4)
        lines = [
            f"{labels.get(n, ''):>{margin}} {'┤' if n in labels else '│'}{row}".rstrip()
            for n, row in enumerate(self._canvas(width, height) if height else ())
        ]
        left, right = self._ends
        right = right.rjust(max(width - len(left), len(right) + 1))
        return [*lines, " " * (margin + 2) + left + right]

    def _canvas(self, width: int, height: int) -> list[str]:
        x = np.log(self.x) if self.across.log else self.x
        rows = height - 1 - _cells(self.y, -self._reach, self._reach, height)
        cells = rows * width + _cells(x, x.min(), x.max(), width)
        counts = np.bincount(cells, minlength=height * width).reshape(height, -1)
        most = counts.max()
        canvas = (_DENSE if most > 3 else _SPARSE)[(3 * counts + most - 1) // most]
        canvas[height // 2, counts[height // 2] == 0] = "─"
        canvas.flat[cells[self.flagged]] = "×"
        return list(canvas.view(f"U{width}").ravel().tolist())

    @cached_property
    def _reach(self) -> float:
        return float(np.abs(self.y).max())

    @cached_property
    def _ends(self) -> list[str]:
        ends = [float(self.x.min()), float(self.x.max())]
        if self.across.levels:
            return [words.shortened(self.across.levels[round(end)], 24) for end in ends]
        if self.across.is_time:
            unit = "datetime64[D]" if ends[1] - ends[0] > 2e8 else "datetime64[s]"
            return [str(np.datetime64(round(end), "ms").astype(unit)) for end in ends]
        return [words.number(end, max(3, words.digits_for(end, ends[1] - ends[0]))) for end in ends]
