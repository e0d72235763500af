"""Which columns' empty cells cost a fit its rows, and how many would come back without them."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import FitError
from slopewise.formula.expressions import columns_of
from slopewise.model.spec import Spec, missing_in
from slopewise.tables.chunks import Chunk, Table
from slopewise.tables.columns import name_of
from slopewise.words import counted, listed

# A loss is large from this share of the rows, or from half where it is under this many rows.
_LARGE_SHARE, _FEW_ROWS = 0.2, 10
# Columns are blamed, the emptiest first, until they account for this share of the loss.
_MOST = 0.8
_NAMED = 12


@dataclass(frozen=True)
class RowLoss:
    offered: int
    """The rows that were not left out as asked."""
    lost: int
    target: dict[str, int]
    others: dict[str, int]
    """The columns to blame, and how many cells each lacks."""
    back: int
    """The rows that a fit without `others` would regain."""

    @property
    def is_large(self) -> bool:
        return is_large(self.lost, self.offered)

    @property
    def columns(self) -> dict[str, int]:
        return dict(sorted((self.target | self.others).items(), key=lambda pair: -pair[1]))

    @property
    def cause(self) -> str:
        (name, count), *rest = self.columns.items()
        gaps = [f"{name} is missing in {counted(count, 'row')}"]
        gaps += [f"{name} in {count:,}" for name, count in rest]
        left = f"{self.offered - self.lost:,} of {counted(self.offered, 'row')}"
        return f"Missing values leave {left}: {listed(gaps, _NAMED)}."

    @property
    def remedy(self) -> str:
        if not self.back:
            return ""
        come = "comes" if self.back == 1 else "come"
        return f" Without {listed(self.others, _NAMED)}, {counted(self.back, 'row')} {come} back."


def is_large(lost: int, offered: int) -> bool:
    return lost >= offered * (_LARGE_SHARE if lost >= _FEW_ROWS else 0.5)


def row_loss(table: Table, spec: Spec) -> RowLoss | None:
    names = list(dict.fromkeys(map(name_of, spec.keys)))
    counts = table.fold(partial(_gap_counts, spec, names), operator.add)
    gaps = {name: count for name, count in zip(names, counts.tolist(), strict=True) if count}
    if not gaps:
        return None
    # No fit can do without the target, so it is the last column to go.
    target = {name: gaps.pop(name) for name in columns_of(spec.formula.target) if name in gaps}
    order = sorted(gaps, key=lambda name: -gaps[name])
    needs = table.fold(partial(_columns_to_drop, spec, [*order, *target]), operator.add)
    lost, back = int(needs[1:].sum()), np.append(0, needs[1 : len(order) + 1].cumsum())
    hopeless = lost - int(back[-1])
    if hopeless < (1 - _MOST) * lost:
        target, hopeless = {}, 0
    enough = int(back.searchsorted(_MOST * lost - hopeless))
    others = {name: gaps[name] for name in order[:enough]}
    return RowLoss(int(needs.sum()), lost, target, others, int(back[enough]))


@contextmanager
def naming_lost_rows(table: Table, spec: Spec) -> Iterator[None]:
    """Whatever is wrong with the usable rows may follow from the loss of the others."""
    try:
        yield
    except FitError as error:
        if not (loss := row_loss(table, spec)):
            raise
        message = f"{error} {loss.cause}"
        if loss.lost == loss.offered:
            message = f"{error}{loss.remedy}"  # It has named the columns already.
        elif loss.is_large:
            message = f"{loss.cause}{loss.remedy} In the rows that are left: {error}"
        raise FitError(message) from None


def _gaps(spec: Spec, names: list[str], chunk: Chunk) -> Array:
    """For each column, whether each row that was offered lacks it."""
    gaps = np.zeros((len(names), len(chunk)), bool)
    for key in spec.keys:
        if name_of(key) in names:
            gaps[names.index(name_of(key))] |= missing_in(chunk.values[key])
    return np.delete(gaps, chunk.places_of(spec.without), axis=1)


def _gap_counts(spec: Spec, names: list[str], chunk: Chunk) -> Array:
    return np.asarray(_gaps(spec, names, chunk).sum(axis=1))


def _columns_to_drop(spec: Spec, names: list[str], chunk: Chunk) -> Array:
    """How many rows are whole once the first 0, 1, 2, ... of these columns are gone."""
    gaps = _gaps(spec, names, chunk)
    last = np.where(gaps.any(axis=0), len(names) - gaps[::-1].argmax(axis=0), 0)
    return np.bincount(last, minlength=len(names) + 1)
