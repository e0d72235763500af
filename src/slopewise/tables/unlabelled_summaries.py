"""A first or last row that sums up the others, though no label says so."""

from dataclasses import dataclass
from operator import add

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import DataError
from slopewise.tables.chunks import Chunk
from slopewise.tables.sources.source import Selection, Source
from slopewise.tables.sources.summary_proof import rounding
from slopewise.tables.sources.summary_rows import row_labels
from slopewise.tables.table import TypedTable
from slopewise.words import quoted

_ROWS_TO_TRUST_A_SUM, _NEIGHBOURS, _SMALL_ROWS = 5, 20, 100_000


@dataclass(frozen=True)
class Unlabelled:
    row: int
    name: str
    statistic: str
    skip: bool

    @property
    def note(self) -> str:
        fact = f"is the {self.statistic} of the others"
        if self.skip:
            return f"Skipped {self.name}, which {fact}; --totals keep fits it."
        return f"Kept {self.name} as data, though it {fact}; --totals skip leaves it out."


@np.errstate(all="ignore")
def unlabelled_summary(
    table: TypedTable, source: Source, selection: Selection
) -> Unlabelled | None:
    keys = [key for key, column in table.columns.items() if column.kind == "number"]
    length, totals = table.length, table.dialect.options.totals
    few = length <= _ROWS_TO_TRUST_A_SUM
    if selection.every_row or totals == "keep" or not keys:
        return None
    if length < 4 or (few and table.dialect.typed):
        return None

    def numbers(chunk: Chunk) -> Array:
        return np.column_stack([chunk.values[key] for key in keys])

    def sums_and_counts(chunk: Chunk) -> Array:
        columns = (chunk.values[key] for key in keys)
        return np.array([(np.nansum(c), np.count_nonzero(c == c)) for c in columns]).T

    rows = np.arange(min(length, _NEIGHBOURS))
    ends = table.take(np.union1d(rows + 1, length - rows))
    near = numbers(ends)
    usual = abs(np.nan_to_num(near[1:-1])).max(axis=0) * (1 if length < 1000 else 3)
    first, last = near[0], near[-1]
    # A large table is worth a pass only if an end stands out from its neighbours.
    if length > _SMALL_ROWS and not (abs(near[[0, -1]]) > usual).any():
        return None
    sums, counts = table.fold(sums_and_counts, add)

    def is_sum(row: Array, columns: int) -> bool:
        exact = np.isclose(sums - row, row, rtol=1e-6, atol=0)[row == row]
        return bool(len(exact) >= columns and exact.all() and (abs(row) > usual).any())

    unnamed = any(c.kind == "category" and ends.values[k][-1] < 0 for k, c in table.columns.items())
    if is_sum(last, 1 if unnamed else 2):
        if few and not totals:
            raise DataError(
                f"Row {length} is the sum of the rows above it, and may be a totals row. "
                "Say what it is: --totals skip leaves it out, and --totals keep fits it."
            )
        return Unlabelled(length, "the last row", "sum", skip=True)
    if is_sum(first, 1):
        label = row_labels(source, selection, range(1, 2))[1]
        name = f"the totals row {quoted(label)}" if label else "the first row"
        return Unlabelled(1, name, "sum", bool(totals) or (is_sum(first, 2) and not few))
    slack = np.fmax(rounding(last), 1e-9 * abs(last))
    chance = np.fmin(1, 2 * slack / (np.fmax.reduce(near) - np.fmin.reduce(near))).prod()
    if chance > 0.01 or not (abs((sums - last) / (counts - 1) - last) <= slack).all():
        return None
    # An experiment's centre point is a mean too, so the row must also lack the others' label.
    read = sum(receipt.rows for receipt in source.read(selection).receipts)
    *above, own = row_labels(source, selection, range(read - 3, read + 1)).values()
    proved = all(above) and not own and read == length
    return Unlabelled(length, "the last row", "mean", bool(totals) or proved)
