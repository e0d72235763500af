"""Reading a source into a typed table, with a note for everything assumed or skipped."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import add

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import DataError, UnitError
from slopewise.files import located
from slopewise.tables.columns import AsGroups, Column, Key
from slopewise.tables.execution.pieces import LocalPieces, Piece
from slopewise.tables.sources.source import Selection, Source
from slopewise.tables.sources.summary_rows import read_data
from slopewise.tables.table import TypedTable
from slopewise.tables.typing.declared import declared_codes
from slopewise.tables.typing.dialect import Dialect
from slopewise.tables.typing.notation import Want
from slopewise.tables.typing.numerals import is_currency
from slopewise.units.changes import Change, change_of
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
    as_text = {w.header for key, w in wants.items() if _needs_text(key, w, source.dialect)}
    pieces, doubts = read_data(
        source,
        Selection(needed, tuple(spare), frozenset(verbatim) - set(needed) | as_text, every_row),
    )
    length = sum(receipt.rows for receipt in pieces.receipts)
    if not length:
        raise DataError(f"{listed(source.paths) or 'The table'} has a header but no rows of data.")
    skipped = sum((receipt.skipped for receipt in pieces.receipts), Counter[str]())
    notes = (*source.notes, *_skipped_note(skipped), *doubts)
    inputs = tuple(path if path == "-" else located(path) for path in source.inputs)
    table = TypedTable(pieces, source.dialect, length, notes=notes, inputs=inputs)
    table = with_wanted(_with_declared_codes(table, source), source, wants)
    few_typed = source.dialect.typed and length <= _ROWS_TO_TRUST_A_SUM
    if not (few_typed or every_row) and source.dialect.options.totals != "keep":
        table = _without_unlabelled_total(table)
    if length <= _WHOLE_ROWS and len(pieces.receipts) == 1:
        return replace(table, whole=table.head(length))
    return table


def _needs_text(key: Key, want: Want, dialect: Dialect) -> bool:
    """As plain numbers, 250.1 and 250.10 would be one level, and 1.100 could not be 1100."""
    if want.like:
        other_mark = want.like.decimal not in (None, dialect.decimal or ".")
        return want.like.kind in ("category", "groups") or other_mark
    return isinstance(key, AsGroups) or (want.as_category and not getattr(key, "season", None))


def _with_declared_codes(table: TypedTable, source: Source) -> TypedTable:
    options = table.dialect.options
    if options.only_stated or not (codes := declared_codes(source.preamble)):
        return table
    note = (
        f"The file says that {listed(codes, last='or')} means no value, so it is read as missing."
    )
    dialect = replace(table.dialect, options=options.with_missing(codes))
    return replace(table, dialect=dialect, notes=(*table.notes, note))


def with_wanted(table: TypedTable, source: Source, wants: Mapping[Key, Want]) -> TypedTable:
    """With these columns typed, each knowing its unit and how new rows are to be read."""
    units = {k: source.units.get(w.header) or split_header(w.header)[1] for k, w in wants.items()}
    wants = {
        k: replace(w, unit=w.unit or units[k]) for k, w in wants.items() if k not in table.columns
    }
    table = table.with_columns(wants)
    for key in wants:
        column = replace(table.columns[key], missing=table.dialect.options.missing or ())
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
        return Column("number"), np.asarray(cells)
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
