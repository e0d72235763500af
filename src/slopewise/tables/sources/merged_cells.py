"""A sheet's merged cells, whose value is stored only in the first cell that each covers."""

import zipfile
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree import ElementTree

import python_calamine

from slopewise import limits
from slopewise.errors import LimitError
from slopewise.tables.sources.inputs import File

Range = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of the first cell and of the last, from 0."""
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def sheet_rows(book: Any, title: str, file: File) -> tuple[list[list[Any]], bool]:
    """A sheet's rows, and whether any cell of them was filled from a merged one."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        ranges = sheet.merged_cell_ranges
    except python_calamine.MergedCellsNotSupported:
        sheet, ranges = book.get_sheet_by_name(title, load_merged_cells=False), _in_ods(file, title)
    rows = sheet.to_python(skip_empty_area=False)
    return rows, _fill(rows, ranges)


def _fill(rows: list[list[Any]], ranges: Iterable[Range]) -> bool:
    """Whether any cell was filled. Titles, headings and footnotes are not spread out."""
    filled, budget = False, limits.WORKBOOK_CELLS
    for (top, left), (bottom, right) in ranges:
        if top >= len(rows) or left >= len(rows[top]) or (value := rows[top][left]) == "":
            continue
        for place, row in enumerate(rows[top : bottom + 1]):
            # Some writers overstate a range, so it ends at the next value.
            if place and row[left] != "":
                break
            has_values = any(not isinstance(cell, str) for cell in row)
            width = len(row[left : right + 1]) if has_values else 1
            if any(cell != "" for cell in row[left + 1 : left + width]):
                width = 1
            if (budget := budget - width) < 0:
                raise LimitError("The sheet's merged cells overlap. Save it as CSV.")
            if (place or width > 1) and any(cell != "" for cell in row):
                row[left : left + width], filled = [value] * width, True
    return filled


def _in_ods(file: File, title: str) -> Iterator[Range]:
    with zipfile.ZipFile(file.path) as archive:
        if b"-spanned" not in archive.read("content.xml"):
            return
        with archive.open("content.xml") as stream:
            sheet, row, column = None, 0, 0
            for event, node in ElementTree.iterparse(stream, ("start", "end")):
                tag = node.tag.removeprefix(_TABLE)
                if event == "start":
                    if tag == "table":
                        sheet, row = node.get(f"{_TABLE}name"), 0
                elif tag == "table-row":
                    row, column = row + _count(node, "rows-repeated"), 0
                    node.clear()
                elif tag in ("table-cell", "covered-table-cell"):
                    down, across = _count(node, "rows-spanned"), _count(node, "columns-spanned")
                    if sheet == title and down * across > 1:
                        yield (row, column), (row + down - 1, column + across - 1)
                    column += _count(node, "columns-repeated")


def _count(node: ElementTree.Element, what: str) -> int:
    text = node.get(f"{_TABLE}number-{what}", "")
    # pandas writes a span of 0 for a single column.
    return max(1, int(text[:18])) if text.isdecimal() else 1
