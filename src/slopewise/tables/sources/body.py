"""Rows of text to columns: skipping what is not data, and refusing what is malformed."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import polars as pl

from slopewise.tables.cells import Cells
from slopewise.tables.execution.pieces import Fault, Piece, piece_of
from slopewise.tables.names import Headers
from slopewise.tables.sources.layout import (
    Row,
    filled,
    is_comment,
    is_unit,
    is_value,
    is_word,
    is_years,
    value_columns,
)
from slopewise.tables.sources.source import Selection
from slopewise.tables.sources.summary_rows import LABEL_COLUMNS, labels_in
from slopewise.tables.typing import numerals
from slopewise.tables.typing.dialect import Dialect
from slopewise.words import counted, quoted

_FOOTNOTE = re.compile(r"(?i)(?:notes?|sources?|data)\b|[*†‡©`]")
_TITLE_ROWS = 6


class _MalformedError(Exception):
    """Raised with the row's place and its problem."""


@dataclass(frozen=True)
class Body:
    """How to read the rows below one header."""

    headers: Headers
    dialect: Dialect
    selection: Selection
    spaced: bool = False
    """Whether spaces separate the cells, so that a remark after the last looks like more."""
    preamble: tuple[str, ...] = ()
    subheadings: tuple[Row, ...] = ()
    units_row: Row = ()

    def piece(self, rows: list[Row], *, closing: bool, lines: Sequence[int] | None = None) -> Piece:
        """`closing` says that these are the last rows, where footnotes stand."""
        skipped: Counter[str] = Counter()
        kept: list[Row] = []
        fault = None
        try:
            self._keep_data(rows, closing, kept, skipped)
        except _MalformedError as error:
            at, problem = error.args
            fault = Fault(len(kept) + 1, lines[at] if lines else at + 1, problem)
        places = {h: self.headers.place[h] for h in (*self.selection.headers, *self.label_columns)}
        columns = {
            h: pl.Series([row[p] for row in kept], dtype=pl.String) for h, p in places.items()
        }
        piece = self.settled(columns, len(kept))
        piece.receipt.skipped, piece.receipt.fault = skipped, fault
        piece.receipt.lines = lines[-1] if lines else len(rows)
        return piece

    def settled(self, columns: dict[str, pl.Series], rows: int) -> Piece:
        """Columns of plain numbers become floats now; the others wait for a survey."""
        missing: dict[str, dict[str, int]] = {}
        cells = {h: self._floats(h, columns[h], missing) for h in self.selection.headers}
        piece = piece_of(cells, rows)
        piece.receipt.missing = missing
        labelled = (cells.get(h, columns.get(h)) for h in self.label_columns)
        piece.receipt.labels = labels_in([texts for texts in labelled if texts is not None])
        return piece

    @property
    def label_columns(self) -> tuple[str, ...]:
        """Where a row may be labelled as a total."""
        leading = (*self.headers.names[:1], *self.headers.named[:LABEL_COLUMNS])
        return tuple(dict.fromkeys((*leading, *self.selection.needed)))

    def _floats(self, header: str, texts: pl.Series, missing: dict[str, dict[str, int]]) -> Cells:
        if texts.dtype != pl.String:
            return texts.to_numpy()
        if header in self.selection.verbatim:
            return texts
        plain = texts
        if not self.points_are_decimal:
            if texts.str.contains(".", literal=True).any():
                return texts
            if self.dialect.decimal == ",":
                plain = texts.str.replace(",", ".", literal=True)
        floats = plain.cast(pl.Float64, strict=False)
        if not self.dialect.decimal and numerals.may_group_thousands(texts):
            return texts
        if header not in self.selection.needed and numerals.may_be_codes(texts, floats):
            return texts
        if floats.null_count() > texts.null_count():
            if not floats.count():
                return texts
            odd = texts.filter(floats.is_null() & texts.is_not_null())
            if not all(map(self.dialect.options.is_missing_number, odd.unique().head(50))):
                return texts
            missing[header] = dict(odd.rename("").value_counts().rows())
        return floats.to_numpy()

    @property
    def heading_starts(self) -> list[str]:
        """The first cell of the header, and of each row that may be repeated with it."""
        return [row[0] for row in (self.headers.written, *self.subheadings)]

    @property
    def points_are_decimal(self) -> bool:
        return self.dialect.decimal == "." or not (self.dialect.decimal or self.dialect.semicolons)

    def _keep_data(
        self, rows: list[Row], closing: bool, kept: list[Row], skipped: Counter[str]
    ) -> None:
        end, width = len(rows), len(self.headers.names)
        gap, doubtful = self._second_table(rows, closing)
        end = gap or end
        if gap and not doubtful:
            title = quoted(" ".join(filled(next(row for row in rows[end:] if filled(row)))))
            skipped[f"a second table of {counted(len(rows) - end, 'line')}, from {title} on"] += 1
        if closing:
            end = self._end_of_data(rows, end, skipped)
        starts = self.heading_starts
        for place, row in enumerate(rows[:end]):
            if len(row) != width or not row[0][:1].isdigit() or row[0] in starts:
                if self.units_row:
                    self._refuse_other_units(rows, place)
                if reason := self._reason_to_skip(row):
                    skipped[reason] += 1
                    continue
                if len(row) != width:
                    row = self._resized(row, place, skipped)
            kept.append(row)
        if doubtful:
            raise _MalformedError(
                doubtful,
                "looks like the header of a second table. Save each table in a file of its own, "
                "or choose the later one with --header-line.",
            )

    def _refuse_other_units(self, rows: list[Row], place: int) -> None:
        row, options = rows[place], self.dialect.options
        if len(row) != len(self.units_row) or any(map(is_value, row)):
            return
        pairs = zip(self.units_row, map(str.strip, row), strict=True)
        changes = [(old, new) for old, new in pairs if old and new and old != new]
        is_like = is_word if place and self._is_heading(rows[place - 1] or [""]) else is_unit
        if changes and not self._is_heading(row) and all(is_like(n, options) for _, n in changes):
            old, new = map(quoted, changes[0])
            raise _MalformedError(
                place,
                f"changes the unit from {old} to {new}. Put the rows in one unit, or save each "
                "part in a file of its own.",
            )

    def _reason_to_skip(self, row: Row) -> str | None:
        width = len(self.headers.names)
        if not any(map(str.strip, row)):
            has_cells = len(row) == width or width == 1
            return None if has_cells and self.selection.every_row else "blank row"
        if self.subheadings and tuple(map(str.strip, row)) in self.subheadings:
            return "repeated header"
        if is_comment(row, width) and not self.dialect.options.is_missing_number(row[0]):
            return "comment line"
        is_title = self.preamble and " ".join(filled(row)) in self.preamble
        is_title = is_title and (len(row) != width or not any(map(is_value, row)))
        return "repeated header" if is_title or self._is_heading(row) else None

    def _is_heading(self, row: Row) -> bool:
        written = self.headers.written
        return row[0].strip() == written[0] and tuple(map(str.strip, row)) == written

    def _second_table(self, rows: list[Row], closing: bool) -> tuple[int, int]:
        """Where a gap starts that has another header below it; and that header, if in doubt."""
        gap, width = None, len(self.headers.names)
        for place, row in enumerate(rows[:-1] if width > 1 else ()):
            is_full = len(row) == width if self.spaced else len(row) > 1 and row[0] and row[1]
            if gap is None and is_full:
                continue
            cells = filled(row)
            is_title = len(cells) < 2 or (self.spaced and not is_value(cells[0]))
            if gap and len(cells) > 1 and self._heads(row, rows[place + 1], rows, gap):
                between = (r for r in rows[gap:place] if not self._reason_to_skip(r))
                titled, same = any(map(filled, between)), self._is_heading(row)
                related = len(row) != width or set(cells) & set(self.headers.written)
                if closing and (titled or (related and not same)):
                    return gap, 0
                if titled or not same:
                    return gap, place
            if not is_title or (cells and is_value(cells[0])) or self._is_heading(row or [""]):
                gap = None
            elif gap is None or place - gap > _TITLE_ROWS:
                gap = place if not cells or len(row) != width or gap else None
        return 0, 0

    def _heads(self, row: Row, following: Row, rows: list[Row], gap: int) -> bool:
        """Whether the row has different words wherever the next has values, as have those above."""
        over = [c for c, below in zip(row, following, strict=False) if is_value(below) and c]
        if len(row) != len(following) or not over or len(set(over)) < len(over):
            return False
        if self.spaced and 2 * len(over) < len(row):
            return False  # Two lines of prose.
        has_words = all(is_word(cell, self.dialect.options) for cell in over)
        has_words = has_words or is_years(row, following)
        return has_words and bool(value_columns(rows[max(0, gap - 5) : gap]))

    def _resized(self, row: Row, place: int, skipped: Counter[str]) -> Row:
        width, named = len(self.headers.names), self.headers.named
        lacks_named = named and len(row) <= self.headers.place[named[-1]]
        if self.spaced and len(row) > width:
            words = [is_word(cell, self.dialect.options) for cell in row[width - 1 :]]
            if all(words[1:]) and not words[0] and is_value(row[0]):
                skipped[f"the remark {quoted(' '.join(row[width:]))} after a row"] += 1
                return row[:width]
        if any(cell.strip() for cell in row[width:]):
            remedy = (
                "Put quotes around a cell that holds the separator, or name the separator with "
                "--separator."
            )
        # If it lacks a needed cell it is dropped and listed; if not, its cells may have shifted.
        elif lacks_named and all(self.headers.place[h] < len(row) for h in self.selection.needed):
            remedy = "Add the missing separators, so that it is clear which cell is empty."
        else:
            return [*row, *[""] * width][:width]
        problem = f"has {counted(len(row), 'cell')} but the header has {width}"
        raise _MalformedError(place, f"{problem}: {quoted(' | '.join(row))}. {remedy}")

    def _end_of_data(self, rows: list[Row], end: int, skipped: Counter[str]) -> int:
        """Where the closing run of blank rows and footnotes starts."""
        first_holds_values = 0 in value_columns(rows[: min(end, 20)])
        while end:
            row = rows[end - 1]
            reason = self._reason_to_skip(row)
            if not reason and not self._is_footnote(rows, end - 1, first_holds_values):
                break
            if filled(row) or skipped:
                skipped[reason or "footnote"] += 1
            end -= 1
        return end

    def _is_footnote(self, rows: list[Row], place: int, first_holds_values: bool) -> bool:
        row, width, cells = rows[place], len(self.headers.names), filled(rows[place])
        if width == 1 or not cells or not is_word(cells[0], self.dialect.options):
            return False
        worded = bool(_FOOTNOTE.match(cells[0]))
        above = reversed(rows[max(0, place - _TITLE_ROWS) : place])
        set_apart = not all(map(filled, takewhile(lambda r: not any(map(is_value, r)), above)))
        if values := sum(map(is_value, cells)):
            is_prose = self.spaced and 2 * values < len(cells) and first_holds_values
            return is_prose or (len(row) != width and worded and ":" in cells[0])
        if len(row) != width:
            return len(cells) == 1 or worded or set_apart or first_holds_values
        if len(cells) == 1 and row[0].strip() and (first_holds_values or set_apart):
            return True
        return worded and (set_apart or first_holds_values or ":" in cells[0] or len(cells) == 1)
