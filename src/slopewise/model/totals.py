"""The first pass: cross-products and ranges, summed over chunks."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.arrays import Array, triangle_of
from slopewise.caching import cached_property
from slopewise.errors import DataError
from slopewise.formula.expressions import Name
from slopewise.model.design import Axis
from slopewise.model.encoding import REMEDY, Encoder, refuse_undefined
from slopewise.model.matrix import Matrix
from slopewise.model.spec import Dropped, Spec, Usable, missing_in, usable
from slopewise.tables.chunks import Chunk


@dataclass(frozen=True)
class Totals:
    rows: int
    observations: float
    """The rows, each as often as its count says."""
    lows: Array
    highs: Array
    sums: Array
    """Weighted sums of the numeric columns whose means the cross-products do not give."""
    dropped: Dropped

    def merge(self, later: "Totals") -> "Totals":
        return Totals(
            self.rows + later.rows,
            self.observations + later.observations,
            np.minimum(self.lows, later.lows),
            np.maximum(self.highs, later.highs),
            self.sums + later.sums,
            self.dropped.merge(later.dropped),
        )


@dataclass(frozen=True)
class Summer:
    spec: Spec
    encoder: Encoder

    @cached_property
    def _homes(self) -> list[tuple[int, Axis] | None]:
        """For each numeric column, the dense column that holds it as it is, and its axis."""
        design, encoder = self.encoder.design, self.encoder
        held = zip(design.coding.bases, encoder.homes, design.axes, strict=True)
        homes = {base: (home, axis) for base, home, axis in held if home is not None}
        homes[design.formula.target] = -1, design.target
        return [homes.get(Name(key)) for key in design.numeric]

    def cross_products(self, chunk: Chunk) -> tuple[Totals, Array]:
        numeric = self.encoder.design.numeric
        others = (key for key in self.spec.keys if key not in numeric)
        # Ranges are needed anyway and show a missing number, so at first assume there is none.
        hopeful = not self.spec.weights and not any(
            missing_in(chunk.values[key]).any() for key in others
        )
        with np.errstate(all="ignore"):
            for gapless in (hopeful, False):
                used = usable(self.spec, chunk, gapless=gapless)
                matrix = self.encoder.encode(used.chunk).matrix
                lows, highs, sums = self._ranges_and_sums(used, matrix.dense)
                if not gapless or not math.isnan(lows.sum()):
                    break
            gram = matrix.gram(used.mass)
            if len(used.chunk) and not math.isfinite(gram.trace() + lows.sum() + highs.sum()):
                self._refuse(used)
        observations = len(used.chunk) if used.counts is None else float(used.counts.sum())
        return Totals(len(used.chunk), observations, lows, highs, sums, used.dropped), gram

    def _ranges_and_sums(self, used: Usable, dense: Array) -> Array:
        lows = dense[1:].min(axis=1, initial=np.inf).tolist()
        highs = dense[1:].max(axis=1, initial=-np.inf).tolist()
        found: list[tuple[Any, Any, Any]] = []
        for key, home in zip(self.encoder.design.numeric, self._homes, strict=True):
            if home:
                row = home[0] - (home[0] > 0)
                found.append((home[1].raw(lows[row]), home[1].raw(highs[row]), 0.0))
            else:
                values = used.chunk.values[key]
                total = values.sum() if used.mass is None else values @ used.mass
                found.append((values.min(initial=np.inf), values.max(initial=-np.inf), total))
        return np.array(found).T

    def _refuse(self, used: Usable) -> None:
        design = self.encoder.design
        names = [Name(key) for key in design.numeric]
        refuse_undefined([*names, design.formula.target, *design.coding.bases], used.chunk, REMEDY)
        raise DataError(
            "Some values are too large to square. Look for a wild cell, or use larger units."
        )

    def whitened(self, inverse: Array, chunk: Chunk, *, gapless: bool) -> Array:
        """The cross-products of the columns times `inverse`."""
        return Matrix(inverse.T @ self._weighted_columns(chunk, gapless)).gram()

    def triangle(self, chunk: Chunk) -> Array:
        """R of this chunk's QR decomposition, for when cross-products would lose digits."""
        return _triangle(self._weighted_columns(chunk, False).T)

    def _weighted_columns(self, chunk: Chunk, gapless: bool) -> Array:
        used = usable(self.spec, chunk, gapless=gapless)
        columns = self.encoder.full_columns(self.encoder.encode(used.chunk))
        return columns if used.mass is None else columns * np.sqrt(used.mass)


def merge_cross_products(
    left: tuple[Totals, Array], right: tuple[Totals, Array]
) -> tuple[Totals, Array]:
    return left[0].merge(right[0]), left[1] + right[1]


def merge_triangles(left: Array, right: Array) -> Array:
    return _triangle(np.vstack([left, right]))


def _triangle(matrix: Array) -> Array:
    rows, columns = matrix.shape
    if rows < columns:
        matrix = np.vstack([matrix, np.zeros((columns - rows, columns))])
    return triangle_of(matrix)
