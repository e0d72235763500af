"""A first or last row that is the exact sum of the others, though no label says so."""

from operator import add

import numpy as np

from slopewise.errors import DataError
from slopewise.tables.table import TypedTable

_ROWS_TO_TRUST_A_SUM, _NEIGHBOURS = 5, 20


def unlabelled_total(table: TypedTable) -> int | None:
    """The number of such a row."""
    keys = [key for key, column in table.columns.items() if column.kind == "number"]
    length, totals = table.length, table.dialect.options.totals
    few = length <= _ROWS_TO_TRUST_A_SUM
    if totals == "keep" or not keys or length < 4 or (few and table.dialect.typed):
        return None
    rows = np.arange(min(length, _NEIGHBOURS))
    ends = table.take(np.union1d(rows + 1, length - rows))
    near = np.column_stack([ends.values[key] for key in keys])
    usual = abs(np.nan_to_num(near[1:-1])).max(axis=0) * (1 if length < 1000 else 3)
    unnamed = any(c.kind == "category" and ends.values[k][-1] < 0 for k, c in table.columns.items())
    for number, row, columns in ((length, near[-1], 2 - unnamed), (1, near[0], 2)):
        if not (abs(row) > usual).any():
            continue
        with np.errstate(all="ignore"):
            sums = table.fold(lambda c: np.array([np.nansum(c.values[k]) for k in keys]), add)
            exact = (abs(sums - 2 * row) <= 1e-6 * abs(row))[row == row]
        if len(exact) >= columns and exact.all():
            if few and not totals:
                raise DataError(
                    f"Row {number} is the sum of the other rows, and may be a totals row. "
                    "Say what it is: --totals skip leaves it out, and --totals keep fits it."
                )
            return number
    return None
