"""What `slopewise.table` returns."""

import os
from collections.abc import Sequence
from typing import Any

from slopewise import words
from slopewise.errors import DataError, OutputError
from slopewise.files import PathLike, write_text
from slopewise.pipeline.result import Result
from slopewise.results.shown import Shown
from slopewise.views import documents
from slopewise.views.page import Page
from slopewise.views.side_by_side import SideBySide

_FORMATS = {
    ".md": SideBySide.to_markdown,
    ".tex": SideBySide.to_latex,
    ".html": SideBySide.to_html,
    ".csv": SideBySide.to_csv,
}


class ModelTable(SideBySide, Shown):
    """Models side by side, with errors in brackets."""

    @classmethod
    def of(
        cls, named: Sequence[tuple[str, Result]], names: Sequence[str] | None, *, stars: bool
    ) -> "ModelTable":
        """`names` take the place of the models' own, and a model with none gets its number."""
        if not named:
            raise DataError("Give one or more models for the table.")
        if not names:
            names = [name or f"Model {n}" for n, (name, _) in enumerate(named, 1)]
        if isinstance(names, str) or not len(names) == len(set(names)) == len(named):
            raise DataError(f"Give {words.counted(len(named), 'different name')}, one a model.")
        return cls({str(name): fit for name, (_, fit) in zip(names, named, strict=True)}, stars)

    def to_dict(self) -> dict[str, Any]:
        models = [
            {"name": name, **documents.fit_document(fit)} for name, fit in self.models.items()
        ]
        cells = [list(row) for row in (self.grid.head, *self.grid.rows)]
        return {"cells": cells, "notes": self.notes, "models": models}

    def show_on(self, page: Page) -> None:
        page.table(self.grid)
        page.gap()
        for note in self.notes:
            page.say(note)
        data = (note for fit in self.models.values() for note in fit.notes)
        page.section_if_any("About the data", list(dict.fromkeys(data)))

    def _repr_html_(self) -> str:
        return self.to_html()

    def save(self, path: PathLike) -> None:
        """As Markdown, LaTeX, HTML or CSV, by the name's ending."""
        if not (written := _FORMATS.get(os.path.splitext(path)[1].lower())):
            endings = words.listed(_FORMATS, last="or")
            raise OutputError(f"Cannot tell the format of {path}. End it in {endings}.")
        write_text(path, written(self), (p for fit in self.models.values() for p in fit.inputs))
