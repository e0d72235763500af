"""Totals, means and the like among the data: a row is one when its label and its numbers say so."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import or_

import numpy as np
import polars as pl

from slopewise.arrays import Array
from slopewise.errors import DataError
from slopewise.tables.cells import Cells, as_text, contains, factorised
from slopewise.tables.execution.pieces import LocalPieces, Piece, Pieces
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.source import Selection, Source
from slopewise.tables.sources.summary_proof import LABEL, Claim, Verdict
from slopewise.tables.sources.summary_search import verdicts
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
            if (labelled := contains(texts, LABEL)).any():
                places = labelled.arg_true()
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


def read_data(
    source: Source, selection: Selection, options: ReadOptions
) -> tuple[Pieces, list[str]]:
    """The rows that are data, and notes on any that might not be."""
    totals = options.totals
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

    def block(piece: Piece) -> tuple[Array, Array]:
        columns = [_numbers(piece.cells[h], mark, options.missing_values) for h in headers]
        # Sums down the columns are many times as fast when each is in one run.
        return np.arange(piece.receipt.rows) + piece.first, np.array(columns).T

    held = list(map(block, evidence)) if length <= _REREAD_ROWS else None

    def blocks(direction: int) -> Iterator[tuple[Array, Array]]:
        in_order = evidence if direction == 1 else reversed(evidence)
        for numbers, rows in held[::direction] if held else map(block, in_order):
            yield numbers[::direction], rows[::direction]

    found = verdicts(blocks, labels, length)
    if unknown := sorted(found.keys() - labels.keys()):
        names = _row_labels(source, selection, range(max(1, unknown[0] - _LAST_ROWS), length + 1))
        above = {_stem(name) for row, name in names.items() if row < unknown[0]}
        # "s13" below the total of "s1" to "s12" is data that was added later.
        labels |= {row: names[row] for row in unknown if _stem(names[row]) not in above - {""}}
        found = {row: verdict for row, verdict in found.items() if row in labels}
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
    if skipped:
        named = {row: f"the summary row {quoted(labels[row])}" for row in skipped}
        pieces, said = without_rows(pieces, named, typed=source.dialect.typed)
        notes += said
    return pieces, notes


def without_rows(
    pieces: Pieces, named: Mapping[int, str], *, typed: bool
) -> tuple[Pieces, list[str]]:
    """A frame's rows must keep their numbers, so one in its midst is emptied and not removed."""
    emptied = typed and min(named) <= sum(r.rows for r in pieces.receipts) - len(named)
    note = (
        f"Read as missing: {listed(dict.fromkeys(named.values()))}; --totals keep fits every row."
    )
    kept = LocalPieces.collect(map(partial(_without, named, emptied), pieces))
    return kept, [note] if emptied else []


def _row_labels(source: Source, selection: Selection, rows: range) -> dict[int, str]:
    """What the leading columns call these rows. It reads the source again."""
    leading = tuple(source.usable[:LABEL_COLUMNS])
    names = dict(zip(rows, source.row_names(np.array(rows)) or [""] * len(rows), strict=True))
    for piece in source.read(replace(selection, spare=leading)):
        held = range(max(rows.start, piece.first), min(rows.stop, piece.first + piece.receipt.rows))
        for header in (h for h in leading if held and h in piece.receipt.unsettled):
            for row, cell in zip(
                held, piece.take(header, np.array(held) - piece.first), strict=True
            ):
                if isinstance(cell, str) and not _stem(names[row]):
                    names[row] = cell.strip() if _stem(cell) else names[row]
    return names


def _stem(label: str) -> str:
    return re.sub(r"[\W\d]+", "", label)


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


def _numbers(cells: Cells, mark: str, codes: Sequence[float]) -> Array:
    if isinstance(cells, pl.Series):
        texts, cells = as_text(cells), np.full(len(cells), np.nan)
        if (numbered := contains(texts, numerals.NO_WORD_START)).any():
            distinct, places = factorised(texts.filter(numbered))
            # Of "5.5 ± 3.6" and "5.5 (3.6)", the first number is the mean.
            texts = pl.Series(distinct).str.replace(r"(\d)\s*(?:±|\+/?-|\().*", "${1}")
            cells[numbered.arg_true()] = numerals.parse_numbers(texts, mark).to_numpy()[places]
    return np.where(np.isfinite(cells) & ~np.isin(cells, codes), cells, np.nan)


def _without(named: Mapping[int, str], emptied: bool, piece: Piece) -> Piece:
    numbers = np.arange(piece.receipt.rows) + piece.first
    summary, receipt = np.isin(numbers, list(named)), piece.receipt
    cells: dict[str, Cells] = {}
    for header, held in piece.cells.items():
        if isinstance(held, pl.Series):
            gaps = np.flatnonzero(summary)
            cells[header] = held.clone().scatter(gaps, None) if emptied else held.filter(~summary)
        else:
            cells[header] = np.where(summary, np.nan, held) if emptied else held[~summary]
    if not emptied:
        reasons = Counter(named[row] for row in numbers[summary] if named[row])
        receipt = replace(receipt, rows=int((~summary).sum()), skipped=receipt.skipped + reasons)
    return Piece(cells, receipt)
