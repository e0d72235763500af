"""What a source as a whole says about how to read its cells."""

from dataclasses import dataclass
from typing import Any

from slopewise.tables.options import ReadOptions
from slopewise.tables.typing import numerals

_CLUE_ROWS = 1000


@dataclass(frozen=True)
class Dialect:
    options: ReadOptions
    typed: bool = True
    """It has real types and nulls, so text in it was meant as text."""
    decimal: str | None = None
    """The decimal mark that its first rows show."""
    semicolons: bool = False
    sheet: bool = False
    """Its real numbers are spelt with a point, which says nothing of the text beside them."""
    commas: bool = False

    @property
    def usual_decimal(self) -> str | None:
        """The mark that its separator speaks for, short of proof."""
        return "," if self.semicolons else "." if self.commas else None


def in_one_notation(rows: list[list[Any]], options: ReadOptions) -> tuple[list[list[Any]], Dialect]:
    """A sheet's rows, with its real numbers spelt as the numbers that were typed as text are."""
    texts = (cell for row in rows[:_CLUE_ROWS] for cell in row if isinstance(cell, str))
    mark = options.decimal or numerals.decimal_mark_of(texts)
    if mark == ",":
        rows = [[_with_comma(c) if isinstance(c, float) else c for c in row] for row in rows]
    return rows, Dialect(options, typed=False, decimal=mark, sheet=True)


def _with_comma(number: float) -> str:
    return str(number).removesuffix(".0").replace(".", ",")
