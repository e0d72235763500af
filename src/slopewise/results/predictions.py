"""What `Fit.predict` returns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.errors import DataError
from slopewise.files import PathLike
from slopewise.pipeline.result import Result
from slopewise.prediction.new_rows import new_table
from slopewise.prediction.predictions import Forecast, Prediction
from slopewise.prediction.typed_rows import combinations
from slopewise.results.shown import Shown
from slopewise.tables.options import ReadOptions
from slopewise.tables.table import TypedTable
from slopewise.views import documents, frames, terminal_jobs
from slopewise.views.page import Page

if TYPE_CHECKING:
    from slopewise.views.figure import Figure


class Predictions(Forecast, Shown):
    """A sequence with one `Prediction` for each new row, in order."""

    def __init__(self, result: Result, table: TypedTable, at: Mapping[str, Sequence[Any]]) -> None:
        super().__init__(result, table, at)
        self.refuse_undefined()

    @classmethod
    def of(
        cls, result: Result, data: Any, at: Mapping[str, Any] | None, options: ReadOptions
    ) -> "Predictions":
        if (data is None) == (not at):
            raise DataError("Give either a table of new rows, or values as --at COLUMN=VALUE.")
        typed = combinations(result, at, options) if at else {}
        predictions = cls(result, new_table(result, typed or data, options), typed)
        if typed:
            predictions.refuse_unseen()
        return predictions

    @cached_property
    def predictions(self) -> tuple[Prediction, ...]:
        return tuple(self.records())

    def __len__(self) -> int:
        return self.table.length

    def __iter__(self) -> Iterator[Prediction]:
        return self.records()

    def __getitem__(self, place: int) -> Prediction:
        return self.predictions[place]

    @property
    def estimates(self) -> Array:
        """As printed: of y, where the target is log(y). NaN in a row that has no prediction."""
        return self.in_own_units(self.fitted_scale_estimates)

    @property
    def fitted_scale_estimates(self) -> Array:
        """Of the target as the formula has it, such as log(y)."""
        return np.concatenate([batch.estimates for batch in self.batches()])

    def to_frame(self) -> pl.DataFrame:
        return pl.concat(self.frames())

    def write_rows(self, path: PathLike) -> None:
        """`to_frame()` as CSV, TSV or Parquet, written a chunk at a time."""
        frames.write_frames(self.frames(), path, (*self.result.inputs, *self.table.inputs))

    def plot(self) -> "Figure":
        """The fit pushed as far as the new rows, with each prediction and its interval."""
        from slopewise.figures.forecast_panels import predictions_panel
        from slopewise.views.figure import Figure

        return Figure([predictions_panel(self)], (*self.result.inputs, *self.table.inputs))

    def to_dict(self) -> dict[str, Any]:
        return documents.prediction_document(self)

    def show_on(self, page: Page) -> None:
        terminal_jobs.show_predictions(page, self)
