"""How far given rows lie from a refit."""

from dataclasses import replace

import numpy as np

from slopewise.arrays import NO_ROWS, Array
from slopewise.checks.case import Case
from slopewise.checks.finding import Refit
from slopewise.formula.expressions import evaluate
from slopewise.model.measures import Measurer
from slopewise.model.spec import Spec, usable
from slopewise.tables.chunks import Chunk

# A row is far if it misses by this many residual SDs, and by more than this share of the others.
_FAR_SCORE, _FARTHER_THAN = 2.0, 0.85


def unlogged(misses: Array, spec: Spec, chunk: Chunk) -> Array:
    """Misses in the log of the spec's target, as misses in that target."""
    return np.asarray(evaluate(spec.formula.target, chunk.values) * -np.expm1(-misses.clip(-50)))


def misses_from(case: Case, refit: Refit, rows: Array) -> tuple[Array, Array]:
    """In the working units of the user's model, and in the refit's residual SDs."""
    return _misses(case, refit, case.table_for(case.spec_of(refit)).take(rows))


def are_far(case: Case, refit: Refit, rows: Array) -> Array:
    """Weights or a log of our own can make much of a row that lies close to the line."""
    wider = case.for_spec(case.spec_of(refit))
    sample, named = wider.sample, wider.table.take(rows)
    rest = ~(sample.standout | np.isin(sample.chunk.numbers(), refit.without))
    usual = _sizes(case, refit, sample.chunk.at(np.flatnonzero(rest)))[0]
    sizes, scores = _sizes(case, refit, named)
    return np.asarray((scores >= _FAR_SCORE) & (sizes > np.quantile(usual, _FARTHER_THAN)))


def _sizes(case: Case, refit: Refit, chunk: Chunk) -> tuple[Array, Array]:
    misses, scores = _misses(case, refit, chunk)
    weights = usable(case.spec, chunk, gapless=True).weights
    return np.abs(misses) * (1 if weights is None else np.sqrt(weights)), scores


def _misses(case: Case, refit: Refit, chunk: Chunk) -> tuple[Array, Array]:
    spec, theirs = case.spec_of(refit), refit.model
    columns = case.table_for(spec).columns
    with np.errstate(all="ignore"):
        rows = Measurer(replace(spec, without=NO_ROWS), theirs, columns).measure(chunk)
        misses = theirs.design.target.size(rows.residuals)
        if refit.formula.target != case.spec.formula.target:
            misses = unlogged(misses, case.spec, chunk)
        scores = np.abs(rows.weighted) / theirs.noise
    return np.nan_to_num(case.model.design.target.working_size(misses)), np.nan_to_num(scores)
