"""What `slopewise.work` returns."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.results.shown import Shown
from slopewise.teaching.working import Working
from slopewise.views import documents, worked
from slopewise.views.page import Page

if TYPE_CHECKING:
    from slopewise.views.figure import Figure


class WorkedTable(Working, Shown):
    """A small fit step by step, in exact fractions."""

    @classmethod
    def of(cls, working: Working) -> "WorkedTable":
        return cls(*(getattr(working, field.name) for field in fields(working)))

    def to_dict(self) -> dict[str, Any]:
        return documents.working_document(self)

    def show_on(self, page: Page) -> None:
        worked.show_working(page, self)

    def plot(self) -> "Figure":
        """The squares on the points, around the mean and around the line that is judged."""
        from slopewise.figures.plotting import Plotted
        from slopewise.figures.teaching_panels import squares_panels
        from slopewise.views.figure import Figure

        own = (self.line, np.array(self.fitted, float)) if self.line else None
        return Figure(squares_panels(Plotted(self.fit), own), self.fit.inputs)

    def to_markdown(self) -> str:
        return worked.working_markdown(self)

    def to_latex(self) -> str:
        return worked.working_latex(self)
