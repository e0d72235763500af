"""How a table is read, before any formula: its columns' types and units, and its first rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slopewise.errors import DataError, LimitError
from slopewise.tables.cells import as_text
from slopewise.tables.columns import Key
from slopewise.tables.execution.pieces import Piece
from slopewise.tables.loading import load, typed_cells
from slopewise.tables.names import Headers
from slopewise.tables.sources.source import HEAD_ROWS, Source
from slopewise.tables.typing.notation import Want
from slopewise.units.labels import split_header

_MOST_COLUMNS, _SHOWN_CELLS, _READ_WHOLE = 200, 4, 50_000


@dataclass(frozen=True)
class ColumnPreview:
    name: str
    """As a formula would have it."""
    kind: str
    unit: str | None
    cells: list[str]
    doubt: str = ""
    """Why it could not be used as it stands."""


@dataclass(frozen=True)
class Preview:
    headers: Headers
    columns: list[ColumnPreview]
    rows: int | None
    """None for a large table, of which only the start is read."""
    notes: Sequence[str]
    doubt: str
    """Why its rows could not be read as they stand."""

    @property
    def unshown(self) -> int:
        return max(0, len(self.headers.named) - _MOST_COLUMNS)


def preview_of(source: Source) -> Preview:
    headers = source.usable[:_MOST_COLUMNS]
    start, rows, notes, doubt = source.head(headers), None, source.notes, ""
    if headers and source.estimated_rows <= _READ_WHOLE:
        # The summary rows are proved by the columns of plain numbers.
        wants: dict[Key, Want] = {h: Want(h) for h in headers if h not in start.receipt.unsettled}
        try:
            table = load(source, wants, headers)
        except DataError as error:
            doubt = str(error)
        else:
            rows, notes = table.length, table.notes
            start = table.cells(headers, np.arange(min(HEAD_ROWS, rows)) + 1)
    columns = [_column(source, start, header) for header in headers if start.receipt.rows]
    return Preview(source.headers, columns, rows, notes, doubt)


def _column(source: Source, start: Piece, header: str) -> ColumnPreview:
    name, unit = source.headers.short(header), source.units.get(header) or split_header(header)[1]
    cells = as_text(start.cells[header][:_SHOWN_CELLS]).fill_null("").to_list()
    try:
        column = typed_cells(start, header, source.dialect)[0]
    except LimitError:
        return ColumnPreview(name, "category", unit, cells)
    except DataError as error:
        return ColumnPreview(name, "unclear", unit, cells, str(error))
    return ColumnPreview(name, column.kind, unit or column.unit, cells)
