"""Sums and closing statistics that no label announces, whose numbers must then prove it all."""

from collections.abc import Sequence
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
_ROUNDING, _NEAR_MEAN = 1e-6, 0.02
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
        return np.array([chunk.values[key] for key in keys]).T

    if length <= _SHEET_ROWS:
        rows = np.arange(1, length + 1)
        values = numbers(ends := table.whole or table.take(rows))
    else:
        rows = np.append(np.arange(_NEIGHBOURS) + 1, length - np.arange(_NEIGHBOURS)[::-1])
        values = numbers(ends := table.take(rows))
        if not (abs(values[[0, -1]]) > 3 * np.fmax.reduce(abs(values[1:-1]))).any():
            return None
        sums = table.fold(lambda chunk: np.nansum(numbers(chunk), axis=0), add)
        values[_NEIGHBOURS] += sums - np.nansum(values, axis=0)  # It stands for those between.
    unnamed = any(c.kind == "category" and ends.values[k][-1] < 0 for k, c in table.columns.items())
    parts, numbered = values, rows
    if (gaps := np.isnan(values)).any():
        known = ~gaps.all(axis=1)
        parts, numbered = np.where(gaps, 0, values)[known], rows[known]
    found = _sums(parts[::-1], numbered[::-1], 2 - unnamed) or _sums(parts, numbered, 2)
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


def _may_open_with_a_sum(column: Array) -> bool:
    """Nearly every table's first column says no, which spares it the search."""
    own = float(column[0])
    return not own or bool((abs(column.cumsum()[2:] - 2 * own) <= 2 * _ROUNDING * abs(own)).any())


def _sums(values: Array, rows: Array, columns: int) -> list[int]:
    """If the table is nothing but sums that are each followed by their parts, those sums."""
    if not len(values) or not all(map(_may_open_with_a_sum, values.T)):
        return []
    running, found, at = values.cumsum(axis=0), [], 0
    while at < len(values):
        stated = np.flatnonzero(values[at])
        own, before = values[at, stated], running[at, stated]
        # Near rows first, or many small groups would each search the whole table.
        for reach in (100, len(values)):
            parts = running[at + 2 : at + reach, stated] - before
            if len(ends := np.flatnonzero((abs(parts - own) <= _ROUNDING * abs(own)).all(axis=1))):
                break
        if len(stated) < columns or not len(ends):
            return []
        found.append(int(rows[at]))
        at += 3 + int(ends[-1])
    # Numbers of both signs can add up to one that is no larger than they are.
    others = np.nan_to_num(values[~np.isin(rows, found)])
    stands_out = found and (abs(values[np.isin(rows, found)]) > abs(others).max(axis=0)).any()
    return sorted(found) if stands_out else []


def _near_the_mean_above(column: Array, places: Sequence[int]) -> list[int]:
    reach = _NEAR_MEAN * (np.fmax.reduce(column) - np.fmin.reduce(column))
    known = column == column
    sums, counts = np.where(known, column, 0).cumsum(), known.cumsum()
    return [at for at in places if abs(column[at] - sums[at - 1] / counts[at - 1]) <= reach]


def _statistics(values: Array, *, skip: bool) -> Unlabelled | None:
    """A mean alone may be an experiment's centre point, but not with an SD or so below it."""
    tops: Sequence[int] = range(max(3, len(values) - _STATISTICS), len(values))
    for column in values.T:
        if not (tops := _near_the_mean_above(column, tops)):
            return None
    for top in tops:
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
