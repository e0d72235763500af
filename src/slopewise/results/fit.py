"""A fit: what `slopewise.fit` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Unpack

import polars as pl

from slopewise.arrays import Array
from slopewise.files import PathLike, write_text
from slopewise.inference.choice import level_of
from slopewise.inference.delta import covariance_matrix
from slopewise.model.categories import category_for_means
from slopewise.narrative.answers import Answer, answer, require_answers
from slopewise.pipeline.request import FileOptions, questions_of, read_options
from slopewise.pipeline.result import Result
from slopewise.results.shown import Shown
from slopewise.views import brief, documents, frames, grids
from slopewise.views.page import Page

if TYPE_CHECKING:
    from slopewise.pipeline.converting import Wanted
    from slopewise.pipeline.moving import Moves
    from slopewise.results.calibration import Calibration
    from slopewise.results.means import Means
    from slopewise.results.predictions import Predictions
    from slopewise.views.figure import Figure


class Fit(Result, Shown):
    """A fitted model with its reading, its verdict and its findings. It never changes."""

    @classmethod
    def of(cls, result: Result) -> "Fit":
        return cls(*(getattr(result, field.name) for field in fields(Result)))

    def to_dict(self) -> dict[str, Any]:
        return documents.fit_document(self)

    def show_on(self, page: Page) -> None:
        brief.show_fit(page, self)

    def _repr_html_(self) -> str:
        from slopewise.views.pages import notebook_view

        return notebook_view(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy sent to another process has no way back to the rows."""
        return Fit, (self.model, self.quoted, self.diagnosis, self.setting, None, self.inputs)

    def terms(self) -> pl.DataFrame:
        """One row for each coefficient."""
        return frames.term_frame([self])

    def summary(self) -> pl.DataFrame:
        """One row for the whole model."""
        return frames.model_frame([self])

    def rows(self) -> pl.DataFrame:
        """One row for each row of the data: fitted value, residual, leverage and influence."""
        from slopewise.pipeline.row_table import row_frames

        return pl.concat(row_frames(self))

    def write_rows(self, path: PathLike) -> None:
        """`rows()` as CSV, TSV or Parquet, written a chunk at a time."""
        from slopewise.pipeline.row_table import row_frames

        frames.write_frames(row_frames(self), path, self.inputs)

    def to_markdown(self) -> str:
        return grids.term_grid(self, full=True).to_markdown()

    def to_latex(self) -> str:
        return grids.term_grid(self, full=True).to_latex()

    def to_csv(self) -> str:
        """The term table with every digit."""
        return frames.safe_for_spreadsheets(self.terms()).write_csv()

    def convert(self, units: "Mapping[str, Wanted] | None" = None, /, **named: "Wanted") -> "Fit":
        """The same fit in other units: `hours="min"`, a factor, or both as `rent=("EUR", 100)`."""
        from slopewise.pipeline.converting import convert

        return Fit.of(convert(self, {**(units or {}), **named}))

    def at_level(self, level: float) -> "Fit":
        """The same fit with every interval at this level."""
        quoted = replace(self.quoted, level=level_of(level))
        data = self.data and replace(
            self.data, choice=replace(self.data.choice, level=quoted.level)
        )
        return Fit.of(replace(self, quoted=quoted, data=data))

    def ask(self, expression: str) -> Answer:
        """A quantity made of coefficients, such as "a/b"; "a - b = 0" tests it too."""
        return answer(self.model, self.quoted, str(expression))

    def asking(self, ask: str | Sequence[str]) -> "Fit":
        """The same fit with these among its `answers`, to be printed, reported and saved."""
        require_answers(self.model, self.quoted, questions_of(ask))
        new = [(text, len(self.setting.changes)) for text in questions_of(ask)]
        setting = self.setting.with_asks(self.setting.staged_asks + new)
        return Fit.of(replace(self, setting=setting))

    def covariance(self) -> Array:
        """Of the `coefficients`, in their order. Its diagonal is each `std_error` squared."""
        return covariance_matrix(self.model, self.quoted)

    def with_means(self, column: str) -> "Fit":
        """The same fit, as if it had been made with `means=column`."""
        category_for_means(str(column), self.model.design.levels)
        return Fit.of(replace(self, setting=self.setting.with_means(str(column))))

    def means(self, column: str | None = None) -> "Means":
        """Each level's mean with the rest held fixed, and every pair's difference."""
        from slopewise.results.means import Means

        named = column or self.setting.means or str(next(iter(self.model.design.levels), ""))
        return Means(**vars(self.with_means(named).level_means))

    def refit(self, kind: str | None = None) -> "Fit":
        """The refit that the verdict offers, or that of one kind of finding, fully checked."""
        from slopewise.pipeline.refitting import refit

        return Fit.of(refit(self, kind))

    def predict(
        self,
        data: Any = None,
        *,
        at: Mapping[str, Any] | None = None,
        level: float | None = None,
        **options: Unpack[FileOptions],
    ) -> "Predictions":
        """Predict each row of a table, or of a dict such as `{"hours": [3, 8]}`.

        Or every combination of the values in `at`: `{"hours": "2..10:2", "class": ["a", "b"]}`.
        """
        from slopewise.results.predictions import Predictions

        fit = self if level is None else self.at_level(level)
        return Predictions.of(fit, data, at, read_options(options))

    def calibrate(
        self,
        readings: Any = None,
        *,
        unknowns: Any = None,
        tolerance: float | None = None,
        sample: str | None = None,
        dilution: str | None = None,
        **options: Unpack[FileOptions],
    ) -> "Calibration":
        """From readings back to x.

        `readings` is a number, a list of numbers or of lists of replicates, or a dict of those by
        sample. `unknowns` is a table of readings, with optional `sample` and `dilution` columns.
        """
        from slopewise.calibration.sheet import Sheet
        from slopewise.results.calibration import Calibration

        asked = readings, unknowns, read_options(options), sample, dilution
        return Calibration.of(self, Sheet.of(self), tolerance, *asked)

    def plot(self, kind: str = "summary") -> "Figure":
        """A figure of the fit. The kinds are those of `--figure`, such as data or held-fixed."""
        from slopewise.figures.pictures import panels
        from slopewise.figures.plotting import Plotted
        from slopewise.views.figure import Figure

        return Figure(panels(Plotted(self), kind), self.inputs)

    def plot_move(self, moves: "Moves") -> "Figure":
        """The line before and after rows move: `{4: 10}` to a new y, or `{4: (8, 3)}` to x, y."""
        from slopewise.figures.teaching_panels import moved_panel
        from slopewise.pipeline.moving import moved
        from slopewise.views.figure import Figure

        return Figure([moved_panel(self, moved(self, moves))], self.inputs)

    def report(self, path: PathLike, *, flip_sign: bool = False) -> None:
        """One HTML file that needs no network."""
        from slopewise.views.pages import fit_page

        write_text(path, fit_page(self, flip_sign=flip_sign), self.inputs)

    def save(self, path: PathLike) -> None:
        """JSON that `slopewise.load` reads. It holds no rows."""
        from slopewise.storage.saving import save

        save(self, path)
