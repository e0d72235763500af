"""How raw cells become a typed column's values."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from slopewise import limits
from slopewise.arrays import Array
from slopewise.tables.cells import Cells, as_text, factorised, tidied
from slopewise.tables.columns import Column
from slopewise.tables.options import ReadOptions
from slopewise.tables.typing import numerals
from slopewise.tables.typing.levels import TRUTHS

_SAYS_DATE = re.compile(r"(?i)date|day|datum|fecha|ymd|yymmdd|(?<![a-z])(?:dt|dob)(?![a-z])")

TimeReader = Callable[[pl.Series, Column, int], Array]
"""From cells, their column and the number of their first row, to values."""


@dataclass(frozen=True)
class Want:
    """A column that a job needs."""

    header: str
    as_category: bool = False
    like: Column | None = None
    """The column that a model was fitted on, which new data must match."""
    most_levels: int = limits.LEVELS
    unit: str | None = None
    """The unit that its header or the user states."""
    stated: bool = False
    """The user stated the fit's decimal mark, so other new columns cannot overrule it."""
    unused: bool = False
    """No formula says what it is for."""

    @property
    def is_fitted_number(self) -> bool:
        return self.like is not None and self.like.kind == "number"

    @property
    def expects_dates(self) -> bool:
        """Only then is 20260331 a date."""
        if self.like:
            return self.like.kind == "time"
        return not self.as_category and bool(_SAYS_DATE.search(self.header))

    def cells(self, columns: Mapping[str, Cells]) -> Cells:
        """A fit on booleans took them as numbers, and new rows may spell them out."""
        cells = columns[self.header]
        if isinstance(cells, np.ndarray) or not self.is_fitted_number:
            return cells
        texts = as_text(cells)
        for word, value in TRUTHS.items():
            texts = texts.str.replace(rf"(?i)^\s*{word}\s*$", f"{value:.0f}")
        return texts


@dataclass(frozen=True)
class Notation:
    """How one column is written."""

    column: Column
    style: str = "."
    """The decimal mark."""
    missing: tuple[str, ...] = ()
    levels: Mapping[str, str] = field(default_factory=dict)
    """The level that each cell of a category stands for."""
    read_times: TimeReader | None = None

    def values(self, cells: Cells, options: ReadOptions, first: int = 1) -> Array:
        if self.column.kind == "category":
            return self._codes(cells)
        if self.column.kind == "time" and isinstance(cells, np.ndarray):
            cells = as_text(cells)
        if isinstance(cells, pl.Series):
            if self.read_times:
                # Plain dates need no tidying, which is slow.
                raw = self.column.kind == "time" and not any(self.missing)
                return self.read_times(cells if raw else self._texts(cells), self.column, first)
            cells = numerals.parse_numbers(self._texts(cells), self.style).to_numpy()
        if options.missing_values and self.column.kind == "number":
            return np.where(np.isin(cells, options.missing_values), np.nan, cells)
        return cells

    def _texts(self, cells: pl.Series) -> pl.Series:
        texts = tidied(as_text(cells))
        return texts.replace(self.missing, None) if self.missing else texts

    def _codes(self, cells: Cells) -> Array:
        place_of = {level: place for place, level in enumerate(self.column.levels)}
        code: dict[str | None, int] = {text: place_of[level] for text, level in self.levels.items()}
        names, places = factorised(cells)
        return np.array([code.get(name, -1) for name in names], dtype=np.int32).take(places)
