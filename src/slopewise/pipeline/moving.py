"""The same fit after some of its points have been moved."""

from collections.abc import Mapping, Sequence

import numpy as np

from slopewise import limits, words
from slopewise.errors import DataError, FitError, LimitError
from slopewise.formula.expressions import columns_of
from slopewise.pipeline.binding import Bound
from slopewise.pipeline.fitting import fit_spec
from slopewise.pipeline.refitting import in_units_of
from slopewise.pipeline.result import Result
from slopewise.tables.chunks import Chunk, concatenated
from slopewise.tables.columns import Key

Moves = Mapping[int, float | Sequence[float]]
"""By row number: a new y, or a new x and y, in the fit's present units."""


def moved(result: Result, moves: Moves) -> Result:
    data, (x, y) = result.require_data(), _movable(result)
    whole = concatenated(list(data.table.chunks()))
    values = {key: held.copy() for key, held in whole.values.items()}
    for row, place in moves.items():
        if row not in data.case.sample.chunk.numbers():
            raise DataError(f"Row {row} is not in the fit, so it cannot move. Rows count from 1.")
        new = np.atleast_1d(np.asarray(place, float))
        if len(new) not in (1, 2) or not np.isfinite(new).all():
            raise DataError(f"Move row {row} to a new {y}, or to a new {x} and {y}.")
        if len(new) == 2 and result.model.design.variables[x].kind == "time":
            raise DataError(f"{x} is a time, so give only the new {y}.")
        for key, value in zip((y, x), new[::-1], strict=False):
            values[key][whole.numbers() == row] = result.setting.unconverted(key, value)
    table = data.table.only(Chunk(values, whole.rows))
    setting = result.setting.before_replaying(lambda _: True)
    bound = Bound(table, (data.spec,), setting, data.labels, data.spares, data.choice)
    return in_units_of(result, fit_spec(bound, data.spec, checks=False))


def _movable(result: Result) -> tuple[Key, Key]:
    model, design = result.model, result.model.design
    targets = columns_of(design.formula.target)
    if len(design.inputs) != 1 or len(targets) != 1 or design.inputs[0] not in model.ranges:
        raise FitError('A point is moved in a fit of one number on another, as in "y ~ x".')
    if not result.setting.least_squares:
        raise FitError("This model was not fitted by least squares, so it cannot be refitted.")
    if model.totals.rows > limits.MOVED_ROWS:
        rows = words.counted(model.totals.rows, "row")
        raise LimitError(f"A point is moved among up to {limits.MOVED_ROWS}; this fit has {rows}.")
    return design.inputs[0], targets[0]
