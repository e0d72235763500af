"""Each level's mean with the rest held fixed, and Tukey's comparison of every pair."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from slopewise.arrays import Array
from slopewise.inference.covariance import Covariance
from slopewise.inference.studentized import range_quantile, range_tail
from slopewise.model.model import Model
from slopewise.tables.columns import Key


class Estimates(NamedTuple):
    """NaN for whatever the rows cannot give."""

    values: Array
    errors: Array
    margins: Array


class Marginal:
    def __init__(self, model: Model, quoted: Covariance, key: Key) -> None:
        self._model, self._quoted = model, quoted
        self._rows = _level_rows(model, key)
        self.pairs = list(combinations(range(len(self._rows)), 2))

    def means(self) -> Estimates:
        design = self._model.design
        values, errors, loadings = self._estimated(self._rows)
        if design.absorbed:
            # The covariance leaves out the absorbed levels, which every mean includes.
            values = errors = np.full(len(values), np.nan)
        margins = errors * self._quoted.multipliers(loadings)
        return Estimates(values + design.target.raw(0.0), errors, margins)

    def differences(self) -> tuple[Estimates, Array]:
        """Of the later level of each pair less the earlier; and their p-values."""
        earlier, later = np.transpose(self.pairs)
        values, errors, loadings = self._estimated(self._rows[later] - self._rows[earlier])
        dfs, count = np.broadcast_to(self._quoted.dfs(loadings), len(values)), len(self._rows)
        margins, p_values = np.full((2, len(values)), np.nan)
        for pair in np.flatnonzero(errors > 0):
            unit, df = errors[pair] / math.sqrt(2), float(dfs[pair])
            margins[pair] = unit * range_quantile(self._quoted.level, count, df)
            p_values[pair] = range_tail(abs(values[pair]) / unit, count, df)
        return Estimates(values, errors, margins), p_values

    def _estimated(self, rows: Array) -> tuple[Array, Array, Array]:
        model, solution, size = self._model, self._model.solution, self._model.design.target.size
        known = np.asarray(np.isfinite(rows).all(axis=1))
        rows = np.where(known[:, None], rows, 0)
        usual = model.working_sizes[:-1] / math.sqrt(model.mass) + 1e-6 * np.abs(rows)
        null = model.null_space
        known &= (np.abs(rows @ null) <= 1e-6 * usual @ np.abs(null)).all(axis=1)
        loadings = rows[:, solution.kept] @ solution.inverse
        errors = size(self._quoted.errors(model, loadings))
        has_error = known & bool(self._quoted.df and model.has_noise)
        values = np.where(known, size(rows @ solution.high), np.nan)
        return values, np.where(has_error, errors, np.nan), loadings


def _level_rows(model: Model, key: Key) -> Array:
    """A working row for each level: numbers at their means, other factors' levels alike."""
    design = model.design
    rows = np.tile(design.row(model.bases_at(model.means), None), (len(design.levels[key]), 1))
    for place, column in enumerate(design.columns):
        for other, level in column.levels:
            own = np.arange(len(rows)) == level
            rows[:, place] *= own if other == key else 1 / len(design.levels[other])
    return rows
