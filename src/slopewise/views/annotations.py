"""Where a figure's words go, so that they cover neither each other nor what they point at."""

from dataclasses import dataclass, field

import numpy as np

from slopewise.arrays import Array
from slopewise.views.style import FONT, LETTER

_GAP = 8
# From the anchor, in the order tried: to the right, to the left, above and below.
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))


@dataclass
class Annotations:
    """In pixels, from the lower left corner."""

    size: tuple[float, float]
    marks: Array
    """Points that must stay visible, one to a row."""
    others: Array
    """Points that are better left visible."""
    _boxes: list[tuple[Array, Array]] = field(default_factory=list)

    def place(self, lines: list[str], anchor: Array) -> tuple[Array, str] | None:
        """Where the text is to be aligned, and how; None if there is no room beside the anchor."""
        half = np.array([max(map(len, lines)) * LETTER * FONT, len(lines) * 1.1 * FONT]) / 2
        free = []
        for side in np.array(_SIDES):
            centre = anchor + side * (half + _GAP / np.abs(side).sum())
            if not side[0]:
                centre[0] = np.clip(centre[0], half[0], self.size[0] - half[0])
            is_inside = (centre >= half).all() and (centre + half <= self.size).all()
            clashes = any((abs(centre - at) < half + reach).all() for at, reach in self._boxes)
            if is_inside and not clashes and not _covered(self.marks, centre, half):
                free.append((centre, side[0]))
        if not free:
            return None
        centre, across = min(free, key=lambda each: _covered(self.others, each[0], half))
        self._boxes.append((centre, half))
        return centre - [across * half[0], 0], ("center", "left", "right")[across]


def along(corners: Array) -> Array:
    """Points along a line, for words to avoid."""
    steps = np.linspace(0, len(corners) - 1, 40)
    return np.column_stack([np.interp(steps, range(len(corners)), each) for each in corners.T])


def _covered(points: Array, centre: Array, half: Array) -> int:
    return int((abs(points - centre) < half + 3).all(axis=1).sum())
