"""Rows of text to columns: skipping what is not data, and refusing what is malformed."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

import polars as pl

from slopewise.tables.cells import Cells
from slopewise.tables.execution.pieces import Fault, Piece, piece_of
from slopewise.tables.names import Headers
from slopewise.tables.sources.grid import Grid, Kind, Row, filled, is_value, names_years
from slopewise.tables.sources.layout import Layout
from slopewise.tables.sources.source import Selection
from slopewise.tables.sources.summary_rows import LABEL_COLUMNS, labels_in
from slopewise.tables.typing import numerals
from slopewise.tables.typing.dialect import Dialect
from slopewise.words import counted, quoted

_FOOTNOTE = re.compile(r"(?i)(?:notes?|sources?|data)\b|[*†‡©`]")
_CAPTION = re.compile(r"(?i)tab(?:le|elle|leau|la|\.) ?[A-Z]?\d")
_TITLE_ROWS = 6


class _MalformedError(Exception):
    """Raised with the row's place and its problem."""


@dataclass(frozen=True)
class Body:
    """How to read the rows below one header."""

    layout: Layout
    dialect: Dialect
    selection: Selection

    @property
    def headers(self) -> Headers:
        return self.layout.headers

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

    def settled(self, columns: Mapping[str, Cells], rows: int) -> Piece:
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

    def _floats(self, header: str, texts: Cells, missing: dict[str, dict[str, int]]) -> Cells:
        if not isinstance(texts, pl.Series) or header in self.selection.verbatim:
            return texts
        plain = texts
        if not self.points_are_decimal:
            if texts.str.contains(".", literal=True).any():
                return texts
            if self.dialect.decimal == ",":
                plain = texts.str.replace(",", ".", literal=True)
        floats = plain.cast(pl.Float64, strict=False)
        if self.dialect.decimal != "," and numerals.may_group_thousands(texts):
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
        return [row[0] for row in (self.headers.written, *self.layout.subheadings)]

    @property
    def points_are_decimal(self) -> bool:
        return self.dialect.decimal == "." or not (self.dialect.decimal or self.dialect.semicolons)

    def _keep_data(
        self, rows: list[Row], closing: bool, kept: list[Row], skipped: Counter[str]
    ) -> None:
        odd, width = self._odd_rows(rows), len(self.headers.names)
        end, doubtful = self._first_table(rows, odd, closing)
        if end < len(rows) and not doubtful:
            title = quoted(" ".join(next(filter(None, map(filled, rows[end:])))))
            skipped[f"a second table of {counted(len(rows) - end, 'line')}, from {title} on"] += 1
        if closing:
            end = self._end_of_data(rows, end, skipped)
        for place, row in enumerate(rows[:end]):
            if place in odd:
                self._refuse_other_units(row, place)
                if reason := self._reason_to_skip(row):
                    skipped[reason] += 1
                    continue
            kept.append(row if len(row) == width else self._resized(row, place, skipped))
        if doubtful:
            raise _MalformedError(
                doubtful,
                "looks like the header of a second table. Save each table in a file of its own, "
                "or choose the later one with --header-line.",
            )

    def _odd_rows(self, rows: list[Row]) -> set[int]:
        """Most rows show at a glance that they are data; only the others are looked into."""
        width, starts = len(self.headers.names), self.heading_starts
        return {
            place
            for place, row in enumerate(rows)
            if len(row) != width
            or row[0] in starts
            or not (row[0][:1].isdigit() or any(map(is_value, row)))
        }

    def _reason_to_skip(self, row: Row) -> str | None:
        kind, fits = self.layout.grid.kind(row), len(row) == len(self.headers.names)
        if kind is Kind.BLANK:
            has_cells = fits or len(self.headers.names) == 1
            return None if has_cells and self.selection.every_row else "blank row"
        if tuple(map(str.strip, row)) in (self.headers.written, *self.layout.subheadings):
            return "repeated header"
        if kind is Kind.COMMENT:
            return "comment line"
        is_title = " ".join(filled(row)) in self.layout.preamble
        return "repeated header" if is_title and not (fits and any(map(is_value, row))) else None

    def _refuse_other_units(self, row: Row, place: int) -> None:
        stated = self.layout.units_row
        cells = " ".join(row).lstrip("# ").split() if self.layout.grid.spaced else row
        if len(cells) != len(stated) or not self.layout.grid.are_units(cells):
            return
        pairs = zip(map(str.strip, stated), (cell.strip("# ") for cell in cells), strict=True)
        changes = [(old, new) for old, new in pairs if old and new and old != new]
        if changes and self._reason_to_skip(row) != "repeated header":
            old, new = map(quoted, changes[0])
            raise _MalformedError(
                place,
                f"changes the unit from {old} to {new}. Put the rows in one unit, or save each "
                "part in a file of its own.",
            )

    def _first_table(self, rows: list[Row], odd: set[int], closing: bool) -> tuple[int, int]:
        """Where it ends, at a gap with another header below it; and that header, if in doubt."""
        width, names = len(self.headers.names), self.headers.written
        for place in sorted(odd | {p + 1 for p in odd}):
            if not (self.layout.grid.values and 0 < place < len(rows) - 1):
                continue
            header = rows[place]
            if not filled(rows[place - 1]) and _CAPTION.match(" ".join(filled(header))):
                is_followed = len(rows[place + 1]) == width and len(filled(header)) < width
                if is_followed and not self._reason_to_skip(header):
                    return place - 1, 0 if closing else place
            above = takewhile(self._may_be_title, rows[max(1, place - _TITLE_ROWS) : place][::-1])
            breaks = [n for n, row in enumerate(above, 1) if len(row) != width or not filled(row)]
            related = set(filled(header)) & set(names)
            if not (breaks or related) or not self._heads(header, rows[place + 1]):
                continue
            gap, same = place - max(breaks, default=0), self._reason_to_skip(header)
            titled = any(filled(row) and not self._reason_to_skip(row) for row in rows[gap:place])
            if titled or not same:
                is_sure = breaks and closing and (titled or related or len(header) != width)
                return gap, 0 if is_sure else place
        return len(rows), 0

    def _may_be_title(self, row: Row) -> bool:
        grid, cells = self.layout.grid, filled(row)
        if len(cells) < 2:
            return not any(map(is_value, cells))
        is_one_text = grid.spaced or len(row) != len(self.headers.names)
        return (
            is_one_text and grid.kind(row) is not Kind.DATA and tuple(row) != self.headers.written
        )

    def _heads(self, row: Row, following: Row) -> bool:
        """Whether the row has different words wherever the next has values."""
        if len(row) != len(following) or len(filled(row)) < 2:
            return False
        grid = Grid.of([following], self.layout.grid.spaced, self.dialect.options)
        if grid.spaced and 2 * len(grid.values) < len(row):
            return False  # Two lines of prose.
        over = filled(grid.over_values(row))
        has_words = all(map(grid.is_word, over)) or names_years(row, following)
        return has_words and len(set(over)) == len(over) > 0

    def _resized(self, row: Row, place: int, skipped: Counter[str]) -> Row:
        width, named = len(self.headers.names), self.headers.named
        lacks_named = named and len(row) <= self.headers.place[named[-1]]
        if self.layout.grid.spaced and len(row) > width:
            words = [self.layout.grid.is_word(cell) for cell in row[width - 1 :]]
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
        while end:
            row = rows[end - 1]
            reason = self._reason_to_skip(row)
            if not reason and not self._is_footnote(row, rows[max(0, end - _TITLE_ROWS) : end - 1]):
                break
            if filled(row) or skipped:
                skipped[reason or "footnote"] += 1
            end -= 1
        return end

    def _is_footnote(self, row: Row, above: list[Row]) -> bool:
        grid, width, cells = self.layout.grid, len(self.headers.names), filled(row)
        if width == 1 or not cells or not grid.is_word(cells[0]):
            return False
        is_worded = bool(_FOOTNOTE.match(cells[0]))
        is_captioned = is_worded and ":" in cells[0]
        if grid.kind(row) is Kind.DATA and any(map(is_value, cells)):
            return is_captioned and len(row) != width
        set_apart = not all(map(filled, takewhile(self._may_be_title, reversed(above))))
        # A row of data that lacks its readings may show one of these signs, but not two.
        among_values = 0 in grid.values and bool(row[0].strip())
        signs = len(row) != width, len(cells) == 1, set_apart, among_values, is_worded, is_captioned
        return sum(signs) > 1
