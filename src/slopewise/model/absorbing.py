"""Solving for absorbed effects by conjugate gradients, with memory for levels and not rows."""

from functools import partial

import numpy as np

from slopewise.arrays import Array
from slopewise.errors import FitError
from slopewise.model.effects import Absorbed, Effect
from slopewise.model.encoding import Encoder
from slopewise.model.levels import Levels
from slopewise.model.linkage import Linkage
from slopewise.model.spec import Spec, Usable
from slopewise.tables.chunks import Table
from slopewise.tables.columns import AsGroups

# What the levels may still explain of a column, relative to its size. It enters a slope squared.
TOLERANCE = 1e-11
_MOST_STEPS = 20_000


def absorb(
    table: Table, spec: Spec, encoder: Encoder, gram: Array, *, gapless: bool
) -> tuple[Absorbed, Array]:
    """The effects, and what they leave of `gram`, the cross-products of the working columns."""
    keys = map(AsGroups, spec.formula.absorbed)
    levels = Levels(spec, {key: table.columns[key].size for key in keys}, gapless)
    means = gram[0, 1:] / gram[0, 0]
    sums = levels.sums(table, partial(_centred, encoder, means))
    rows, masses, left = sums[0], sums[-len(gram)], sums[-len(means) :]
    levels = levels.crossed(table)
    shifts, explained = _solve(table, levels, masses, left, TOLERANCE**2 * gram.diagonal()[1:])
    within = gram.copy()
    within[1:, 1:] -= explained
    linkage = Linkage.of(table, levels, levels.split(masses > 0))
    lone = [np.flatnonzero(part) for part in levels.split(rows == 1)]
    names, weights = spec.formula.absorbed, levels.split(masses.copy())
    effects = map(Effect, names, weights, levels.split(shifts), linkage.sets, linkage.implied, lone)
    total = max(0.0, float(gram[-1, -1] - gram[0, -1] * means[-1]))
    return Absorbed(tuple(effects), linkage.free - 1, total, sum(map(len, lone))), within


def _centred(encoder: Encoder, means: Array, used: Usable) -> list[Array]:
    """The count of rows if it is not the weight, the weight, and the weighted centred columns."""
    dense = encoder.encode(used.chunk).matrix.dense
    dense[1:] -= means[:, None]
    if used.mass is not None:
        dense *= used.mass
    if used.weights is None:
        return [*dense]
    return [np.ones(len(used.chunk)) if used.counts is None else used.counts, *dense]


def _solve(
    table: Table, levels: Levels, masses: Array, left: Array, enough: Array
) -> tuple[Array, Array]:
    """Every column's shifts at once, and the cross-products that they explain.

    Level means precondition it, and are the answer for one absorbed column.
    """
    inverse = 1 / np.where(masses > 0, masses, np.inf)
    if len(levels.sizes) == 1:
        shifts = left * inverse
        return shifts, shifts @ left.T
    shifts, direction = np.zeros_like(left), left * inverse
    explained = np.zeros((len(left), len(left)))
    sizes = np.einsum("ij,ij->i", left, direction)
    for _ in range(_MOST_STEPS):
        if not len(open_ := np.flatnonzero(sizes > enough)):
            return shifts, explained
        images = levels.images(table, masses, direction, open_)
        # In place and a column at a time: with millions of levels, copies are the main cost.
        for column, image in zip(open_, images, strict=True):
            heading, rest, before = direction[column], left[column], sizes[column]
            step = before / (heading @ image)
            shifts[column] += step * heading
            # This move changes the column's product with what is left of every other.
            gained = step * (left @ heading)
            explained[column] += gained
            explained[:, column] = explained[column]
            rest -= step * image
            sizes[column] = rest @ (means := rest * inverse)
            heading *= sizes[column] / before
            heading += means
        del images, image
    raise FitError(
        "The absorbed columns are linked by too few rows for their effects to be told apart. "
        "Absorb fewer columns, or keep only the rows of levels that are well linked."
    )
