"""Ranks: of any values, and along each driver, shared by the scenes that have the same rows."""

from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array
from slopewise.caching import cached_property

# Up to this many possible values for each row, counting them is quicker than sorting.
_SPARSE = 10


@dataclass(frozen=True)
class Ranking:
    values: Array
    """Drivers by rows."""

    @cached_property
    def sorting(self) -> Array:
        """For each driver, the rows from its lowest value to its highest."""
        return self.values.argsort(axis=1)

    @cached_property
    def ordered(self) -> Array:
        return np.sort(self.values, axis=1)

    @cached_property
    def _rises(self) -> Array:
        return np.asarray(self.ordered[:, 1:] > self.ordered[:, :-1])

    @cached_property
    def distinct(self) -> Array:
        return np.asarray(1 + self._rises.sum(axis=1))

    @cached_property
    def ranks(self) -> Array:
        """Each driver's ranks, from 0 to 1, with equal values sharing theirs."""
        ranks, count = np.empty(self.values.shape), self.values.shape[1]
        for row, rises in enumerate(self._rises):
            edges = np.concatenate([[0], rises.nonzero()[0] + 1, [count]])
            shared = (edges[1:] + edges[:-1]) / (2 * count)
            ranks[row, self.sorting[row]] = shared.repeat(edges[1:] - edges[:-1])
        return ranks


def numbered_in_order(values: Array) -> tuple[int, Array]:
    """How many different values there are, and each one's place among them."""
    shifted = values - np.float64(values.min())
    if shifted.max() > _SPARSE * len(values) or (values > np.floor(values)).any():
        distinct, places = np.unique(values, return_inverse=True)
        return len(distinct), places
    steps = shifted.astype(np.intp)
    so_far = (np.bincount(steps) > 0).cumsum()
    return int(so_far[-1]), so_far[steps] - 1


def centred_ranks(values: Array) -> Array:
    """Ranks less their mean; equal values share theirs."""
    places = numbered_in_order(values)[1]
    rows = np.bincount(places)
    return np.asarray((rows.cumsum() - (rows + len(values)) / 2)[places])
