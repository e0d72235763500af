"""Absorbed effects: what each level adds to every working column, to be taken out again."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from slopewise.arrays import NO_ROWS, Array
from slopewise.caching import cached_property
from slopewise.tables.columns import AsGroups, Key


@dataclass(frozen=True)
class Effect:
    name: str
    masses: Array
    """Each level's weight; 0 for one that no fitted row has."""
    shifts: Array
    """A row for each working column but the constant, the target last; a column for each level."""
    sets: Array | None = None
    """Where no chain of rows links all the levels, the linked set that each is in."""
    implied: bool = False
    """Whether another absorbed column already tells these levels apart, as firms do states."""
    lone: Array = field(default_factory=lambda: NO_ROWS)
    """The levels that have one row. It is not saved."""

    def __post_init__(self) -> None:
        # With a level's shifts side by side, looking them all up misses the cache only once.
        object.__setattr__(self, "shifts", np.asfortranarray(self.shifts))

    @property
    def key(self) -> AsGroups:
        return AsGroups(self.name)

    @cached_property
    def is_lone(self) -> Array:
        return np.bincount(self.lone, minlength=len(self.masses)) > 0

    @property
    def levels(self) -> int:
        return int(np.count_nonzero(self.masses))


@dataclass(frozen=True)
class Absorbed:
    effects: tuple[Effect, ...]
    df: int
    """How many coefficients they stand for, beyond the intercept."""
    total: float
    """The target's working sum of squares about its mean, before they are taken out."""
    singletons: int = 0

    @property
    def needed(self) -> list[Effect]:
        return [effect for effect in self.effects if not effect.implied]

    def take_out(self, dense: Array, values: Mapping[Key, Array]) -> None:
        for effect in self.effects:
            dense[1:] -= effect.shifts.T.take(values[effect.key], axis=0).T

    def is_singleton(self, values: Mapping[Key, Array]) -> Array:
        """Whether each row is the only one of some level."""
        return np.asarray(np.any([e.is_lone[values[e.key]] for e in self.effects], axis=0))

    def leverage(self, values: Mapping[Key, Array], weights: Array | float) -> Array:
        """What the levels' own means give a row: exact for one column, or for a balanced panel."""
        rooms = [1 - weights / effect.masses.take(values[effect.key]) for effect in self.needed]
        return np.asarray(1 - math.prod(rooms))
