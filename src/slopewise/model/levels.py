"""The levels of absorbed columns, and the sums over rows that solving for them needs."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations

import numpy as np

from slopewise.arrays import Array
from slopewise.model.level_sums import LevelSums, Quantities, add_each
from slopewise.model.spec import Spec, Usable, usable
from slopewise.tables.chunks import Chunk, Table
from slopewise.tables.columns import AsGroups

# Cross-tables are kept if they are small, outright or beside the levels, and not mostly empty.
_FEW_CELLS, _CELLS_A_LEVEL, _CELLS_A_ROW = 2**23, 32, 8


@dataclass(frozen=True)
class Levels:
    """The absorbed columns' levels, laid end to end."""

    spec: Spec
    sizes: dict[AsGroups, int]
    gapless: bool
    crossings: dict[tuple[int, int], Array] = field(default_factory=dict)
    """For every pair of columns or for none: the weight that each two of their levels share."""

    def split(self, values: Array) -> list[Array]:
        return np.split(values, np.cumsum([*self.sizes.values()])[:-1], axis=-1)

    def used(self, chunk: Chunk) -> Usable:
        return usable(self.spec, chunk, gapless=self.gapless)

    def sums(self, table: Table, of_rows: Callable[[Usable], Quantities]) -> Array:
        """One pass: the sums within each level of some quantities of each row."""

        def summarise(chunk: Chunk) -> list[LevelSums]:
            used = self.used(chunk)
            values, codes = of_rows(used), used.chunk.values
            return [LevelSums.of(size, codes[key], values) for key, size in self.sizes.items()]

        return np.hstack([sums.total() for sums in table.fold(summarise, add_each)])

    def crossed(self, table: Table) -> "Levels":
        """With cross-tables where they fit, which then stand in for every further pass."""
        keys, sizes = list(self.sizes), list(self.sizes.values())
        pairs = list(combinations(range(len(keys)), 2))
        most = min(max(_FEW_CELLS, _CELLS_A_LEVEL * sum(sizes)), _CELLS_A_ROW * len(table))
        if sum(sizes[a] * sizes[b] for a, b in pairs) > most:
            return self
        crossings = {}
        for a, b in pairs:
            cells = table.fold(partial(self._cells, keys[a], keys[b]), operator.add)
            crossings[a, b] = cells.total().reshape(sizes[a], sizes[b])
        return replace(self, crossings=crossings)

    def _cells(self, one: AsGroups, other: AsGroups, chunk: Chunk) -> LevelSums:
        used, width = self.used(chunk), self.sizes[other]
        cells = used.chunk.values[one] * width + used.chunk.values[other]
        mass = np.broadcast_to(1.0 if used.mass is None else used.mass, (1, len(cells)))
        return LevelSums.of(self.sizes[one] * width, cells, mass)

    def images(self, table: Table, masses: Array, shifts: Array, columns: Array) -> Array:
        """For these working columns, what their shifts add up to over the rows of each level."""
        if not self.crossings:
            return self.sums(table, partial(self._spread, self.split(shifts), columns))
        chosen = shifts[columns]
        images: Array = chosen * masses
        given, made = self.split(chosen), self.split(images)
        for (one, other), shared in self.crossings.items():
            made[one] += given[other] @ shared.T
            made[other] += given[one] @ shared
        return images

    def _spread(self, shifts: list[Array], columns: Array, used: Usable) -> Array:
        """Each row's sum of its levels' shifts, weighted."""
        total = np.zeros((len(columns), len(used.chunk)))
        for key, own in zip(self.sizes, shifts, strict=True):
            codes = used.chunk.values[key].astype(np.intp)
            for row, column in zip(total, columns, strict=True):
                row += own[column].take(codes)
        return total if used.mass is None else total * used.mass
