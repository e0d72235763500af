"""What the clustered estimators share."""

import operator
from functools import partial

import numpy as np

from slopewise.arrays import Array, scrambled
from slopewise.errors import FitError
from slopewise.inference.covariance import Cluster
from slopewise.inference.estimator import Estimator
from slopewise.inference.index import Index
from slopewise.model.effects import Effect
from slopewise.model.level_sums import LevelSums
from slopewise.model.measures import Measurer, Measures
from slopewise.model.spec import usable
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import AsGroups

_FIRST_ROWS = 4096


class Clustered(Estimator):
    needs = "groups"

    def __init__(self, measurer: Measurer, index: Index) -> None:
        super().__init__(measurer, index)
        self._column, self.codes = index.name, index.groups
        key = AsGroups(index.name)
        if key in measurer.spec.keys and 2 * index.table.columns[key].size == index.groups:
            self.codes //= 2  # Every usable row names a group, so the spare codes need no memory.
        self.nested = self.nested_singletons = self.crossing = 0
        if absorbed := measurer.model.design.absorbed:
            inside = [effect for effect in absorbed.needed if self._is_nested(effect, index)]
            # Effects within one group cost the groups' scores no freedom, as in fixest.
            self.nested = min(sum(effect.levels - 1 for effect in inside), absorbed.df)
            self.crossing = absorbed.df - self.nested
            self.nested_singletons = sum(len(effect.lone) for effect in inside)

    def _is_nested(self, effect: Effect, index: Index) -> bool:
        if effect.name == index.name:
            return True
        marks, table = partial(self._marks, effect), index.table
        # One level that spans groups settles it, and the first rows usually have one.
        if len(table) > _FIRST_ROWS and not _are_even(marks(table.head(_FIRST_ROWS))):
            return False
        return _are_even(table.fold(marks, operator.add))

    def _marks(self, effect: Effect, chunk: Chunk) -> LevelSums:
        """A mark for each row's group, which varies in a level only if that spans groups."""
        chunk = usable(self.measurer.spec, chunk).chunk
        marks = scrambled(self.index_of(chunk)) ** np.arange(3)[:, None]
        return LevelSums.of(len(effect.masses), chunk.values[effect.key], marks)

    def columns(self, rows: Measures) -> Array:
        """The orthonormal columns, the residuals and a constant, each times the root weight."""
        full = self.measurer.whitener.full(rows.coordinates)
        columns = np.vstack([full, rows.residuals, np.ones(len(rows.residuals))])
        return columns if rows.used.mass is None else columns * np.sqrt(rows.used.mass)

    def cluster(self, groups: int) -> Cluster:
        if groups < 2:
            raise FitError(f"{self._column} is the same in every usable row. Leave out --cluster.")
        return Cluster(self._column, groups)


def _are_even(marks: LevelSums) -> bool:
    rows, sums, squares = marks.total()
    return bool(np.allclose(np.square(sums), rows * squares, rtol=1e-9, atol=0))
