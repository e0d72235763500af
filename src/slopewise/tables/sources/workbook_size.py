"""Measuring a workbook before it is read."""

import re
import zipfile
from collections.abc import Iterable
from functools import partial

from slopewise import limits
from slopewise.errors import LimitError
from slopewise.tables.sources.inputs import COPY_BYTES, File

_XLSX_SHEET = re.compile(r"worksheets/[^/]+\.xml$")
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})[0-9]')
_ROW_NUMBER = re.compile(rb'row r="([0-9]{1,18})"')
_ROWS_REPEATED = re.compile(rb'rows-repeated="([0-9]{1,18})"')
_COLUMNS_REPEATED = re.compile(rb'columns-repeated="([0-9]{1,18})"')
_EMPTY_CELL = re.compile(rb"<((?:\w+:)?c) [^<>]*(?:/>|>\s*</\1>)")
_EMPTY_ROW = re.compile(rb"<((?:\w+:)?row) [^<>]*(?:/>|>\s*</\1>)")


def refuse_oversized(file: File) -> None:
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
    with archive.open(name) as stream:
        rows, columns = _span(iter(partial(stream.read, COPY_BYTES), b""))
    if rows * columns <= limits.WORKBOOK_CELLS:
        return rows, columns
    # Cells that have only a format cost nothing to read, though they are slow to tell apart.
    return _span([_EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", archive.read(name)))])


def _span(blocks: Iterable[bytes]) -> tuple[int, int]:
    rows, columns = 0, 1
    for block in blocks:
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
