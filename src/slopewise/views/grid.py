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
# Latin letters, common signs and those that a sketch is drawn with each take one column.
_UNUSUAL = re.compile("[^\x00-\u02ff•●─│┤]")
SPREADSHEET_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NAME_LENGTH = 34
# In characters: what a sheet of paper and a phone hold, and the column in which long words wrap.
_PAPER_WIDTH, _PHONE_WIDTH, _WRAPPED = 100, 42, 16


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
    return len(text) + sum(map(_extra_width, _UNUSUAL.findall(text)))


def _extra_width(character: str) -> int:
    return (unicodedata.east_asian_width(character) in "WF") - bool(
        unicodedata.combining(character)
    )


def _cut(name: str, length: int) -> str:
    """In the middle, since levels, samples and interactions differ at the end."""
    end = length // 2
    return name if len(name) <= length else f"{name[: length - end - 1]}…{name[-end:]}"


def _runs(sizes: Sequence[int], width: int) -> list[list[int]]:
    """Columns that do not fit in `width` start a new run, beside the first column again."""
    runs: list[list[int]] = [[0]]
    for column in range(1, len(sizes)):
        if len(runs[-1]) > 1 and sum(sizes[n] + 2 for n in runs[-1]) + sizes[column] > width:
            runs.append([0])
        runs[-1].append(column)
    return runs


def _sizes(table: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(width_of, column)) for column in zip(*table, strict=True)]


@dataclass(frozen=True)
class Grid:
    """It holds whole text. Only `lines`, for a terminal, cuts any."""

    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    """The columns that hold words, and so are set to the left."""
    least_name: int = _NAME_LENGTH
    """How short a terminal may cut the first column, to keep the others beside it."""

    def lines(self, width: int) -> list[str]:
        head = [_cut(visible(cell), _NAME_LENGTH) for cell in self.head]
        table = [head, *(list(map(visible, row)) for row in self.rows)]
        sizes, lines = _sizes(table), []
        room = max(self.least_name, width - sum(size + 2 for size in sizes[1:]))
        if max(map(len, names := {row[0] for row in table})) > room:
            while len({_cut(name, room) for name in names}) < len(names):
                room += 4
            table = [[_cut(name, room), *cells] for name, *cells in table]
            sizes = _sizes(table)
        columns = [self._padded(c, n, sizes[n]) for n, c in enumerate(zip(*table, strict=True))]
        for run in _runs(sizes, width):
            rows = zip(*(columns[n] for n in run), strict=True)
            lines += ["  ".join(row).rstrip() for row in rows]
            lines.append("")
        return lines[:-1]

    def _padded(self, cells: Sequence[str], column: int, size: int) -> list[str]:
        pad = str.ljust if column in self.words else str.rjust
        return [pad(cell, size + len(cell) - width_of(cell)) for cell in cells]

    @property
    def _wrapped_sizes(self) -> list[int]:
        """In a page, where headings and words wrap and numbers do not."""
        heads = [max(cell.split(), key=len, default="")[:_WRAPPED] for cell in self.head]
        sizes = enumerate(_sizes([heads, *self.rows]))
        return [min(size, _WRAPPED) if n in self.words else size for n, size in sizes]

    @staticmethod
    def must_break(text: str) -> bool:
        """Whether it has a word too long for a page to keep on one line."""
        return any(width_of(word) > _WRAPPED for word in text.split())

    @property
    def fits_a_phone(self) -> bool:
        return len(_runs(self._wrapped_sizes, _PHONE_WIDTH - len(self.head))) == 1

    @property
    def printable_runs(self) -> list[list[int]]:
        """The columns that hold anything, in runs that each fit across a sheet of paper."""
        sizes = self._wrapped_sizes
        filled = [n for n in range(len(sizes)) if not n or any(row[n] for row in self.rows)]
        runs = _runs([sizes[n] + 1 for n in filled], _PAPER_WIDTH)
        return [[filled[n] for n in run] for run in runs]

    def to_markdown(self) -> str:
        head, *rows = ([markdown(cell) for cell in row] for row in (self.head, *self.rows))
        rule = [":--" if n in self.words else "--:" for n in range(len(head))]
        return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows)) + "\n"

    def to_latex(self) -> str:
        head, *rows = (" & ".join(map(latex, row)) + r" \\" for row in (self.head, *self.rows))
        columns = "".join("l" if n in self.words else "r" for n in range(len(self.head)))
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *rows, r"\hline"]
        return "\n".join([*lines, r"\end{tabular}"]) + "\n"
