"""How raw cells become a typed column's values."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from slopewise import limits
from slopewise.arrays import Array
from slopewise.tables.cells import Cells, as_text, tidied
from slopewise.tables.columns import AsCategory, Column, Key
from slopewise.tables.options import ReadOptions
from slopewise.tables.typing import dates, numerals
from slopewise.tables.typing.levels import TRUTHS


@dataclass(frozen=True)
class Want:
    """A column that a job needs."""

    header: str
    as_category: bool = False
    like: Column | None = None
    """The column that a model was fitted on, which new data must match."""
    most_levels: int = limits.LEVELS
    unit: str | None = None
    """The unit that the header or the source gives it."""
    stated: bool = False
    """The user stated the fit's decimal mark, so other new columns cannot overrule it."""
    unused: bool = False
    """No formula says what it is for."""

    @property
    def is_fitted_number(self) -> bool:
        return self.like is not None and self.like.kind == "number"

    def cells(self, columns: Mapping[str, Cells]) -> Cells:
        """A fit on booleans took them as numbers, and new rows may spell them out."""
        cells = columns[self.header]
        if isinstance(cells, np.ndarray) or not self.is_fitted_number:
            return cells
        texts = as_text(cells)
        for word, value in TRUTHS.items():
            texts = texts.str.replace(rf"(?i)^\s*{word}\s*$", f"{value:.0f}")
        return texts

    @classmethod
    def of(cls, key: Key, header: str, like: Column | None = None) -> "Want":
        return cls(header, isinstance(key, AsCategory), like)


@dataclass(frozen=True)
class Notation:
    """How one column is written."""

    column: Column
    style: str = "."
    """The decimal mark, the date convention, or "clock"."""
    missing: tuple[str, ...] = ()
    levels: Mapping[str, str] = field(default_factory=dict)
    """The level that each cell of a category stands for."""

    def values(self, cells: Cells, options: ReadOptions) -> Array:
        if self.column.kind == "category":
            return self._codes(cells)
        if isinstance(cells, pl.Series):
            cells = self._floats(cells).to_numpy()
        if options.missing_values and self.column.kind == "number":
            return np.where(np.isin(cells, options.missing_values), np.nan, cells)
        return cells

    def _floats(self, cells: pl.Series) -> pl.Series:
        if self.column.kind != "time":
            if self.style == "clock":
                return dates.parse_hours(self._texts(cells))
            return numerals.parse_numbers(self._texts(cells), self.style)
        if (moments := dates.plain_moments(cells)) is None:
            moments = dates.parse_dates(self._texts(cells), self.style)
        since = (moments.to_physical() - self.column.origin).cast(pl.Float64).to_numpy()
        return pl.Series(since / (dates.MICROSECONDS_A_DAY * self.column.days_a_unit))

    def _texts(self, cells: pl.Series) -> pl.Series:
        texts = tidied(as_text(cells))
        return texts.replace(self.missing, None) if self.missing else texts

    def _codes(self, cells: Cells) -> Array:
        place_of = {level: place for place, level in enumerate(self.column.levels)}
        code = {text: place_of[level] for text, level in self.levels.items()}
        if isinstance(cells, np.ndarray):
            distinct, places = np.unique(cells, return_inverse=True)
            names = as_text(distinct).to_list()
        else:
            if not isinstance(cells.dtype, pl.Enum):
                cells = as_text(cells)
                cells = cells.cast(pl.Enum(cells.unique().drop_nulls()))
            assert isinstance(cells.dtype, pl.Enum)
            names = [*tidied(cells.dtype.categories).to_list(), None]
            places = cells.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return np.array([code.get(name, -1) for name in names], dtype=np.int32).take(places)
