"""Totals, means and the like among the data: a row is one when its label and its numbers say so."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import or_

import numpy as np
import polars as pl

from slopewise.arrays import Array
from slopewise.errors import DataError
from slopewise.tables.cells import Cells
from slopewise.tables.execution.pieces import LocalPieces, Piece, Pieces
from slopewise.tables.sources.source import Selection, Source
from slopewise.tables.sources.summary_proof import LABEL, Claim, Verdict, verdicts
from slopewise.tables.typing import numerals
from slopewise.words import listed, quoted

LABEL_COLUMNS = 3
_RUN, _LAST_ROWS = 4, 100
_REREAD_ROWS, _REREAD_COLUMNS = 100_000, 50


def labels_in(columns: Sequence[Cells]) -> dict[int, str]:
    """The places of the rows that have a summary's label in one of these columns."""
    found: list[tuple[int, str]] = []
    for column in columns:
        if isinstance(column, pl.Series) and not column.dtype.is_temporal():
            texts = column.cast(pl.String)
            if len(places := texts.str.contains(LABEL).arg_true()):
                labels = texts.gather(places)
                # What labels several rows running is a level of a category.
                running = (places.diff(_RUN - 1) == _RUN - 1) & (
                    labels.rle_id().diff(_RUN - 1) == 0
                )
                rare = ~labels.is_in(labels.filter(running).unique().implode())
                found += zip(
                    places.filter(rare), labels.filter(rare).str.strip_chars(), strict=True
                )
    # Of a row's labels the rarest counts, since "N" may be the region beside "Total".
    times = Counter(label for _, label in found)
    return dict(sorted(found, key=lambda pair: -times[pair[1]]))


def read_data(source: Source, selection: Selection) -> tuple[Pieces, list[str]]:
    """The rows that are data, and notes on any that might not be."""
    totals = source.dialect.options.totals
    if selection.every_row or totals == "keep":
        return source.read(selection), []
    pieces, labels = _labelled(source, selection)
    if not labels:
        return pieces, []
    length = sum(receipt.rows for receipt in pieces.receipts)
    evidence, headers = pieces, selection.needed
    if length <= _REREAD_ROWS:
        headers = tuple(dict.fromkeys((*headers, *source.usable[:_REREAD_COLUMNS])))
        evidence = source.read(replace(selection, spare=headers))
    mark = source.dialect.decimal or ("," if source.dialect.semicolons else ".")
    blocks = (np.column_stack([_numbers(p.cells[h], mark) for h in headers]) for p in evidence)
    found = verdicts(blocks, labels)
    skipped = [row for row, verdict in found.items() if totals or verdict == Verdict.SUMMARY]
    doubted = [row for row, verdict in found.items() if verdict == Verdict.DOUBTFUL]
    if doubted and not totals:
        raise DataError(
            f"Row {doubted[0]} is labelled {quoted(labels[doubted[0]])}, but its numbers do not "
            "prove that it sums up other rows. Say what it is: --totals skip leaves it out, and "
            "--totals keep fits it."
        )
    notes = []
    if kept := dict.fromkeys(quoted(labels[row]) for row in sorted(found.keys() - set(skipped))):
        notes.append(
            f"Kept as data, since the numbers do not sum up other rows: {listed(kept)}. "
            "--totals skip leaves such rows out."
        )
    if not skipped:
        return pieces, notes
    # A frame's rows must keep their numbers, so one in its midst is emptied and not removed.
    emptied = source.dialect.typed and min(skipped) <= length - len(skipped)
    named = listed(dict.fromkeys(quoted(labels[row]) for row in skipped))
    if emptied:
        notes.append(f"The summary rows ({named}) are read as missing; --totals keep fits them.")
    without = partial(_without, np.array(skipped), labels, emptied)
    return LocalPieces.collect(map(without, pieces)), notes


def _labelled(source: Source, selection: Selection) -> tuple[Pieces, dict[int, str]]:
    """The pieces, and the summary labels by row number. Text sources see them as they parse."""
    leading = source.usable[:LABEL_COLUMNS] if source.dialect.typed else ()
    if leading and source.paths and source.estimated_rows > _REREAD_ROWS:
        leading = sorted(source.head(leading).receipt.unsettled)
    pieces = source.read(replace(selection, spare=(*selection.spare, *leading)))
    labels, rows = dict[int, str](), 0
    for receipt in pieces.receipts:
        labels |= {rows + place + 1: label for place, label in receipt.labels.items()}
        rows += receipt.rows
    if leading:
        with suppress(DataError):  # A fault in a column that the model does not use stops nothing.
            labels |= pieces.fold(partial(_typed_labels, leading), or_)
    last = np.arange(max(0, rows - 8), rows) + 1
    if (names := source.row_names(last)) and any(map(Claim.of, names)):
        names = source.row_names(np.arange(rows) + 1)
        labels |= {p + 1: label for p, label in labels_in([pl.Series(names)]).items()}
    return pieces, labels


def _typed_labels(headers: Sequence[str], piece: Piece) -> dict[int, str]:
    """A frame's text is slow to convert, and where there are summaries one is near an end."""
    rows, headers = piece.receipt.rows, [h for h in headers if h in piece.receipt.unsettled]
    ends = np.append(0, np.arange(rows - _LAST_ROWS, rows)) if rows > _REREAD_ROWS else None
    if ends is not None and not labels_in([piece.take(header, ends) for header in headers]):
        return {}
    found = labels_in([piece.cells[header] for header in headers])
    return {piece.first + place: label for place, label in found.items()}


def _numbers(cells: Cells, mark: str) -> Array:
    if isinstance(cells, pl.Series):
        cells = numerals.parse_numbers(cells.cast(pl.String).str.strip_chars(), mark).to_numpy()
    return np.where(np.isfinite(cells), cells, np.nan)


def _without(rows: Array, labels: Mapping[int, str], emptied: bool, piece: Piece) -> Piece:
    numbers = np.arange(piece.receipt.rows) + piece.first
    summary, receipt = np.isin(numbers, rows), piece.receipt
    cells: dict[str, Cells] = {}
    for header, held in piece.cells.items():
        if isinstance(held, pl.Series):
            gaps = np.flatnonzero(summary)
            cells[header] = held.clone().scatter(gaps, None) if emptied else held.filter(~summary)
        else:
            cells[header] = np.where(summary, np.nan, held) if emptied else held[~summary]
    if not emptied:
        reasons = Counter(f"the summary row {quoted(labels[row])}" for row in numbers[summary])
        receipt = replace(receipt, rows=int((~summary).sum()), skipped=receipt.skipped + reasons)
    return Piece(cells, receipt)
