"""Sums for each of very many levels, at a cost that is linear however the rows are chunked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array

Quantities = Array | Sequence[Array]
"""For each quantity, its value in each row."""
_ROWS_A_LEVEL, _MOST_WAITING = 4, 2**19


@dataclass(frozen=True)
class LevelSums:
    """Rows wait until there are enough of them, since summing costs a step a level."""

    levels: int
    waiting: tuple[tuple[Array, Quantities], ...] = ()
    sums: Array | None = None

    @classmethod
    def of(cls, levels: int, codes: Array, values: Quantities) -> "LevelSums":
        return cls(levels, ((codes, values),))._settled()

    def __add__(self, other: "LevelSums") -> "LevelSums":
        held = [part.sums for part in (self, other) if part.sums is not None]
        sums = held[0] + held[1] if len(held) == 2 else next(iter(held), None)
        return LevelSums(self.levels, self.waiting + other.waiting, sums)._settled()

    def _settled(self) -> "LevelSums":
        enough = max(self.levels / 2, min(_ROWS_A_LEVEL * self.levels, _MOST_WAITING))
        few = sum(len(codes) for codes, _ in self.waiting) < enough
        return self if few else LevelSums(self.levels, (), self.total())

    def total(self) -> Array:
        """A row for each quantity and a column for each level."""
        if not self.waiting:
            assert self.sums is not None
            return self.sums
        sums = np.empty((len(self.waiting[0][1]), self.levels))
        places = [codes.astype(np.intp, copy=False) for codes, _ in self.waiting]
        # A quantity at a time, so that its sums stay in the processor's cache.
        for quantity, row in enumerate(sums):
            row[:] = 0 if self.sums is None else self.sums[quantity]
            for codes, (_, values) in zip(places, self.waiting, strict=True):
                np.add.at(row, codes, np.asarray(values[quantity], float))
        return sums


def add_each(left: list[LevelSums], right: list[LevelSums]) -> list[LevelSums]:
    return [one + other for one, other in zip(left, right, strict=True)]
