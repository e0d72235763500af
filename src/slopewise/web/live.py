"""The verdict on the explorer's points as they stand, from the real checks."""

from typing import Any

import numpy as np

from slopewise import api, limits
from slopewise.arrays import Array
from slopewise.errors import SlopewiseError

# Up to this row number, a gap is kept for each absent row, so that a row keeps its number.
_MOST_ROWS = 20_000
_FIELDS = ("x", "y", "weight", "count")


def verdict_on(asked: Any) -> dict[str, Any]:
    """Raises `KeyError`, `TypeError` or `ValueError` for what the explorer would never send."""
    points, x, y = asked["points"], str(asked["x"]), str(asked["y"])
    if not 2 < len(points) <= 2 * limits.EXPLORER_POINTS or x == y:
        return {"level": "unknown", "sentence": "There are too few or too many points to check."}
    values = np.array([[point[name] for name in _FIELDS] for point in points], np.float64)
    rows = _numbers([int(point["row"] or 0) for point in points])
    table = np.tile(values[0], (rows.max(), 1))
    table[rows - 1] = values
    labels = np.full(len(table), "", object)
    for row, point in zip(rows, points, strict=True):
        labels[row - 1] = {row: "", None: "a new point"}.get(
            point["row"], f"shown as {point['row']}"
        )
    data = {x: table[:, 0], y: table[:, 1], "_label": labels}
    options: dict[str, Any] = {"without": np.setdiff1d(np.arange(len(table)) + 1, rows).tolist()}
    for name, column in zip(("weights", "counts"), table.T[2:], strict=True):
        if (column != 1).any():
            data[f"_{name}"], options[name] = column, f"_{name}"
    try:
        fit = api.fit(None, data, label="_label", totals="keep", **options)
    except SlopewiseError as error:
        return {"level": "unknown", "sentence": str(error)}
    return {"level": fit.verdict.level, "sentence": fit.verdict.sentence}


def _numbers(shown: list[int]) -> Array:
    """Each point's row. A new point, shown as 0, comes after the others."""
    rows = np.array(shown)
    if rows.max() > _MOST_ROWS or rows.min() < 0:
        return np.arange(len(rows)) + 1
    rows[rows == 0] = rows.max() + 1 + np.arange(np.count_nonzero(rows == 0))
    return rows
