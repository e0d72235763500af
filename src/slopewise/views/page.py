"""Text for a terminal: wrapped, made harmless, and coloured only when asked."""

import textwrap
from collections.abc import Iterable, Sequence

from slopewise.views.grid import Grid, width_of
from slopewise.words import visible

WIDTH = 80
_STYLES = {
    "bold": "1",
    "dim": "2",
    "warning": "1;31",
    "clear": "1;32",
    "unknown": "1;33",
    "command": "36",
}


class Page:
    def __init__(self, width: int = WIDTH, *, colour: bool = False, details: bool = False) -> None:
        self.width, self._colour, self.details = width, colour, details
        self.spaced = True
        """Whether a blank line sets the parts apart."""
        self._lines: list[str] = []

    def verbatim(self, lines: Iterable[str], style: str = "") -> None:
        start, end = (f"\x1b[{_STYLES[style]}m", "\x1b[0m") if style and self._colour else ("", "")
        self._lines += [start + visible(line) + end for line in lines]

    def say(self, text: str, style: str = "", *, lead: str = "", indent: int = 0) -> None:
        """`lead` starts the first line; the others line up after it."""
        wrapped = textwrap.wrap(
            visible(text),
            self.width,
            initial_indent=" " * indent + lead,
            subsequent_indent=" " * (indent + len(lead)),
            break_on_hyphens=False,
            break_long_words=False,
        )
        self.verbatim(wrapped, style)

    def gap(self) -> None:
        if self.spaced and self._lines and self._lines[-1]:
            self._lines.append("")

    def section(self, title: str, items: Iterable[str] = ()) -> None:
        self.gap()
        self.say(title, "bold")
        for item in items:
            self.say(item, lead="- ")

    def section_if_any(self, title: str, items: Sequence[str]) -> None:
        if items:
            self.section(title, items)

    def table(self, grid: Grid) -> None:
        self.gap()
        head, *rows = ["  " + line if line else "" for line in grid.lines(self.width - 2)]
        self.verbatim([head], "dim")
        self.verbatim(rows)

    @property
    def height(self) -> int:
        """On a screen, which folds any line that is too long."""
        return sum(max(1, -(-width_of(line) // self.width)) for line in self._lines)

    def __str__(self) -> str:
        return "\n".join(self._lines)
