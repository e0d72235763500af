"""A category of many levels, taken out of the other columns as if it were absorbed.

With a column for each level, each of the checks' trial fits would cost the cube of their number.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array
from slopewise.model.encoding import Block
from slopewise.model.model import Model
from slopewise.tables.columns import Key

# It is only approximate once rows are reweighted or set aside, so it waits until it is needed.
# A trial model only steers the refit, and there are dozens of them.
FEWEST_LEVELS, FEWEST_IN_A_TRIAL = 200, 100


@dataclass(frozen=True)
class ManyLevels:
    key: Key
    masses: Array
    """Each level's weight in the whole table."""
    means: Array
    """Of the other columns, but for the constant, by level."""
    rotation: Array
    """Makes what the levels leave of those columns orthonormal."""
    basis: Array
    """The same directions, among the model's own orthonormal columns."""

    @classmethod
    def of(cls, model: Model, kept: Collection[int], *, trial: bool) -> "ManyLevels | None":
        """None if there is no such category, or if the `kept` design columns are of it."""
        coding = model.design.coding
        if (
            len(coding.wide) < (FEWEST_IN_A_TRIAL if trial else FEWEST_LEVELS)
            or model.redundant
            or not model.design.formula.intercept
        ):
            return None
        if set(kept) & set(coding.wide):
            return None
        root, key = model.solution.root, coding.all[coding.wide[0]].levels[0][0]
        products = root[:, coding.dense].T @ root[:, [0, *coding.wide]]
        products[:, 0] -= products[:, 1:].sum(axis=1)
        basis, rotation = np.linalg.qr(model.solution.inverse[coding.dense[1:]].T)
        return cls(key, products[0], products[1:] / products[0], rotation, basis)

    def coordinates(self, block: Block) -> Array:
        """The constant's, then those within the levels."""
        dense = block.matrix.dense
        within = self.rotation @ (dense[1:-1] - self.means.take(block.codes[self.key], axis=1))
        return np.concatenate([dense[:1] / np.sqrt(self.masses.sum()), within])

    def loadings(self, whole: Array) -> Array:
        """Those on the model's orthonormal columns, as on `coordinates`."""
        return np.column_stack([np.zeros(len(whole)), whole @ self.basis])
