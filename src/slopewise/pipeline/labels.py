"""Names for rows: from a chosen column, a frame's index, or a text column of unique values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.tables.cells import Cells, as_text
from slopewise.tables.sources.source import HEAD_ROWS, Source
from slopewise.tables.table import TypedTable
from slopewise.tables.typing import numerals

_MOST_CANDIDATES = 10


def names_rows(cells: Cells) -> bool:
    """Whether these cells are text that differs in every row."""
    if not isinstance(cells, pl.Series) or cells.dtype != pl.String or len(cells) < 3:
        return False
    start = (text for text in cells.head(20).to_list() if text is not None)
    return cells.n_unique() == len(cells) and not any(map(numerals.values_by_mark, start))


@dataclass(frozen=True)
class Labels:
    source: Source
    table: TypedTable
    chosen: str | None
    candidates: Sequence[str]

    @cached_property
    def _found(self) -> str | None:
        texts = self.table.unsettled
        headers = [header for header in self.candidates if header in texts][:_MOST_CANDIDATES]
        rows = np.arange(1, min(HEAD_ROWS, self.table.length) + 1)
        return next((h for h in headers if names_rows(self.table.cells([h], rows).cells[h])), None)

    def __call__(self, rows: Array) -> list[str] | None:
        if not self.chosen and (own := self.source.row_names(rows)) is not None:
            return own
        if not (header := self.chosen or self._found):
            return None
        distinct, places = np.unique(rows, return_inverse=True)
        texts = as_text(self.table.cells([header], distinct).cells[header]).to_list()
        return [(texts[place] or "").strip() for place in places.tolist()]
