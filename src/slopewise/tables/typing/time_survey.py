"""A mergeable account of the dates and times among a column's cells."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from slopewise.tables.cells import as_text, tidied
from slopewise.tables.typing import clocks, dates

Note = Callable[[str, pl.Series], pl.Series]
"""Counts the chosen cells under a class, and hands them back."""


@dataclass
class TimeSurvey:
    earliest: dict[tuple[str, int | None], tuple[int, str]] = field(default_factory=dict)
    """The first moment and its cell, for each convention and each two-digit year."""
    spans: set[int] = field(default_factory=set)
    """The first years of cells such as 2000-01."""
    months: set[str] = field(default_factory=set)
    """The cells such as Jul-21."""
    course: clocks.Course | None = None

    def merge(self, later: "TimeSurvey") -> "TimeSurvey":
        mine = {key: min(v, later.earliest.get(key, v)) for key, v in self.earliest.items()}
        course = self.course or later.course
        if self.course and later.course:
            course = self.course.then(later.course)
        return TimeSurvey(
            later.earliest | mine, self.spans | later.spans, self.months | later.months, course
        )

    def see_moments(self, moments: pl.Series) -> None:
        if moments.count():
            first = moments.drop_nulls().bottom_k(1)
            found = first.to_physical().item(), as_text(first).item()
            self.earliest = {(convention, None): found for convention in dates.CONVENTIONS}

    def see_texts(self, texts: pl.Series, candidates: pl.Series, note: Note) -> pl.Series:
        """Classify the different cells of a column, and say which are dates or times."""
        found = candidates & texts.str.contains(clocks.CLOCK)
        if found.any():
            found = note("clock", found | texts.str.contains(clocks.OVERFLOW))
            fields = clocks.fields_of(texts)
            note("hours", found & ~fields["pair"])
            note("pair", fields["pair"])
            note("pair with fraction", fields["pair"] & fields["fraction"])
            note("pair past 24", fields["pair"] & (fields["hours"] > 24))
        candidates &= ~found
        if (candidates & texts.str.contains(dates.DATE_LIKE)).any():
            found |= self._see_dates(texts.set(~candidates, None), note)
        spans = dates.parse_spans(texts)
        if spans.count():
            self.spans = set(spans.drop_nulls())
            note("span", spans.is_not_null())
            note("no span", spans.is_null())
        return found

    def _see_dates(self, texts: pl.Series, note: Note) -> pl.Series:
        readings = [dates.parse_dates(texts, "day-first")] * 2
        if dates.depends_on_convention(texts):
            readings[1] = dates.parse_dates(texts, "month-first")
        day_first, month_first = (reading["moment"] for reading in readings)
        note("either convention", (day_first != month_first).fill_null(False))
        note("only day-first", day_first.is_not_null() & month_first.is_null())
        note("only month-first", day_first.is_null() & month_first.is_not_null())
        for convention, reading in zip(dates.CONVENTIONS, readings, strict=True):
            read = reading.with_columns(cell=texts).drop_nulls("moment")
            firsts = read.filter(pl.col("moment") == pl.col("moment").min().over("short_year"))
            for moment, year, cell in firsts.iter_rows():
                self.earliest[convention, year] = moment, cell
        months = texts.str.contains(f"(?i){dates.MONTH_AND_YEAR}$").fill_null(False)
        self.months = set(texts.filter(note("month and year", months)))
        return note("date", day_first.is_not_null() | month_first.is_not_null())

    def see_order(self, cells: pl.Series, first: int) -> None:
        """Follow clock times down the rows, of which the first has this number."""
        hours = clocks.parse_hours(tidied(cells), minutes_first=False)
        places = np.flatnonzero(~np.isnan(hours))
        self.course = clocks.Course.of(first + places, hours[places])
