"""Drawing the sample, so that it depends on neither row order, chunking nor units."""

from functools import partial

import numpy as np

from slopewise.arrays import NO_ROWS, Array, union
from slopewise.checks.scatter import Scatter, Scatterer
from slopewise.model.measures import Measurer
from slopewise.model.model import Model
from slopewise.model.sample import SAMPLE_ROWS, Sample
from slopewise.model.spec import usable
from slopewise.tables.chunks import Chunk, Table, concatenated, spread_rows
from slopewise.tables.columns import AsGroups

_WIDE_TERMS, _WIDE_SAMPLE_ROWS, _ROWS_A_TERM = 25, 3000, 8
_MOST_TIES, _SMALL_GROUP = 0.02, 200


def second_pass(table: Table, measurer: Measurer) -> tuple[Scatter, Sample]:
    model = measurer.model
    wide = model.rank > _WIDE_TERMS
    size = max(_WIDE_SAMPLE_ROWS, _ROWS_A_TERM * model.rank) if wide else SAMPLE_ROWS
    if model.totals.rows <= size:
        chunks = table.fold(partial(_usable_rows, measurer), list.__add__)
        measures = measurer.measure(concatenated(chunks))
        sample = Sample(measures.used.chunk, measures, 1.0, np.zeros(len(measures.residuals), bool))
        return Scatterer(measurer, 1.0).of(measures), sample
    rate = size / model.totals.rows
    scatter = table.fold(
        Scatterer(measurer, rate, whole := _small_groups(model)).summarise,
        partial(Scatter.merge, most_drawn=2 * size),
        measurer.encoder.lean_chunk_rows(2),
    )
    by_content = NO_ROWS if scatter.drawn is None else scatter.drawn
    by_place = spread_rows(table, int(len(table) * rate))
    standouts = union(scatter.far.rows, scatter.remote.rows, np.array([-scatter.top[1]]))
    if whole:
        standouts = _with_their_groups(table, whole, standouts, size)
    rows = measurer.measure(table.take(union(by_content, by_place, standouts)))
    chunk = rows.used.chunk
    # Equal rows are drawn all together or not at all, so a table with many needs the other draw.
    draws = (np.abs(rows.weighted[chunk.places_of(drawn)]) for drawn in (by_place, by_content))
    repeats = None
    if len(by_content) < size / 2 or (not whole and any(map(_has_many_ties, draws))):
        repeats, by_content = chunk.at(chunk.places_of(by_content)), by_place
    chunk = chunk.at(chunk.places_of(union(by_content, standouts)))
    standout = np.zeros(len(chunk), bool)
    standout[chunk.places_of(standouts)] = True
    return scatter, Sample(chunk, measurer.measure(chunk), rate, standout, repeats)


def _usable_rows(measurer: Measurer, chunk: Chunk) -> list[Chunk]:
    return [usable(measurer.spec, chunk).chunk if measurer.model.totals.dropped.count else chunk]


def _small_groups(model: Model) -> AsGroups | None:
    """Absorbed groups so small that a sample of rows would hold no two of one."""
    effects = model.design.absorbed.effects if model.design.absorbed else ()
    finest = max(effects, key=lambda effect: effect.levels, default=None)
    return finest.key if finest and model.totals.rows <= _SMALL_GROUP * finest.levels else None


def _with_their_groups(table: Table, key: AsGroups, rows: Array, most: int) -> Array:
    """An absorbed row is judged against the rest of its level, so those come too if they fit."""
    wanted = np.zeros(table.columns[key].size + 1, bool)  # The last is for a missing level.
    wanted[table.take(rows).values[key]] = True
    found = table.fold(
        lambda chunk: chunk.numbers(np.flatnonzero(wanted.take(chunk.values[key])))[: most + 1],
        lambda left, right: np.append(left, right)[: most + 1],
    )
    return found if len(found) <= most else rows


def _has_many_ties(values: Array) -> bool:
    return len(np.unique(values)) < (1 - _MOST_TIES) * len(values)
