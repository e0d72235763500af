"""Reading a source into a typed table, with a note for everything assumed or skipped."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import add

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import DataError
from slopewise.files import located
from slopewise.tables.columns import AsGroups, Column, Key
from slopewise.tables.execution.pieces import LocalPieces, Piece
from slopewise.tables.sources.source import Selection, Source
from slopewise.tables.table import TypedTable
from slopewise.tables.typing.dialect import Dialect
from slopewise.tables.typing.notation import Want
from slopewise.units.labels import split_header
from slopewise.words import counted, listed

_ROWS_TO_TRUST_A_SUM = 5
_WHOLE_ROWS = 32_768


def load(
    source: Source,
    wants: Mapping[Key, Want],
    spare: Sequence[str] = (),
    verbatim: Sequence[str] = (),
    *,
    every_row: bool = False,
) -> TypedTable:
    needed = tuple(dict.fromkeys(want.header for want in wants.values()))
    as_text = {want.header for want in wants.values() if want.like and want.like.kind == "category"}
    # Read as numbers, long ids would merge, and so would codes such as 250.1 and 250.10.
    as_text |= {want.header for key, want in wants.items() if isinstance(key, AsGroups)}
    pieces = source.read(
        Selection(needed, tuple(spare), frozenset(verbatim) - set(needed) | as_text, every_row)
    )
    length = sum(receipt.rows for receipt in pieces.receipts)
    if not length:
        raise DataError(f"{listed(source.paths) or 'The table'} has a header but no rows of data.")
    skipped = sum((receipt.skipped for receipt in pieces.receipts), Counter[str]())
    notes = (*source.notes, *_skipped_note(skipped))
    inputs = tuple(path if path == "-" else located(path) for path in source.inputs)
    table = TypedTable(pieces, source.dialect, length, notes=notes, inputs=inputs)
    table = with_units(table.with_columns(wants), source, wants)
    if not (source.dialect.typed or every_row) and source.dialect.options.totals != "keep":
        table = _without_unlabelled_total(table)
    if length <= _WHOLE_ROWS and len(pieces.receipts) == 1:
        return replace(table, whole=table.head(length))
    return table


def with_units(table: TypedTable, source: Source, wants: Mapping[Key, Want]) -> TypedTable:
    columns = dict(table.columns)
    for key, want in wants.items():
        unit = source.units.get(want.header) or split_header(want.header)[1]
        if unit and columns[key].kind == "number":
            columns[key] = replace(columns[key], unit=unit)
    return replace(table, columns=columns)


def typed_cells(piece: Piece, header: str, dialect: Dialect) -> tuple[Column, Array]:
    """One column of a small piece, typed from those cells alone."""
    cells = piece.cells[header]
    if not len(cells) or (isinstance(cells, np.ndarray) and not dialect.options.missing_values):
        return Column("number"), np.asarray(cells)
    table = TypedTable(LocalPieces([piece]), dialect, len(cells)).with_columns(
        {header: Want(header)}
    )
    return table.columns[header], table.head(len(cells)).values[header]


def _skipped_note(skipped: Counter[str]) -> list[str]:
    parts = [
        what + (f" ({count:,} times)" if count > 1 else "") if '"' in what else counted(count, what)
        for what, count in skipped.items()
    ]
    return [f"Skipped {listed(parts)}."] if parts else []


def _without_unlabelled_total(table: TypedTable) -> TypedTable:
    keys = [key for key, column in table.columns.items() if column.kind == "number"]
    if table.length < 4 or not keys:
        return table
    ending = table.take(np.arange(max(1, table.length - 20), table.length + 1)).values
    last = np.array([ending[key][-1] for key in keys])
    stated = np.isfinite(last)
    # Sums are worth a pass only if the last row stands out from its neighbours.
    neighbours = np.abs(np.nan_to_num([ending[key][:-1] for key in keys])).max(axis=1)
    beyond = (np.abs(last) / (1 if table.length < 1000 else 3) > neighbours).any()
    unnamed = any(c.kind == "category" and ending[k][-1] < 0 for k, c in table.columns.items())
    if not beyond or (stated.sum() < 2 and not unnamed):
        return table
    with np.errstate(all="ignore"):
        sums = table.fold(lambda c: np.array([np.nansum(c.values[k]) for k in keys]), add)
        above = sums - np.nan_to_num(last)
    if not np.allclose(above[stated], last[stated], rtol=1e-6, atol=0):
        return table
    if table.length <= _ROWS_TO_TRUST_A_SUM and table.dialect.options.totals != "skip":
        raise DataError(
            f"Row {table.length} is the sum of the rows above it, and may be a totals row. "
            "Say what it is: --totals skip leaves it out, and --totals keep fits it."
        )
    note = "Skipped the last row, which is the sum of the others; --totals keep fits it."
    return replace(table, length=table.length - 1, notes=(*table.notes, note))
