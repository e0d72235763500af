"""One sheet of an Excel or OpenDocument workbook."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from xml.etree.ElementTree import ParseError

import python_calamine

from slopewise.errors import DataError
from slopewise.tables.execution.pieces import Piece
from slopewise.tables.names import Headers, loosely
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.body import Body
from slopewise.tables.sources.grid import Row
from slopewise.tables.sources.inputs import File
from slopewise.tables.sources.layout import SEARCHED_ROWS, find_layout
from slopewise.tables.sources.merged_cells import sheet_rows
from slopewise.tables.sources.source import HEAD_ROWS, Part, Selection, Source
from slopewise.tables.sources.workbook_size import refuse_oversized
from slopewise.tables.typing.dialect import in_one_notation
from slopewise.words import listed, quoted

_PART_ROWS = 50_000
_UNREADABLE = python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, ParseError, OSError


class WorkbookSource(Source):
    def __init__(self, file: File, names: Sequence[str], options: ReadOptions) -> None:
        self._name = file.name
        try:
            refuse_oversized(file)
            with open(file.path, "rb") as stream:
                book = python_calamine.CalamineWorkbook.from_filelike(stream)
            title, self._rows, merged = _chosen_sheet(book, names, options, file)
        except _UNREADABLE as error:
            raise DataError(
                f"Cannot read {file.name} as a workbook ({error}). "
                "Save it again, without a password, as .xlsx, .ods or .csv."
            ) from error
        layout = find_layout(_texts(self._rows[: 2 * SEARCHED_ROWS]), names, options, file.name)
        self.headers, self.units, self._start = layout.headers, layout.units, layout.body
        self.preamble, self._layout = layout.preamble, layout
        self._rows, self.dialect = in_one_notation(self._rows, options)
        self.estimated_rows = len(self._rows) - layout.body
        self.sheets = [other for other in book.sheet_names if other != title]
        several = self.sheets and options.sheet is None
        chosen = [f"Read the sheet {quoted(title)}; --sheet chooses another."] if several else []
        self.notes = [*chosen, *layout.notes]
        if merged:
            self.notes.append("A merged cell's value is read in each cell that it covers.")
            # A header that is merged with the row of units is not its own unit.
            self.units = {header: unit for header, unit in self.units.items() if unit != header}

    def _piece(self, selection: Selection, start: int, size: int) -> Piece:
        end = start + size
        if len(self._rows) - end < SEARCHED_ROWS:
            end = len(self._rows)  # Totals and footnotes belong with the rows above them.
        body = Body(self._layout, self.dialect, selection)
        piece = body.piece(_texts(self._rows[start:end]), closing=end == len(self._rows))
        piece.receipt.starts = (self._name, start)
        return piece

    def head(self, headers: Sequence[str]) -> Piece:
        return self._piece(Selection((), tuple(headers)), self._start, HEAD_ROWS)

    def parts(self, selection: Selection) -> Iterator[Part]:
        last = max(self._start, len(self._rows) - SEARCHED_ROWS)
        for start in range(self._start, last + 1, _PART_ROWS):
            yield partial(self._piece, selection, start, _PART_ROWS)


def _texts(rows: Sequence[Sequence[Any]]) -> list[Row]:
    return [
        [cell if cell.__class__ is str else str(cell).removesuffix(".0") for cell in row]
        for row in rows
    ]


def _chosen_sheet(
    book: Any, names: Sequence[str], options: ReadOptions, file: File
) -> tuple[str, list[list[Any]], bool]:
    """Its title, its rows, and whether merged cells were filled."""
    titles: list[str] = book.sheet_names
    visible = python_calamine.SheetVisibleEnum.Visible
    hidden = [sheet.name for sheet in book.sheets_metadata if sheet.visible != visible]
    if options.sheet is not None:
        wanted = str(options.sheet)
        numbered = {str(place + 1): title for place, title in enumerate(titles)}
        title = (numbered | {loosely(title): title for title in titles}).get(loosely(wanted))
        if title is None:
            raise DataError(
                f"{file.name} has no sheet {quoted(wanted)}. Its sheets are "
                f"{listed(map(quoted, titles), most=20)}."
            )
        titles, hidden = [title], []
    fallback = None
    for title in sorted(titles, key=hidden.__contains__):
        rows, merged = sheet_rows(book, title, file)
        top = _texts(rows[:SEARCHED_ROWS])
        if not any(cell for row in top for cell in row):
            continue
        if any(all(name in Headers(row) for name in names) for row in top):
            if title in hidden:
                raise DataError(
                    f"In {file.name}, only the hidden sheet {quoted(title)} has these columns. "
                    f"To read it, add --sheet {quoted(title)}."
                )
            return title, rows, merged
        if title not in hidden:
            fallback = fallback or (title, rows, merged)
    return fallback or (titles[0], [], False)
