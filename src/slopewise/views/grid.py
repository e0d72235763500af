"""A small table as aligned text, Markdown, LaTeX or CSV, with users' text kept as text."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from slopewise.words import visible

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "²": "$^2$",
    "³": "$^3$",
    "×": r"$\times$",
    "−": "$-$",
    "≈": r"$\approx$",
    "√": r"$\surd$",
    "Σ": r"$\Sigma$",
    "μ": r"$\mu$",
    "…": r"\dots{}",
}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~#]")
SPREADSHEET_FORMULA = r"^\s*[=+\-@]|^[\t\r]"


def latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in visible(text))


def markdown(text: str) -> str:
    return _MARKDOWN.sub(lambda found: "\\" + found.group(), visible(text))


def spreadsheet_text(text: str) -> str:
    """An apostrophe stops a spreadsheet from running the cell as a formula."""
    return "'" + text if re.match(SPREADSHEET_FORMULA, text) else text


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


@dataclass(frozen=True)
class Grid:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    """The columns that hold words, and so are set to the left."""

    def lines(self, width: int) -> list[str]:
        """Columns that do not fit in `width` follow below, beside the first column again."""
        table = [[visible(cell) for cell in row] for row in (self.head, *self.rows)]
        sizes = [max(map(width_of, column)) for column in zip(*table, strict=True)]
        runs: list[list[int]] = [[0]]
        for column in range(1, len(sizes)):
            if len(runs[-1]) > 1 and sum(sizes[n] + 2 for n in runs[-1]) + sizes[column] > width:
                runs.append([0])
            runs[-1].append(column)
        lines = []
        for run in runs:
            lines += [
                "  ".join(self._padded(row[n], n, sizes[n]) for n in run).rstrip() for row in table
            ]
            lines.append("")
        return lines[:-1]

    def _padded(self, cell: str, column: int, size: int) -> str:
        padding = " " * (size - width_of(cell))
        return cell + padding if column in self.words else padding + cell

    def to_markdown(self) -> str:
        head, *rows = ([markdown(cell) for cell in row] for row in (self.head, *self.rows))
        rule = [":--" if n in self.words else "--:" for n in range(len(head))]
        return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows)) + "\n"

    def to_latex(self) -> str:
        head, *rows = (" & ".join(map(latex, row)) + r" \\" for row in (self.head, *self.rows))
        columns = "".join("l" if n in self.words else "r" for n in range(len(self.head)))
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *rows, r"\hline"]
        return "\n".join([*lines, r"\end{tabular}"]) + "\n"
