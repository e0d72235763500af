"""What `slopewise.demo` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from slopewise.results.fit import Fit
from slopewise.results.shown import Shown
from slopewise.views import documents, terminal_jobs
from slopewise.views.page import Page

if TYPE_CHECKING:
    from slopewise.views.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Quartet(Shown):
    """Anscombe's four fits, by name: `quartet.fits["III"]`."""

    fits: dict[str, Fit]

    def to_dict(self) -> dict[str, Any]:
        fits = self.fits.items()
        return {"groups": [{"group": name, **documents.fit_document(fit)} for name, fit in fits]}

    def show_on(self, page: Page) -> None:
        terminal_jobs.show_quartet(page, self.fits)

    def plot(self) -> "Figure":
        from slopewise.figures.teaching_panels import quartet_panels
        from slopewise.views.figure import Figure

        return Figure(quartet_panels(self.fits))
