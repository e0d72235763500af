"""Which absorbed levels are linked by chains of rows, and so how many effects are free."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from slopewise.arrays import Array
from slopewise.model.levels import Levels
from slopewise.tables.chunks import Chunk, Table
from slopewise.tables.columns import AsGroups

_FEWEST_LINKS = 1_000_000


@dataclass(frozen=True)
class Linkage:
    """How rows link the levels of each pair of absorbed columns."""

    counts: Array
    """The number of linked sets of each pair; on the diagonal, each column's number of levels."""
    labels: dict[tuple[int, int], list[Array]]
    """Each level's set, for the pairs that have several."""

    @classmethod
    def of(cls, table: Table, levels: Levels, present: list[Array]) -> "Linkage":
        keys, counts, split = list(levels.sizes), np.diag([held.sum() for held in present]), {}
        for first, second in combinations(range(len(keys)), 2):
            one, other = keys[first], keys[second]
            nodes = levels.sizes[one] + levels.sizes[other]
            if levels.crossings:
                links = [_cell_links(levels.crossings[first, second])]
            else:
                merge = partial(_merge_links, nodes)
                links = table.fold(partial(_links, levels, one, other), merge)
            labels = _labels(nodes, links)
            held = labels[np.append(present[first], present[second])]
            counts[first, second] = counts[second, first] = np.count_nonzero(np.bincount(held))
            if counts[first, second] > 1:
                split[first, second] = np.split(labels, [levels.sizes[one]])
        return cls(counts, split)

    @property
    def free(self) -> int:
        """Each linked set costs one effect, along the tree of pairs that have the most sets.

        That is exact for two columns and for nested ones, and may count too many for others.
        """
        joined, rest, tied = [0], set(range(1, len(self.counts))), 0
        while rest:
            sets, column = max((self.counts[joined, each].max(), each) for each in rest)
            joined.append(column)
            rest.remove(column)
            tied += sets
        return int(self.counts.trace() - tied)

    @property
    def implied(self) -> list[bool]:
        """Whether each column follows from a finer one, or repeats an earlier one."""
        sizes = self.counts.diagonal().tolist()
        return [
            any(
                sets == size and (sizes[other], -other) > (size, -column)
                for other, sets in enumerate(self.counts[column].tolist())
            )
            for column, size in enumerate(sizes)
        ]

    @property
    def sets(self) -> list[Array | None]:
        """Those of the most divided pair. A nested pair is always divided, so it comes last."""
        implied = self.implied
        sets: list[Array | None] = [None] * len(implied)
        if self.labels:
            pair = max(self.labels, key=lambda p: (-implied[p[0]] - implied[p[1]], self.counts[p]))
            sets[pair[0]], sets[pair[1]] = self.labels[pair]
        return sets


def _links(levels: Levels, one: AsGroups, other: AsGroups, chunk: Chunk) -> list[Array]:
    values = levels.used(chunk).chunk.values
    return [np.array([values[one], values[other] + levels.sizes[one]])]


def _cell_links(shared: Array) -> Array:
    """A link for each cell in use. The rows that share the fullest column act as one."""
    used = shared > 0
    column = int(np.count_nonzero(used, axis=0).argmax())
    hubs = np.flatnonzero(used[:, column])
    reached = used[hubs].any(axis=0)
    used[hubs] = False
    used[hubs[0]] = reached
    used[hubs, column] = True
    ones, others = np.divmod(np.flatnonzero(used), used.shape[1])
    return np.array([ones, others + len(used)])


def _merge_links(nodes: int, left: list[Array], right: list[Array]) -> list[Array]:
    """Too many links are replaced by one from each level to the first of its set."""
    links = left + right
    if sum(part.shape[1] for part in links) <= max(2 * nodes, _FEWEST_LINKS):
        return links
    labels = _labels(nodes, links)
    firsts = np.unique(labels, return_index=True)[1]
    return [np.array([np.arange(nodes), firsts[labels]], np.int32)]


def _labels(nodes: int, links: list[Array]) -> Array:
    from scipy.sparse import coo_array, csgraph

    ends = np.hstack(links)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(nodes, nodes))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1])
