"""What `slopewise.compare` and `slopewise.score` return."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from slopewise.files import PathLike, write_text
from slopewise.prediction.comparing import Ranking
from slopewise.prediction.scoring import Scored
from slopewise.results.fit import Fit
from slopewise.results.model_table import ModelTable
from slopewise.results.shown import Shown
from slopewise.views import documents, frames, terminal_jobs
from slopewise.views.page import Page


class Comparison(Ranking, Shown):
    """Fits on the same rows; `models[best]` is the one to prefer."""

    @classmethod
    def of(cls, ranking: Ranking) -> "Comparison":
        return cls(**vars(replace(ranking, models=tuple(map(Fit.of, ranking.models)))))

    def to_dict(self) -> dict[str, Any]:
        return documents.ranking_document(self)

    def show_on(self, page: Page) -> None:
        terminal_jobs.show_ranking(page, self)

    def summary(self) -> pl.DataFrame:
        """One row for each model."""
        errors = pl.Series("held_out_error", [held.error for held in self.held_out], pl.Float64)
        return frames.model_frame(self.models).with_columns(errors)

    def table(self, *, names: Sequence[str] | None = None, stars: bool = False) -> ModelTable:
        """The models side by side, for a paper."""
        return ModelTable.of([("", model) for model in self.models], names, stars=stars)

    def report(self, path: PathLike) -> None:
        from slopewise.views.pages import ranking_page

        write_text(path, ranking_page(self), self.models[0].inputs)


class Score(Scored, Shown):
    """How good some predictions are."""

    def __getstate__(self) -> dict[str, Any]:
        """As a `Fit`, the line leaves its rows behind."""
        return {**vars(self), "line": Fit.of(self.line)}

    def to_dict(self) -> dict[str, Any]:
        return documents.score_document(self)

    def show_on(self, page: Page) -> None:
        terminal_jobs.show_score(page, self)
