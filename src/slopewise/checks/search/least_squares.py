"""The quick fit behind every search: by cross-products, on a scene's own columns."""

import math

import numpy as np

from slopewise.arrays import Array, column_squares, inverse_of
from slopewise.caching import cached_property

# Keeps a fit defined where its rows lack a level, by holding that part at the full fit.
RIDGE = 1e-11


class Trial:
    """A least-squares fit to whitened columns, which are stored one to a row."""

    def __init__(
        self,
        columns: Array,
        target: Array,
        weights: Array | None = None,
        products: tuple[Array, Array] | None = None,
    ) -> None:
        """`products` are the weighted cross-products and their ridge, where those are known."""
        if products is None:
            scaled = columns if weights is None else columns * np.sqrt(weights)
            gram = scaled.dot(scaled.T)
            ridge = RIDGE * gram.diagonal() + 1e-100
            gram.flat[:: len(gram) + 1] += ridge
        else:
            gram, ridge = products
        self._columns, self._target, self._weights = columns, target, weights
        self._gram, self._ridge = gram, ridge
        self._inverse = inverse_of(np.linalg.cholesky(gram).T).T
        self.coefficients = self._solved(target)
        self.residuals = target - self.coefficients.dot(columns)
        if weights is None:
            self.squares, rows = float(self.residuals.dot(self.residuals)), len(target)
        else:
            # A second round takes out what the ridge left of a very wild row's pull.
            self.coefficients += (again := self._solved(self.residuals))
            self.residuals -= again.dot(columns)
            self.squares, rows = float(np.square(self.residuals).dot(weights)), weights.sum()
        # The leverages add up to the number of columns, less what the ridge holds.
        self.df: int = round(
            rows - len(gram) + float(np.vdot(self._inverse, self._inverse * ridge))
        )

    def _solved(self, target: Array) -> Array:
        products = self._columns.dot(target if self._weights is None else target * self._weights)
        coefficients: Array = self._inverse.dot(products).dot(self._inverse)
        return coefficients

    def without(self, chosen: Array) -> "Trial":
        """The chosen rows keep their residuals, from the others' fit."""
        weights = np.ones(len(chosen)) if self._weights is None else self._weights
        dropped = self._columns.compress(chosen, axis=1) * np.sqrt(weights[chosen])
        gram = self._gram - dropped.dot(dropped.T)
        return Trial(self._columns, self._target, weights * ~chosen, (gram, self._ridge))

    @cached_property
    def basis(self) -> Array:
        """Orthonormal, but for the ridge, which leaves it a little short."""
        return np.asarray(self._inverse.dot(self._columns))

    @cached_property
    def unfitted(self) -> Array:
        """What the ridge kept back of the target, along the basis."""
        return np.asarray(self.basis.dot(self.residuals))

    @cached_property
    def leverage(self) -> Array:
        return column_squares(self.basis)

    @property
    def noise(self) -> float:
        return math.sqrt(self.squares / max(self.df, 1))
