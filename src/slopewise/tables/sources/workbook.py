"""One sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import python_calamine

from slopewise import limits
from slopewise.errors import DataError, LimitError
from slopewise.tables.execution.pieces import Piece
from slopewise.tables.names import Headers, loosely
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.body import Body
from slopewise.tables.sources.inputs import COPY_BYTES, File
from slopewise.tables.sources.layout import SEARCHED_ROWS, Row, find_layout
from slopewise.tables.sources.source import HEAD_ROWS, Part, Selection, Source
from slopewise.tables.typing.dialect import in_one_notation
from slopewise.words import listed, quoted

_PART_ROWS = 50_000
_XLSX_SHEET = re.compile(r"worksheets/[^/]+\.xml$")
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})[0-9]')
_ROW_NUMBER = re.compile(rb'row r="([0-9]{1,18})"')
_ROWS_REPEATED = re.compile(rb'rows-repeated="([0-9]{1,18})"')
_COLUMNS_REPEATED = re.compile(rb'columns-repeated="([0-9]{1,18})"')


class WorkbookSource(Source):
    def __init__(self, file: File, names: Sequence[str], options: ReadOptions) -> None:
        self._name = file.name
        try:
            _refuse_oversized(file)
            with open(file.path, "rb") as stream:
                book = python_calamine.CalamineWorkbook.from_filelike(stream)
            title, self._rows = _chosen_sheet(book, names, options, file.name)
        except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, OSError) as error:
            raise DataError(
                f"Cannot read {file.name} as a workbook ({error}). "
                "Save it again, without a password, as .xlsx, .ods or .csv."
            ) from error
        layout = find_layout(_texts(self._rows[: 2 * SEARCHED_ROWS]), names, options, file.name)
        self.headers, self.units, self._start = layout.headers, layout.units, layout.body
        self.preamble = layout.preamble
        self._rows, self.dialect = in_one_notation(self._rows, options)
        self.estimated_rows = len(self._rows) - layout.body
        several = len(book.sheet_names) > 1 and options.sheet is None
        chosen = [f"Read the sheet {quoted(title)}; --sheet chooses another."] if several else []
        self.notes = [*chosen, *layout.notes]

    def _piece(self, selection: Selection, start: int, size: int) -> Piece:
        end = start + size
        if len(self._rows) - end < SEARCHED_ROWS:
            end = len(self._rows)  # Totals and footnotes belong with the rows above them.
        body = Body(self.headers, self.dialect, selection)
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
    book: Any, names: Sequence[str], options: ReadOptions, file: str
) -> tuple[str, list[list[Any]]]:
    titles: list[str] = book.sheet_names
    if options.sheet is not None:
        wanted = str(options.sheet)
        numbered = {str(place + 1): title for place, title in enumerate(titles)}
        title = (numbered | {loosely(title): title for title in titles}).get(loosely(wanted))
        if title is None:
            raise DataError(
                f"{file} has no sheet {quoted(wanted)}. Its sheets are "
                f"{listed(map(quoted, titles), most=20)}."
            )
        titles = [title]
    fallback = None
    for title in titles:
        rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        top = _texts(rows[:SEARCHED_ROWS])
        if any(cell for row in top for cell in row):
            if any(all(name in Headers(row) for name in names) for row in top):
                return title, rows
            fallback = fallback or (title, rows)
    return fallback or (titles[0], [])


def _refuse_oversized(file: File) -> None:
    """A small workbook can unpack to gigabytes, or name one cell a million rows away."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > limits.WORKBOOK_BYTES:
            raise LimitError(
                f"{file.name} unpacks to {unpacked // 2**20:,} MB; the limit is "
                f"{limits.WORKBOOK_BYTES // 2**20} MB. Save the sheet as CSV, which has no limit."
            )
        spans = [
            _xlsx_span(archive, name) for name in archive.namelist() if _XLSX_SHEET.search(name)
        ]
        if "content.xml" in archive.namelist():
            spans += map(_ods_span, archive.read("content.xml").split(b"<table:table ")[1:])
    for rows, columns in spans:
        if rows * columns > limits.WORKBOOK_CELLS:
            raise LimitError(
                f"A sheet of {file.name} spans {rows:,} rows and {columns:,} columns; the limit is "
                f"{limits.WORKBOOK_CELLS:,} cells. Delete stray cells far from the data, or save "
                "the sheet as CSV."
            )


def _xlsx_span(archive: zipfile.ZipFile, name: str) -> tuple[int, int]:
    rows, columns = 0, 1
    with archive.open(name) as stream:
        for block in iter(partial(stream.read, COPY_BYTES), b""):
            rows = max([rows, *map(int, _ROW_NUMBER.findall(block))])
            columns = max([columns, *map(_column_number, set(_FAR_COLUMN.findall(block)))])
    return rows, columns


def _ods_span(sheet: bytes) -> tuple[int, int]:
    """Rows and cells can be marked as repeated; empty ones after the last value cost nothing."""
    passed = rows = columns = 0
    for row in sheet.split(b"<table:table-row")[1:]:
        passed += max([1, *map(int, _ROWS_REPEATED.findall(row))])
        if (last := row.rfind(b"value-type")) >= 0:
            used = row[: row.find(b">", last)]
            repeats = sum(int(count) - 1 for count in _COLUMNS_REPEATED.findall(used))
            rows, columns = passed, max(columns, used.count(b"<table:table-cell") + repeats)
    return rows, columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
