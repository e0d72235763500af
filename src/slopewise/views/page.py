"""Text for a terminal: wrapped, made harmless, and coloured only when asked."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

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


@cache
def _line_of(room: int) -> re.Pattern[str]:
    """As many whole words as fit, or one that does not. `textwrap` takes ten times as long."""
    return re.compile(rf"(?:^|(?! )).{{0,{max(room - 1, 0)}}}[^ ](?![^ ])|[^ ]+")


class Page:
    def __init__(self, width: int = WIDTH, *, colour: bool = False, details: bool = False) -> None:
        self.width, self._colour, self.details = width, colour, details
        self.spaced = True
        """Whether a blank line sets the parts apart."""
        self.gaps = 0
        """How many such lines there are."""
        self._lines: list[str] = []

    def verbatim(self, lines: Iterable[str], style: str = "") -> None:
        start, end = (f"\x1b[{_STYLES[style]}m", "\x1b[0m") if style and self._colour else ("", "")
        self._lines += [start + visible(line) + end for line in lines]

    def say(self, text: str, style: str = "", *, lead: str = "", indent: int = 0) -> None:
        """`lead` starts the first line; the others line up after it."""
        first, later = " " * indent + lead, " " * (indent + len(lead))
        lines = _line_of(self.width - len(first)).findall(visible(text))
        self.verbatim([(later if n else first) + line for n, line in enumerate(lines)], style)

    def gap(self) -> None:
        if self.spaced and self._lines and self._lines[-1]:
            self._lines.append("")
            self.gaps += 1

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
        return sum(-(-width_of(line) // self.width) or 1 for line in self._lines)

    def __str__(self) -> str:
        return "\n".join(self._lines)
