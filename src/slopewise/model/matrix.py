"""A block of a design matrix, stored one column to a row, with one wide category as codes."""

from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array

# With so few columns, a product for each column beats BLAS's matrix product on long blocks.
_FEW_COLUMNS, _LONG_BLOCK = 8, 2000


@dataclass(frozen=True)
class Matrix:
    dense: Array
    codes: Array | None = None
    """Which of the `width` indicator columns is 1 in each row; `width` itself for none."""
    width: int = 0

    @property
    def size(self) -> int:
        return len(self.dense) + self.width

    def gram(self, weights: Array | None = None) -> Array:
        """Weighted cross-products: the dense columns first, then the indicators."""
        dense, count = self._dense_gram(weights), len(self.dense)
        if self.codes is None:
            return dense
        gram = np.zeros((count + self.width,) * 2)
        gram[:count, :count] = dense
        for row, column in enumerate(self.dense):
            weighted = column if weights is None else column * weights
            gram[row, count:] = gram[count:, row] = self._by_level(weighted)
        np.fill_diagonal(gram[count:, count:], self._by_level(weights))
        return gram

    def _dense_gram(self, weights: Array | None) -> Array:
        """By `np.dot`, which unlike @ lets other threads run."""
        count, rows = self.dense.shape
        if count > _FEW_COLUMNS or rows <= _LONG_BLOCK:
            scaled = self.dense if weights is None else self.dense * np.sqrt(weights)
            return np.asarray(np.dot(scaled, scaled.T))
        gram = np.empty((count, count))
        for row, column in enumerate(self.dense):
            weighted = column if weights is None else column * weights
            gram[row, : row + 1] = gram[: row + 1, row] = np.dot(self.dense[: row + 1], weighted)
        return gram

    def _by_level(self, values: Array | None) -> Array:
        assert self.codes is not None
        return np.bincount(self.codes, values, self.width + 1)[:-1]

    def spread_out(self) -> Array:
        """Every column in full, in the order of `gram`."""
        if self.codes is None:
            return self.dense
        return np.vstack([self.dense, self.codes == np.arange(self.width)[:, None]])
