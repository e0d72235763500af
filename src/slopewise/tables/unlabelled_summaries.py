"""Sums and closing statistics that no label announces, whose numbers must then prove it all."""

from dataclasses import dataclass
from operator import add

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import DataError
from slopewise.tables.chunks import Chunk
from slopewise.tables.sources.summary_proof import Claim, Tally, Verdict
from slopewise.tables.table import TypedTable
from slopewise.words import counted, listed

_ROWS_TO_TRUST_A_SUM, _NEIGHBOURS, _STATISTICS = 5, 20, 4
# Subtotals and statistics are typed into sheets, and a longer table is searched only for a total.
_SHEET_ROWS = 20_000
_MEAN = Claim("mean", bare=True, plain=False)


@dataclass(frozen=True)
class Unlabelled:
    skipped: list[int]
    note: str


@np.errstate(all="ignore")
def unlabelled_summaries(table: TypedTable) -> Unlabelled | None:
    keys = [key for key, column in table.columns.items() if column.kind == "number"]
    length, totals = table.length, table.dialect.options.totals
    few = length <= _ROWS_TO_TRUST_A_SUM
    if totals == "keep" or not keys or length < 4 or (few and table.dialect.typed):
        return None

    def numbers(chunk: Chunk) -> Array:
        return np.column_stack([chunk.values[key] for key in keys])

    if length <= _SHEET_ROWS:
        ends = table.take(rows := np.arange(length) + 1)
    else:
        rows = np.append(np.arange(_NEIGHBOURS) + 1, length - np.arange(_NEIGHBOURS)[::-1])
        values = numbers(ends := table.take(rows))
        if not (abs(values[[0, -1]]) > 3 * np.fmax.reduce(abs(values[1:-1]))).any():
            return None
    values = numbers(ends)
    if len(rows) < length:
        sums = table.fold(lambda chunk: np.nansum(numbers(chunk), axis=0), add)
        values[_NEIGHBOURS] += sums - np.nansum(values, axis=0)  # It stands for those between.
    unnamed = any(c.kind == "category" and ends.values[k][-1] < 0 for k, c in table.columns.items())
    found = _sums(values[::-1], rows[::-1], 2 - unnamed) or _sums(values, rows, 2)
    if found and few and not totals:
        raise DataError(
            f"Row {found[0]} is the sum of the other rows, and may be a totals row. "
            "Say what it is: --totals skip leaves it out, and --totals keep fits it."
        )
    if found:
        which = len(found) == 1 and f"the {'first' if found == [1] else 'last'} row"
        sums = f"{which}, which is the sum of the others" if which else _subtotals(found)
        return Unlabelled(found, f"Skipped {sums}; --totals keep fits every row.")
    return _statistics(values, skip=bool(totals)) if len(rows) == length and not few else None


def _subtotals(rows: list[int]) -> str:
    return f"{counted(len(rows), 'subtotal')}, in rows {listed(map(str, rows), 6)} of the data"


def _sums(values: Array, rows: Array, columns: int) -> list[int]:
    """If the table is nothing but sums that are each followed by their parts, those sums."""
    known = ~np.isnan(values)
    values, rows = values[known.any(axis=1)], rows[known.any(axis=1)]
    running, found, at = np.nancumsum(values, axis=0), [], 0
    while at < len(values):
        stated = np.flatnonzero(np.nan_to_num(values[at]))
        own, before = values[at, stated], running[at, stated]
        # Near rows first, or many small groups would each search the whole table.
        for reach in (100, len(values)):
            parts = running[at + 2 : at + reach, stated] - before
            if len(ends := np.flatnonzero((abs(parts - own) <= 1e-6 * abs(own)).all(axis=1))):
                break
        if len(stated) < columns or not len(ends):
            return []
        found.append(int(rows[at]))
        at += 3 + int(ends[-1])
    # Numbers of both signs can add up to one that is no larger than they are.
    others = np.nan_to_num(values[~np.isin(rows, found)])
    stands_out = found and (abs(values[np.isin(rows, found)]) > abs(others).max(axis=0)).any()
    return sorted(found) if stands_out else []


def _statistics(values: Array, *, skip: bool) -> Unlabelled | None:
    """A mean alone may be an experiment's centre point, but not with an SD or so below it."""
    tops = np.arange(max(3, len(values) - _STATISTICS), len(values))
    means = np.nancumsum(values, axis=0)[tops - 1] / np.cumsum(values == values, axis=0)[tops - 1]
    close = abs(values[tops] - means) <= 0.02 * (np.fmax.reduce(values) - np.fmin.reduce(values))
    for top in tops[close.all(axis=1)].tolist():
        (above := Tally(values.shape[1])).add(values[:top])
        mean, *below = values[top:]
        if above.verdict(mean, _MEAN) != Verdict.SUMMARY or not above.resembles(mean, _MEAN):
            continue
        if not (below or skip):
            fact = "though it is the mean of the others; --totals skip leaves it out"
            return Unlabelled([], f"Kept the last row as data, {fact}.")
        if all(above.resembles(row, None) for row in below):
            last = counted(len(below) + 1, "closing row")
            fact = "from the mean of the others on; --totals keep fits every row"
            return Unlabelled(list(range(top + 1, len(values) + 1)), f"Skipped {last}, {fact}.")
    return None
