"""What is to be fitted, and which rows that leaves."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from slopewise.arrays import NO_ROWS, Array
from slopewise.caching import cached_property, once_each
from slopewise.errors import DataError
from slopewise.formula.expressions import Expression, Name, columns_of, evaluate, spelled
from slopewise.formula.terms import Formula
from slopewise.formula.tree import Factor
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import AsCategory, AsGroups, Key, name_of
from slopewise.words import exact

LISTED_ROWS = 100
ASKED, WEIGHTLESS = "left out as asked", "zero weight"


def keys_of(factor: Factor) -> tuple[Key, ...]:
    """The table columns that a factor reads."""
    names = columns_of(factor.base)
    return (AsCategory(names[0], factor.season),) if factor.as_category else names


@once_each
def feature_keys(formula: Formula) -> tuple[Key, ...]:
    return tuple(dict.fromkeys(key for factor in formula.factors for key in keys_of(factor)))


@dataclass(frozen=True)
class Spec:
    formula: Formula
    weights: Expression | None = None
    counts: str | None = None
    order: str | None = None
    without: Array = field(default_factory=lambda: NO_ROWS)
    shared: tuple[Key, ...] = ()
    """Further columns that a row must have, so that rival models use the same rows."""
    until: float | None = None
    """Use only rows whose place in the order is below this."""
    cluster: AsGroups | None = None
    focus: tuple[str, ...] = ()
    baselines: tuple[tuple[Key, str], ...] = ()
    """The level that a category puts first, where the fitted rows have it."""
    sigma: Expression | None = None
    """The known SD of each target value. The weights are then 1 / sigma²."""

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        weights = columns_of(self.weights) if self.weights else ()
        named = (*columns_of(self.formula.target), *feature_keys(self.formula), *weights)
        groups = (*map(AsGroups, self.formula.absorbed), self.cluster)
        keys = (*named, *groups, self.counts, self.order, *self.shared)
        return tuple(dict.fromkeys(filter(None, keys)))

    @property
    def spent(self) -> set[str]:
        """The columns that it uses up. A season leaves the passing of time unused."""
        keys = (replace(self, shared=()) if self.shared else self).keys
        return {name_of(key) for key in keys if not (isinstance(key, AsCategory) and key.season)}


@dataclass(frozen=True)
class Dropped:
    count: int = 0
    rows: tuple[int, ...] = ()
    reasons: dict[str, int] = field(default_factory=dict)

    def merge(self, later: "Dropped") -> "Dropped":
        if not later.count:
            return self
        rows = (self.rows + later.rows)[:LISTED_ROWS]
        reasons = Counter(self.reasons) + Counter(later.reasons)
        return Dropped(self.count + later.count, rows, dict(sorted(reasons.items())))


@dataclass(frozen=True)
class Usable:
    """The rows of a chunk that enter the fit."""

    chunk: Chunk
    weights: Array | None
    counts: Array | None
    dropped: Dropped

    @cached_property
    def mass(self) -> Array | None:
        """Each row's whole weight in a sum of squares."""
        if self.weights is None or self.counts is None:
            return self.counts if self.weights is None else self.weights
        return np.asarray(self.weights * self.counts)


_NONE_DROPPED = Dropped()


def missing_in(values: Array) -> Array:
    return np.isnan(values) if values.dtype.kind == "f" else values < 0


def usable(spec: Spec, chunk: Chunk, *, gapless: bool = False) -> Usable:
    """`gapless` promises that no cell is missing, which saves looking."""
    reasons: dict[str, Array] = {}
    for key in () if gapless else spec.keys:
        if (gaps := missing_in(chunk.values[key])).any():
            reasons[f"missing {name_of(key)}"] = gaps
    if len(spec.without) and len(places := chunk.places_of(spec.without)):
        reasons[ASKED] = np.zeros(len(chunk), bool)
        reasons[ASKED][places] = True
    if spec.until is not None and spec.order:
        reasons["later"] = chunk.values[spec.order] >= spec.until
    weights = counts = None
    gone = np.logical_or.reduce(list(reasons.values())) if reasons else None
    if spec.sigma:
        _require_error_bars(spec.sigma, chunk, gone)
    if spec.weights:
        weights = np.broadcast_to(evaluate(spec.weights, chunk.values), len(chunk))
        _require_weights(weights, spec.weights, chunk, gone, "A weight is a finite number")
    if spec.counts:
        counts = chunk.values[spec.counts]
        whole = np.where(counts == np.rint(counts), counts, -1)
        _require_weights(whole, Name(spec.counts), chunk, gone, "A count is a whole number")
    for held in (weights, counts):
        if held is not None and not held.all():
            reasons[WEIGHTLESS] = reasons.get(WEIGHTLESS, False) | (held == 0)
            gone = np.logical_or.reduce(list(reasons.values()))
    if gone is None:
        return Usable(chunk, weights, counts, _NONE_DROPPED)
    lost, kept = np.flatnonzero(gone), np.flatnonzero(~gone)
    counted = {reason: int(np.count_nonzero(rows)) for reason, rows in sorted(reasons.items())}
    dropped = Dropped(len(lost), tuple(chunk.numbers(lost[:LISTED_ROWS]).tolist()), counted)
    weights, counts = (None if held is None else held[kept] for held in (weights, counts))
    return Usable(chunk.at(kept), weights, counts, dropped)


def _require_error_bars(sigma: Expression, chunk: Chunk, gone: Array | None) -> None:
    values = np.broadcast_to(evaluate(sigma, chunk.values), len(chunk))
    bad = ~(np.isfinite(values) & (values > 0))
    if len(places := np.flatnonzero(bad if gone is None else bad & ~gone)[:1]):
        row = chunk.numbers(places)[0]
        remedy = f", or leave the row out with --without {row}" * bool(columns_of(sigma))
        raise DataError(
            f"The error bar is {exact(values[places[0]])} in row {row}. It must be a finite "
            f"number above zero. Correct it{remedy}."
        )


def _require_weights(
    values: Array, expression: Expression, chunk: Chunk, gone: Array | None, rule: str
) -> None:
    if not len(values) or (values.min() >= 0 and values.max() < np.inf):
        return
    bad = ~(np.isfinite(values) & (values >= 0))
    places = np.flatnonzero(bad if gone is None else bad & ~gone)[:1]
    if len(places):
        row = chunk.numbers(places)[0]
        value = np.broadcast_to(evaluate(expression, chunk.values), len(chunk))[places[0]]
        raise DataError(
            f"{spelled(expression, str)} is {exact(value)} in row {row}. {rule} and is never "
            f"negative. Correct it, or leave the row out with --without {row}."
        )
