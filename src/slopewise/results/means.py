"""What `Fit.means` returns."""

from typing import Any

from slopewise.narrative.means import LevelMeans
from slopewise.results.shown import Shown
from slopewise.views.documents import means_document
from slopewise.views.means import show_means
from slopewise.views.page import Page


class Means(LevelMeans, Shown):
    """Each level's mean with the rest held fixed, and every pair's difference."""

    def to_dict(self) -> dict[str, Any]:
        return means_document(self)

    def show_on(self, page: Page) -> None:
        show_means(page, self, every_pair=page.details)
