"""What `slopewise.fit(..., by=...)` returns."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from slopewise.figures.by_panels import group_panels
from slopewise.files import PathLike, write_text
from slopewise.narrative.answers import Answer, answer_if_possible, require_answers
from slopewise.pipeline.converting import Wanted, convert
from slopewise.pipeline.grouping import Grouped, together
from slopewise.pipeline.result import Result
from slopewise.pipeline.row_table import row_frames
from slopewise.results.fit import Fit
from slopewise.results.shown import Shown
from slopewise.views import documents, frames, terminal_jobs
from slopewise.views.figure import Figure
from slopewise.views.page import Page


class Groups(Grouped, Shown):
    """One `Fit` for each group, by its name: `groups["Adelie"]`."""

    @classmethod
    def of(cls, grouped: Grouped) -> "Groups":
        fits: dict[str, Result] = {name: Fit.of(result) for name, result in grouped.groups.items()}
        pooled = Fit.of(grouped.pooled)
        return cls(grouped.by, fits, grouped.unfitted, pooled, grouped.slopes, grouped.findings)

    def __getitem__(self, group: object) -> Fit:
        fit = self.groups[group if isinstance(group, str) else str(group).removesuffix(".0")]
        assert isinstance(fit, Fit)
        return fit

    def __iter__(self) -> Iterator[str]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    def to_dict(self) -> dict[str, Any]:
        return documents.group_document(self)

    def show_on(self, page: Page) -> None:
        terminal_jobs.show_groups(page, self)

    def convert(self, units: Mapping[str, Wanted] | None = None, /, **named: Wanted) -> "Groups":
        wanted = {**(units or {}), **named}
        fits = {name: convert(fit, wanted) for name, fit in self.groups.items()}
        return Groups.of(together(self.by, fits, self.unfitted, convert(self.pooled, wanted)))

    def ask(self, expression: str) -> dict[str, Answer]:
        """Each group's answer, as `Fit.ask` gives it."""
        require_answers(self.pooled.model, self.pooled.quoted, [expression])
        fits = self.groups.items()
        return {name: answer_if_possible(fit.model, fit.quoted, expression) for name, fit in fits}

    def terms(self) -> pl.DataFrame:
        """One row for each coefficient of each group."""
        names = [name for name, fit in self.groups.items() for _ in fit.coefficients]
        return frames.term_frame(self.groups.values()).insert_column(0, pl.Series("group", names))

    def summary(self) -> pl.DataFrame:
        """One row for each group."""
        names = pl.Series("group", list(self))
        return frames.model_frame(self.groups.values()).insert_column(0, names)

    def rows(self) -> pl.DataFrame:
        """The rows of every fitted group under their own group's fit, in the table's order."""
        parts = (
            frame.insert_column(1, pl.lit(name).alias("group"))
            for name, fit in self.groups.items()
            for frame in row_frames(fit)
        )
        return pl.concat(parts, how="diagonal").sort("row")

    def write_rows(self, path: PathLike) -> None:
        frames.write_frames(iter([self.rows()]), path, self.pooled.inputs)

    def plot(self) -> Figure:
        return Figure(group_panels(self), self.pooled.inputs)

    def report(self, path: PathLike) -> None:
        from slopewise.views.pages import group_page

        write_text(path, group_page(self), self.pooled.inputs)
