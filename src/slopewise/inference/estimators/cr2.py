"""Clustered errors that are safe with few or uneven groups (Bell and McCaffrey).

With Z a group's rows of the orthonormal columns, its score Zᵀe is enlarged to Zᵀ(I − ZZᵀ)^(−1/2) e,
and each coefficient has Satterthwaite's degrees of freedom.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from slopewise.arrays import Array, column_squares, row_squares, triangle_of
from slopewise.inference.clustered import Clustered
from slopewise.inference.covariance import Covariance, Freedom, directions
from slopewise.inference.index import Index
from slopewise.model.level_sums import LevelSums
from slopewise.model.measures import Measurer, Measures

# Past these, each group's leverage is taken to first order, which needs only its sums.
_MOST_GROUPS, _MOST_CELLS = 5000, 20_000_000
_PINNED = 1e-8


@dataclass(frozen=True)
class _Rows:
    """Rows by group. A long group is replaced by R of its QR, which has its cross-products."""

    most: int
    codes: Array
    rows: Array

    def __add__(self, other: "_Rows") -> "_Rows":
        both = _Rows(
            self.most, np.append(self.codes, other.codes), np.vstack([self.rows, other.rows])
        )
        return both.shortened()

    def shortened(self) -> "_Rows":
        if len(self.codes) <= self.most:
            return self
        roots = [(codes, triangle_of(stack)) for codes, stack in self.stacks()]
        codes = np.concatenate([np.repeat(codes, root.shape[1]) for codes, root in roots])
        rows = np.vstack([root.reshape(-1, root.shape[2]) for _, root in roots])
        return _Rows(self.most, codes, rows)

    def stacks(self) -> Iterator[tuple[Array, Array]]:
        """Groups of about one size at a time, padded with zeros, for LAPACK to take together."""
        # As 16 bits, which hold `_MOST_GROUPS`, codes are sorted by counting.
        sorting, sizes = (
            self.codes.astype(np.uint16).argsort(kind="stable"),
            np.bincount(self.codes),
        )
        codes = np.flatnonzero(sizes)
        sizes = sizes[codes]
        starts = sizes.cumsum() - sizes
        classes = np.ceil(np.log2(sizes))
        for alike in (classes == each for each in np.unique(classes)):
            steps = np.arange(sizes[alike].max())
            inside = steps < sizes[alike, None]
            stack = self.rows.take(sorting[starts[alike, None] + steps * inside], axis=0)
            stack[~inside] = 0
            yield codes[alike], stack


class CR2(Clustered):
    name = "CR2"

    def __init__(self, measurer: Measurer, index: Index) -> None:
        super().__init__(measurer, index)
        model, groups = measurer.model, index.groups // 2
        self._groups = groups
        self._directions = directions(model.loadings[model.solution.kept])[1]
        self._most_rows = 2 * groups * (model.rank + 2)
        cells = min(model.totals.rows, self._most_rows) * model.rank
        self._exact = groups <= _MOST_GROUPS and cells <= _MOST_CELLS

    def summarise(self, rows: Measures) -> _Rows | LevelSums:
        columns, codes = self.columns(rows), self.index_of(rows.used.chunk)
        if self._exact:
            return _Rows(self._most_rows, codes, columns.T).shortened()
        own = columns[:-2]
        shares = np.dot(self._directions, own)
        weighted = columns if rows.used.mass is None else columns * columns[-1]
        sums = [*(own * columns[-2]), *np.square(shares, out=shares), *weighted]
        return LevelSums.of(self.codes, codes, sums)

    def finish(self, summary: _Rows | LevelSums) -> Covariance:
        model = self.measurer.model
        found = self._of_rows(summary) if isinstance(summary, _Rows) else self._of_sums(summary)
        matrix, pinned, dfs, (misses, masses) = found
        cluster = self.cluster(len(masses))
        # The leverage of absorbed effects that cross the groups, taken as even.
        matrix *= 1 + self.crossing / (model.df + self.nested)
        covariance = Covariance(self.name, cluster.groups - 1, matrix, cluster=cluster)
        if pinned.any():
            # What one group alone decides leaves no residual, so it is given a typical group's.
            typical = max(model.noise**2, float(np.mean(np.square(misses) / masses)))
            covariance = replace(covariance, matrix=matrix + typical * pinned, pinned=pinned)
        dfs = np.where(covariance.rests_on_pinned(self._directions), np.inf, np.nan_to_num(dfs))
        dfs = dfs.clip(1, cluster.groups - 1)
        df = float(np.median(dfs[-len(model.telling) :]))
        return replace(covariance, df=df, freedom=Freedom(self._directions, dfs))

    def _of_rows(self, summary: _Rows) -> tuple[Array, Array, Array, Array]:
        """The matrix, the directions that one group decides, the dfs, and each group's sums."""
        scores, pinned, sums, parts = [], [], [], []
        # Absorbed effects that cross the groups hand a share of each one's leverage to the rest.
        least = min(0.2, 1.5 / self._groups) if self.crossing else _PINNED
        for _, stack in summary.stacks():
            left, values, right = np.linalg.svd(stack[..., :-2], full_matrices=False)
            room = 1 - np.square(values)
            enlarged = values / np.sqrt(np.where(room < least, np.inf, room))
            along = enlarged * np.einsum("gmr,gm->gr", left, stack[..., -2])
            scores.append(np.einsum("gr,grk->gk", along, right))
            pinned.append(right[room < least])
            sums.append(np.einsum("gmj,gm->jg", stack[..., -2:], stack[..., -1]))
            parts.append((values * (room >= least), enlarged, right))
        score, lost = np.vstack(scores), np.vstack(pinned)
        dfs = np.zeros(len(self._directions))
        free = np.square(self._directions @ lost.T).sum(axis=1) <= 1e-9
        dfs[free] = _satterthwaite(parts, self._directions[free], len(score))
        return score.T @ score, lost.T @ lost, dfs, np.hstack(sums)

    def _of_sums(self, summary: LevelSums) -> tuple[Array, Array, Array, Array]:
        sums = summary.total()
        if not sums[-1].all():
            sums = sums.compress(sums[-1] > 0, axis=1)
        scores, shares, means = np.split(sums[:-2], 3)
        pinned = column_squares(means) > (1 - _PINNED) * sums[-1]
        own_level = means[:, pinned] / np.sqrt(sums[-1, pinned])
        lost = np.hstack([own_level, self._directions[shares.max(axis=1) > 1 - _PINNED].T])
        factor = len(sums[-1]) / max(1, len(sums[-1]) - 1)
        dfs = 1 / row_squares(shares) - 1
        return factor * (scores @ scores.T), lost @ lost.T, dfs, sums[-2:]


def _satterthwaite(parts: list[tuple[Array, Array, Array]], wanted: Array, groups: int) -> Array:
    """(tr Ω)² / tr Ω², where Ω is the covariance of the groups' scores under even, lone errors."""
    count, rank = wanted.shape
    thorough = groups * count * rank <= _MOST_CELLS
    diagonal, links = [], []
    for values, enlarged, right in parts:
        along = right @ wanted.T
        diagonal.append(np.square(values[..., None] * along).sum(axis=1))
        if thorough:
            links.append(right.transpose(0, 2, 1) @ ((values * enlarged)[..., None] * along))
    own = np.vstack(diagonal)
    trace, squares = own.sum(axis=0), np.square(own).sum(axis=0)
    if not thorough:
        return np.asarray(np.square(trace) / squares - 1)
    link = np.concatenate(links).transpose(2, 0, 1)
    side = link if groups < rank else link.transpose(0, 2, 1)
    between = np.square(side @ side.transpose(0, 2, 1)).sum(axis=(1, 2))
    between -= np.square(np.square(link).sum(axis=2)).sum(axis=1)
    return np.asarray(np.square(trace) / (squares + between))


ESTIMATOR = CR2
