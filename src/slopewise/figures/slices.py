"""The fit along one feature, with each of the others held at one value."""

from collections.abc import Mapping

import numpy as np

from slopewise.arrays import Array
from slopewise.formula.expressions import evaluate
from slopewise.pipeline.result import Result
from slopewise.prediction.predicting import Batch, Predictor
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Column, Key


def curve(
    result: Result,
    grid: Array,
    at: Mapping[Key, float],
    columns: Mapping[Key, Column] | None = None,
) -> tuple[Array, Batch]:
    """Where it has a value, along the feature that `at` lacks. `columns` explain `at`'s codes."""
    design = result.model.design
    key = next(key for key in design.features if key not in at)
    values = {key: grid, **{other: np.full(len(grid), value) for other, value in at.items()}}
    defined = np.all([np.isfinite(evaluate(base, values)) for base in design.bases], axis=0)
    known = {name: (columns or design.variables)[name] for name in values}
    chunk = Chunk(values, range(len(grid))).at(np.flatnonzero(defined))
    return grid[defined], Predictor(result, known).along_fit(chunk)
