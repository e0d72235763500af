"""Reading a source into a typed table, with a note for everything assumed or skipped."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import DataError, UnitError
from slopewise.files import located
from slopewise.tables.columns import AsGroups, Column, Key
from slopewise.tables.execution.pieces import LocalPieces, Piece, Pieces
from slopewise.tables.sources.source import Selection, Source
from slopewise.tables.sources.summary_rows import read_data, without_rows
from slopewise.tables.table import TypedTable
from slopewise.tables.typing.declared import declared_codes
from slopewise.tables.typing.dialect import Dialect
from slopewise.tables.typing.notation import Want
from slopewise.tables.typing.numerals import is_currency
from slopewise.tables.unlabelled_summaries import unlabelled_summaries
from slopewise.units.changes import Change, change_of
from slopewise.units.labels import split_header
from slopewise.words import counted, listed

_WHOLE_ROWS = 32_768
_NUMBER = Column("number")


def load(
    source: Source,
    wants: Mapping[Key, Want],
    spare: Sequence[str] = (),
    verbatim: Sequence[str] = (),
    *,
    every_row: bool = False,
) -> TypedTable:
    needed = tuple(dict.fromkeys(want.header for want in wants.values()))
    as_text = {w.header for key, w in wants.items() if _needs_text(key, w, source.dialect)}
    verbatim_headers = frozenset(verbatim) - set(needed) | as_text
    selection = Selection(needed, tuple(spare), verbatim_headers, every_row)
    dialect, declared = _with_declared_codes(source)
    pieces, doubts = read_data(source, selection, dialect.options)

    def typed(pieces: Pieces) -> TypedTable:
        length = sum(receipt.rows for receipt in pieces.receipts)
        if not length:
            name = listed(source.paths) or "The table"
            raise DataError(f"{name} has a header but no rows of data.")
        skipped = sum((receipt.skipped for receipt in pieces.receipts), Counter[str]())
        notes = (*source.notes, *_skipped_note(skipped), *doubts, *declared)
        inputs = tuple(path if path == "-" else located(path) for path in source.inputs)
        table = TypedTable(pieces, dialect, length, notes=notes, inputs=inputs)
        return _at_hand(with_wanted(table, source, wants))

    table = typed(pieces)
    if not every_row and (found := unlabelled_summaries(table)):
        if found.skipped == [table.length]:
            # Shortening spares a large table a copy.
            table = _at_hand(replace(table, length=table.length - 1, whole=None))
        elif found.skipped:
            named = dict.fromkeys(found.skipped, "")
            table = typed(without_rows(pieces, named, typed=dialect.typed)[0])
        table = replace(table, notes=(*table.notes, found.note))
    return table


def _at_hand(table: TypedTable) -> TypedTable:
    if table.length <= _WHOLE_ROWS and len(table.pieces.receipts) == 1:
        return replace(table, whole=table.head(table.length))
    return table


def _needs_text(key: Key, want: Want, dialect: Dialect) -> bool:
    """As plain numbers, 250.1 and 250.10 would be one level, and 1.100 could not be 1100."""
    if want.like:
        other_mark = want.like.decimal not in (None, dialect.decimal or ".")
        return want.like.kind in ("category", "groups") or other_mark
    return isinstance(key, AsGroups) or (want.as_category and not getattr(key, "season", None))


def _with_declared_codes(source: Source) -> tuple[Dialect, list[str]]:
    options = source.dialect.options
    if options.only_stated or not (codes := declared_codes(source.preamble)):
        return source.dialect, []
    note = (
        f"The file says that {listed(codes, last='or')} means no value, so it is read as missing."
    )
    return replace(source.dialect, options=options.with_missing(codes)), [note]


def with_wanted(table: TypedTable, source: Source, wants: Mapping[Key, Want]) -> TypedTable:
    """With these columns typed, each knowing its unit and how new rows are to be read."""
    units = {k: source.units.get(w.header) or split_header(w.header)[1] for k, w in wants.items()}
    wants = {
        key: replace(want, unit=units[key]) if units[key] and not want.unit else want
        for key, want in wants.items()
        if key not in table.columns
    }
    table = table.with_columns(wants)
    missing = table.dialect.options.missing or ()
    for key in (key for key in wants if units[key] or table.columns[key].missing != missing):
        column = replace(table.columns[key], missing=missing)
        # Times were read in their stated unit already.
        stated = units[key] if column.kind == "number" and not column.time_format else None
        if stated and (not column.unit or is_currency(column.unit)):
            column = replace(column, unit=stated)
        table = replace(table, columns={**table.columns, key: column})
        if stated and column.unit != stated:
            # If the header's is no unit of the same kind, the cells' own is still true of them.
            with suppress(UnitError):
                table = converted(table, key, change_of(str(key), column.unit, stated))
    return table


def converted(table: TypedTable, key: Key, change: Change) -> TypedTable:
    table = table.rescaled(key, change.new, change.factor, change.offset)
    if (change.factor, change.offset) == (1, 0):
        return table
    note = f"{key} is written in {change.old}, and is converted to {change.new}."
    return replace(table, notes=(*table.notes, note))


def typed_cells(piece: Piece, header: str, dialect: Dialect) -> tuple[Column, Array]:
    """One column of a small piece, typed from those cells alone."""
    cells = piece.cells[header]
    if not len(cells) or (isinstance(cells, np.ndarray) and not dialect.options.missing_values):
        return _NUMBER, np.asarray(cells)
    table = TypedTable(LocalPieces([piece]), dialect, len(cells)).with_columns(
        {header: Want(header, unused=True)}
    )
    return table.columns[header], table.head(len(cells)).values[header]


def _skipped_note(skipped: Counter[str]) -> list[str]:
    parts = [
        what + (f" ({count:,} times)" if count > 1 else "") if '"' in what else counted(count, what)
        for what, count in skipped.items()
    ]
    return [f"Skipped {listed(parts)}."] if parts else []
