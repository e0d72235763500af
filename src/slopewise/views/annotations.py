"""Where a figure's words go, so that they cover neither each other nor what they point at."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from slopewise.arrays import Array
from slopewise.figures.panel import Panel
from slopewise.views.axes import Axis
from slopewise.views.style import FONT, INK, LETTER, QUIET, RUST, wrapped

_GAP, _NAMED_ROWS, _LONGEST_NAME, _AVOIDED = 8, 6, 30, 400
# From the anchor, in the order tried: to the right, to the left, above and below.
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


@dataclass(frozen=True)
class Label:
    lines: list[str]
    place: Array
    align: str
    colour: str


class Annotations:
    """In pixels, from the lower left corner."""

    def __init__(self, panel: Panel, x: Axis, y: Axis, flagged: Array) -> None:
        self._panel, self._x, self._y, self._flagged = panel, x, y, flagged
        self._size = np.array([x.pixels, y.pixels])
        self._dots = self._pixels(panel.x, panel.y)
        self._marks = self._pixels([m.x for m in panel.marks], [m.y for m in panel.marks])
        strokes: list[tuple[Any, Any]] = [(line.x, line.y) for line in panel.lines if len(line.x)]
        strokes += [(m.x_interval or (m.x,) * 2, m.y_interval or (m.y,) * 2) for m in panel.marks]
        # A dot counts for more than a point along a line.
        ink = [self._dots[:_AVOIDED]] * 3 + [_along(self._pixels(*each)) for each in strokes[:20]]
        self._ink, self._taken = np.vstack(ink), list[tuple[Array, Array]]()
        self.footnotes: list[str] = []
        """For the caption: what had no room in the frame."""

    def _pixels(self, x: Any, y: Any) -> Array:
        return np.column_stack([self._x.place(x), self._y.place(y)])

    def labels(self) -> Iterator[Label]:
        panel, keys = self._panel, count(1)
        guides = (line for line in panel.lines if line.role == "guide" and line.name)
        ends = (
            (g.name, self._pixels(g.x, g.y)[-1].clip(10, self._size - 10), QUIET) for g in guides
        )
        marks = ((m.label, at, INK) for m, at in zip(panel.marks, self._marks, strict=True))
        for text, anchor, colour in (*ends, *(mark for mark in marks if mark[0])):
            if not (label := self._placed(text, anchor, colour)):
                label = self._placed(key := f"[{next(keys)}]", anchor, colour)
                self.footnotes.append(f"{key} {text}." if label else f"Also: {text}.")
            yield from filter(None, [label])
        yield from filter(None, self._of_rows())

    def _of_rows(self) -> Iterator[Label | None]:
        if not (points := self._panel.points) or not len(self._flagged):
            return
        # Those that are furthest from the crowd have room, and are the ones asked about.
        apart = np.abs(self._dots[self._flagged] - np.nanmedian(self._dots, axis=0)).sum(axis=1)
        for n in self._flagged[np.argsort(-apart)][:_NAMED_ROWS]:
            named = self._placed(points.names[n], self._dots[n], RUST)
            yield named or self._placed(f"row {points.rows[n]}", self._dots[n], RUST)

    def _placed(self, text: str, anchor: Array, colour: str) -> Label | None:
        """None if there is no room beside the anchor."""
        lines = wrapped(text, _LONGEST_NAME * LETTER * FONT)
        if not lines or len(lines) > 2 or max(map(len, text.split())) > _LONGEST_NAME:
            return None
        half = np.array([max(map(len, lines)) * LETTER * FONT, len(lines) * 1.1 * FONT]) / 2
        pointed_at, free = np.vstack([self._dots[self._flagged], self._marks]), []
        for side in _SIDES:
            centre = anchor + side * (half + _GAP / np.abs(side).sum())
            if not side[0]:
                centre[0] = np.clip(centre[0], half[0], self._size[0] - half[0])
            is_inside = (centre >= half).all() and (centre + half <= self._size).all()
            clashes = any((abs(centre - at) < half + reach).all() for at, reach in self._taken)
            if is_inside and not clashes and not _covered(pointed_at, centre, half):
                free.append((centre, side[0]))
        if not free:
            return None
        centre, across = min(free, key=lambda each: _covered(self._ink, each[0], half))
        self._taken.append((centre, half))
        align = ("center", "left", "right")[across]
        return Label(lines, centre - [across * half[0], 0], align, colour)


def _along(corners: Array) -> Array:
    steps = np.linspace(0, len(corners) - 1, 40)
    return np.column_stack([np.interp(steps, range(len(corners)), each) for each in corners.T])


def _covered(points: Array, centre: Array, half: Array) -> int:
    return int((abs(points - centre) < half + 3).all(axis=1).sum())
