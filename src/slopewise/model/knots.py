"""Placing each spline's knots, in one pass whose result no order or chunking of rows changes."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import FitError
from slopewise.formula.expressions import Expression, Name, braced, evaluate
from slopewise.formula.tree import SPLINE_SIZES, Factor
from slopewise.model.encoding import REMEDY, refuse_undefined
from slopewise.model.spec import Dropped, Spec, usable
from slopewise.model.splines import Spline
from slopewise.tables.chunks import Chunk, Table
from slopewise.words import counted

# Up to this many different values are counted one by one; more are pooled with their neighbours.
_MOST_VALUES = 8192


@dataclass(frozen=True)
class Tally:
    """How many rows have each value. Values alike but for their last `bits` count as the least."""

    values: Array
    counts: Array
    highest: float
    bits: int = 0

    @classmethod
    def of(cls, values: Array, counts: Array | None, highest: float, bits: int = 0) -> "Tally":
        if counts is None:
            values, counts = np.sort(values), np.ones(len(values))
        else:
            order = values.argsort(kind="stable")
            values, counts = values[order], counts[order]
        if not len(values):
            return cls(values, counts, highest, bits)
        patterns = (values + 0.0).view(np.uint64)  # Adding zero turns -0 into 0.
        differences = patterns[1:] ^ patterns[:-1]
        if len(differences) >= _MOST_VALUES:
            too_fine = np.partition(differences, -_MOST_VALUES)[-_MOST_VALUES]
            bits = max(bits, int(too_fine).bit_length())
        firsts = np.append(0, np.flatnonzero(differences >> np.uint64(bits)) + 1)
        return cls(values[firsts], np.add.reduceat(counts, firsts), highest, bits)

    def merge(self, other: "Tally") -> "Tally":
        values, counts = np.append(self.values, other.values), np.append(self.counts, other.counts)
        highest, bits = max(self.highest, other.highest), max(self.bits, other.bits)
        return Tally.of(values, counts, highest, bits)

    def knots(self, size: int) -> Array:
        """The ends and the evenly spaced quantiles between them, unless ties put two together."""
        values, reached = np.append(self.values[:-1], self.highest), self.counts.cumsum()
        ranks = (reached[-1] - 1) * np.arange(size + 1) / size
        below, above = (reached.searchsorted(r, "right") for r in (np.floor(ranks), np.ceil(ranks)))
        if np.diff(below).all():
            return np.asarray(values[below] + ranks % 1 * (values[above] - values[below]))
        return np.asarray(values[[0, *(1 + _spread(self.counts[1:-1], size - 1)), -1]])


def _spread(counts: Array, wanted: int) -> Array:
    """Different places at even quantiles, once no pile counts for more than one knot's share."""
    piles = np.sort(counts)[::-1][:wanted]
    share = ((counts.sum() - piles.cumsum() + piles) / (wanted - np.arange(wanted))).min()
    reached, steps = np.minimum(counts, share).cumsum(), np.arange(wanted)
    places = reached.searchsorted(reached[-1] * (steps + 1) / (wanted + 1))
    room = np.minimum(np.maximum.accumulate(places - steps), len(counts) - wanted)
    return np.asarray(room + steps)


Tallies = tuple[list[Tally], Dropped]


def tallied(table: Table, spec: Spec, factors: tuple[Factor, ...]) -> Tallies:
    return table.fold(partial(_tallies, spec, [factor.base for factor in factors]), _merged)


def _tallies(spec: Spec, bases: list[Expression], chunk: Chunk) -> Tallies:
    used = usable(spec, chunk)
    refuse_undefined(bases, used.chunk, REMEDY)
    each = (np.asarray(evaluate(base, used.chunk.values), np.float64) for base in bases)
    return [Tally.of(v, used.counts, v.max(initial=-np.inf)) for v in each], used.dropped


def _merged(left: Tallies, right: Tallies) -> Tallies:
    return list(map(Tally.merge, left[0], right[0])), left[1].merge(right[1])


def spline_for(factor: Factor, tally: Tally) -> Spline:
    if (different := len(tally.values)) > factor.spline:
        return Spline(tuple(tally.knots(factor.spline).tolist()))
    plain = Factor(factor.base)
    remedy = f"Write {plain.spelled()} without the spline."
    if different - 1 in SPLINE_SIZES:
        levels = f" or C({braced(plain.spelled())})" * isinstance(factor.base, Name)
        remedy = f"Write {Factor(factor.base, spline=different - 1).spelled()}{levels}."
    raise FitError(
        f"{factor.spelled(str)} needs {factor.spline + 1} different values of "
        f"{plain.spelled(str)}, and the usable rows have only {counted(different, 'value')}. "
        + remedy
    )
