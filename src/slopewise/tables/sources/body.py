"""Rows of text to columns: skipping what is not data, and refusing what is malformed."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from slopewise.tables.cells import Cells
from slopewise.tables.execution.pieces import Fault, Piece, piece_of
from slopewise.tables.names import Headers
from slopewise.tables.sources import summary_rows
from slopewise.tables.sources.layout import Row, is_value
from slopewise.tables.sources.source import Selection
from slopewise.tables.typing import numerals
from slopewise.tables.typing.dialect import Dialect
from slopewise.words import counted, quoted

_FOOTNOTE = re.compile(r"(?i)(?:notes?|sources?|data)\b|[*†‡#©`]|\S+ \S+ \S+ \S")
_COMPARED_ROWS = 20_000


class _MalformedError(Exception):
    """Raised with the row's place and its problem."""


@dataclass(frozen=True)
class Body:
    """How to read the rows below one header."""

    headers: Headers
    dialect: Dialect
    selection: Selection

    def piece(self, rows: list[Row], *, closing: bool, lines: Sequence[int] | None = None) -> Piece:
        """`closing` says that these are the last rows, where totals and footnotes stand."""
        skipped: Counter[str] = Counter()
        kept: list[Row] = []
        fault = None
        try:
            self._keep_data(rows, closing, kept, skipped)
        except _MalformedError as error:
            at, problem = error.args
            fault = Fault((len(kept) or at) + 1, lines[at] if lines else at + 1, problem)
        places = {header: self.headers.place[header] for header in self.selection.headers}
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
        cells = {header: self._floats(header, texts, missing) for header, texts in columns.items()}
        piece = piece_of(cells, rows)
        piece.receipt.missing = missing
        return piece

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
    def points_are_decimal(self) -> bool:
        return self.dialect.decimal == "." or not (self.dialect.decimal or self.dialect.semicolons)

    def _keep_data(
        self, rows: list[Row], closing: bool, kept: list[Row], skipped: Counter[str]
    ) -> None:
        end = self._end_of_data(rows, skipped) if closing else len(rows)
        width, since_total = len(self.headers.names), 0
        heading = list(self.headers.written)
        for place, row in enumerate(rows[:end]):
            label = row[0].strip() if row else ""
            if not label[:1].isdigit() or len(row) != width or not label[-1].isdigit():
                label = label or summary_rows.label_of(row)
                if reason := self._reason_to_skip(row, label, heading):
                    skipped[reason] += 1
                    continue
                if self._is_subtotal(row, label, kept, since_total, rows):
                    skipped[f"the totals row {quoted(label)}"] += 1
                    since_total = len(kept)
                    continue
                if len(row) != width:
                    row = self._resized(row, place)
            kept.append(row)

    def _reason_to_skip(self, row: Row, label: str, heading: list[str]) -> str | None:
        if not label:
            has_cells = len(row) == len(heading) or len(heading) == 1
            return None if has_cells and self.selection.every_row else "blank row"
        if label[0] == "#" and not self.dialect.options.is_missing_number(label):
            is_data = len(row) == len(heading) and any(map(is_value, row[1:]))
            return None if is_data else "comment line"
        return "repeated header" if label == heading[0] and list(row) == heading else None

    def _is_subtotal(
        self, row: Row, label: str, kept: list[Row], since: int, rows: list[Row]
    ) -> bool:
        totals = self.dialect.options.totals
        if totals == "keep" or not summary_rows.is_total(label):
            return False
        if totals == "skip" or re.search("(?i)sub-? ?total|grand total", label):
            return True
        # Above all the data, it can only be the total of what follows.
        others = kept[since:][-_COMPARED_ROWS:] if kept else [r for r in rows if r is not row]
        return any(map(is_value, row)) and summary_rows.sums(row, others, self._mark)

    @property
    def _mark(self) -> str:
        return self.dialect.decimal or "."

    def _resized(self, row: Row, place: int) -> Row:
        width, named = len(self.headers.names), self.headers.named
        lacks_named = named and len(row) <= self.headers.place[named[-1]]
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

    def _end_of_data(self, rows: list[Row], skipped: Counter[str]) -> int:
        """Where the closing run of blank rows, footnotes and totals starts."""
        end = len(rows)
        first_holds_values = any(row and is_value(row[0]) for row in rows[:20])
        while end:
            row = rows[end - 1]
            label = summary_rows.label_of(row)
            if label and self._is_closing_summary(rows, end - 1, label):
                skipped[f"the totals row {quoted(label)}"] += 1
            elif label and self._is_footnote(rows, end - 1, first_holds_values):
                skipped["footnote"] += 1
            elif label or (self.selection.every_row and len(row) == len(self.headers.names)):
                break
            end -= 1
        return end

    def _is_footnote(self, rows: list[Row], place: int, first_holds_values: bool) -> bool:
        row, width = rows[place], len(self.headers.names)
        label = summary_rows.label_of(row)
        is_cell = is_value(label.lstrip("<>")) or self.dialect.options.is_missing_number(label)
        if width == 1 or is_cell:
            return False
        worded = bool(_FOOTNOTE.match(label))
        if any(map(is_value, row)):
            return len(row) != width and worded and ":" in label
        alone = sum(bool(cell.strip()) for cell in row) == 1 and bool(row[0].strip())
        set_apart = any(not summary_rows.label_of(r) for r in rows[max(0, place - 3) : place])
        if alone:
            return len(row) < width or first_holds_values or set_apart or worded
        return worded and (set_apart or first_holds_values or ":" in label)

    def _is_closing_summary(self, rows: list[Row], place: int, label: str) -> bool:
        totals = self.dialect.options.totals
        if totals == "keep" or not summary_rows.is_summary(label):
            return False
        if totals == "skip":
            return True
        above = rows[max(0, place - _COMPARED_ROWS) : place]
        if (found := summary_rows.summarises(rows[place], above, self._mark)) is not None:
            return found
        raise _MalformedError(
            place,
            f"is labelled {quoted(label)}, but is not the sum of the rows above it. "
            "Say what it is: --totals skip leaves it out, and --totals keep fits it.",
        )
