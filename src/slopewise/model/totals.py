"""The first pass: cross-products and ranges, summed over chunks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import DataError
from slopewise.formula.expressions import Name
from slopewise.model.encoding import Encoder, refuse_undefined
from slopewise.model.spec import Dropped, Spec, Usable, missing_in, usable
from slopewise.tables.table import Chunk

_REMEDY = "Correct the data, change the formula, or leave such rows out with --without {rows}."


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
    def _unsummed(self) -> list[int]:
        design = self.encoder.design
        return [
            place
            for place, key in enumerate(design.numeric)
            if design.plain_slot(key) is None and Name(key) != design.formula.target
        ]

    def cross_products(self, chunk: Chunk) -> tuple[Totals, Array]:
        design = self.encoder.design
        with np.errstate(all="ignore"):
            # Ranges are needed anyway, and show a missing number at no further cost.
            lows, highs = self._ranges(chunk)
            others = (key for key in self.spec.keys if key not in design.numeric)
            gapless = not np.isnan(lows).any() and not any(
                missing_in(chunk.values[key]).any() for key in others
            )
            used = usable(self.spec, chunk, gapless=gapless)
            if used.dropped.count:
                lows, highs = self._ranges(used.chunk)
            gram = self.encoder.encode(used.chunk).matrix.gram(used.mass)
            if len(used.chunk) and not np.isfinite(gram.trace() + lows.sum() + highs.sum()):
                self._refuse(used)
        sums = np.zeros(len(lows))
        for place in self._unsummed:
            values = used.chunk.values[design.numeric[place]]
            sums[place] = values.sum() if used.mass is None else values @ used.mass
        observations = len(used.chunk) if used.counts is None else float(used.counts.sum())
        return Totals(len(used.chunk), observations, lows, highs, sums, used.dropped), gram

    def _ranges(self, chunk: Chunk) -> Array:
        columns = (chunk.values[key] for key in self.encoder.design.numeric)
        low, high = np.minimum.reduce, np.maximum.reduce
        return np.array([(low(c, initial=np.inf), high(c, initial=-np.inf)) for c in columns]).T

    def _refuse(self, used: Usable) -> None:
        design = self.encoder.design
        names = [Name(key) for key in design.numeric]
        refuse_undefined([*names, design.formula.target, *design.slots.bases], used.chunk, _REMEDY)
        raise DataError(
            "Some values are too large to square. Look for a wild cell, or use larger units."
        )

    def triangle(self, chunk: Chunk) -> Array:
        """R of this chunk's QR decomposition, for when cross-products would lose digits."""
        used = usable(self.spec, chunk)
        columns = self.encoder.in_slot_order(self.encoder.encode(used.chunk).matrix.spread_out())
        if used.mass is not None:
            columns = columns * np.sqrt(used.mass)
        return _triangle(columns.T)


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
    triangle: Array = np.linalg.qr(matrix, mode="r")
    return triangle
