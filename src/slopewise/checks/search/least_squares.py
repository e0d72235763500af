"""The quick fit behind every search: by cross-products, on a scene's own columns."""

import math

import numpy as np

from slopewise.arrays import Array, column_squares, inverse_of, row_squares
from slopewise.caching import cached_property

# Keeps a fit defined where its rows lack a level, by holding that part at the full fit.
RIDGE = 1e-11


class Trial:
    """A least-squares fit to whitened columns, which are stored one to a row."""

    def __init__(
        self, columns: Array, target: Array, weights: Array | None = None, gram: Array | None = None
    ) -> None:
        if gram is None:
            scaled = columns if weights is None else columns * np.sqrt(weights)
            gram = scaled @ scaled.T
        self._given = columns, target, gram
        ridge = RIDGE * (gram.diagonal() if weights is None else row_squares(columns)) + 1e-100
        self._inverse = inverse_of(np.linalg.cholesky(gram + np.diag(ridge)).T).T
        self.basis = self._inverse @ columns
        self._along = self.basis @ (target if weights is None else target * weights)
        self.residuals = target - self._along @ self.basis
        if weights is None:
            self.squares, rows = float(self.residuals @ self.residuals), len(target)
        else:
            # A second round takes out what the ridge left of a very wild row's pull.
            again = self.basis @ (self.residuals * weights)
            self.residuals, self._along = self.residuals - again @ self.basis, self._along + again
            self.squares, rows = float(np.square(self.residuals) @ weights), weights.sum()
        # The leverages add up to the number of columns, less what the ridge holds.
        self.df = round(rows - len(gram) + float((np.square(self._inverse) @ ridge).sum()))

    def without(self, chosen: Array) -> "Trial":
        """Of an unweighted fit. The chosen rows keep their residuals, from the others' fit."""
        columns, target, gram = self._given
        dropped = columns.compress(chosen, axis=1)
        return Trial(columns, target, ~chosen * 1.0, gram - dropped @ dropped.T)

    @cached_property
    def leverage(self) -> Array:
        return column_squares(self.basis)

    @property
    def coefficients(self) -> Array:
        return np.asarray(self._along @ self._inverse)

    @property
    def noise(self) -> float:
        return math.sqrt(self.squares / max(self.df, 1))
