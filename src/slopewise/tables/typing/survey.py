"""A mergeable account of what a column's cells look like, from which its type is decided."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from slopewise.tables.cells import Cells, as_text, contains, tidied
from slopewise.tables.typing import clocks, dates, numerals
from slopewise.tables.typing.dialect import Dialect
from slopewise.tables.typing.notation import Want

_DIGIT = re.compile(r"\d")
_LONGEST_MISSING = 40
_CLUE_CELLS, _TOP_CELLS = 1000, 50
# Spellings of "missing" are among the different values, but are not levels.
SPARE_VALUES = 20
Example = tuple[int, str]


@dataclass
class Survey:
    counts: Counter[str] = field(default_factory=Counter)
    """Cells by class: number, date, clock, text, and ways to be or not to be a number or date."""
    examples: dict[str, Example] = field(default_factory=dict)
    """The first row and cell of each class."""
    missing: Counter[str] = field(default_factory=Counter)
    distinct: set[str] = field(default_factory=set)
    """Every different cell, until there are too many to be levels."""
    kept: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Every different text of the few classes that are judged as a whole."""
    course: clocks.Course | None = None
    declared: tuple[str, ...] | None = None
    """The levels of a categorical column, in its own order; empty if it has no order."""

    def merge(self, other: "Survey", want: Want) -> "Survey":
        most = want.most_levels + SPARE_VALUES
        declared = self.declared if other.declared is None else other.declared
        if self.declared and other.declared:
            declared = tuple(dict.fromkeys(self.declared + other.declared))
        kept = {kind: self.kept[kind] | other.kept[kind] for kind in {*self.kept, *other.kept}}
        course = self.course or other.course
        if self.course and other.course:
            course = self.course.then(other.course)
        return Survey(
            self.counts + other.counts,
            other.examples | self.examples,
            self.missing + other.missing,
            self.distinct if len(self.distinct) > most else self.distinct | other.distinct,
            defaultdict(set, kept),
            course,
            declared,
        )


def survey(cells: Cells, first: int, dialect: Dialect, want: Want) -> Survey:
    found, most = Survey(), want.most_levels + SPARE_VALUES
    if want.expects_dates and _are_compact_dates(cells):
        cells = dates.with_dashes(tidied(as_text(cells)))
        found.counts["compact"] += 1
    if isinstance(cells, np.ndarray):
        present = np.unique(cells[~np.isnan(cells)])
        found.distinct = set(as_text(present[: most + 1]))
        found.counts["number"] = found.counts["float"] = int(np.count_nonzero(~np.isnan(cells)))
        if len(fractions := np.flatnonzero(cells - np.floor(cells.clip(-1e300, 1e300)) > 0)):
            found.examples["fraction"] = (first + int(fractions[0]), str(cells[fractions[0]]))
    elif (moments := dates.plain_moments(cells)) is not None:
        found.counts["date"] = cells.count()
        firsts = moments.arg_unique().head(most + 2).to_numpy()
        found.distinct = set(as_text(cells[firsts]).to_list()) - {None}
        if (earliest := moments.arg_min()) is not None:
            found.kept["earliest"] = set(as_text(cells.slice(earliest, 1)))
    elif cells.dtype != pl.String:
        found.declared = tuple(cells.dtype.categories) if isinstance(cells.dtype, pl.Enum) else ()
        found.distinct = set(cells.unique().drop_nulls().head(most + 1).cast(pl.String))
        found.counts["text"] = cells.count()
    else:
        _TextSurvey(found, cells, first, dialect, want).run(most)
        if found.counts["clock"]:
            hours = clocks.parse_hours(tidied(cells), minutes_first=False)
            places = np.flatnonzero(~np.isnan(hours))
            found.course = clocks.Course.of(first + places, hours[places])
    return found


def _are_compact_dates(cells: Cells) -> bool:
    if isinstance(cells, np.ndarray):
        return dates.are_compact(as_text(cells[~np.isnan(cells)][:_CLUE_CELLS]))
    return cells.dtype == pl.String and dates.are_compact(tidied(cells.drop_nulls()[:_CLUE_CELLS]))


def _are_words(texts: list[str]) -> bool:
    """Names such as site2 are words too, though Q1 2020 is not."""
    if not _DIGIT.search("".join(texts)):
        return True
    starts = all(re.match(numerals.WORD_START, text) for text in texts if text)
    return starts and not any(re.search(dates.DATE_LIKE, text) for text in texts)


class _TextSurvey:
    """Classifies each different cell once, however often it occurs."""

    def __init__(
        self, found: Survey, cells: pl.Series, first: int, dialect: Dialect, want: Want
    ) -> None:
        self._found, self._cells, self._first = found, cells, first
        self._options, self._typed = dialect.options, dialect.typed
        self._surely_numbers = want.is_fitted_number

    def run(self, most: int) -> None:
        """`most` is how many different values are worth remembering."""
        found = self._found
        self._raw, self._times = self._cells.rename("cell").value_counts()
        if self._raw.has_nulls():
            known = pl.Series([text is not None for text in self._raw.to_list()])
            self._raw, self._times = self._raw.filter(known), self._times.filter(known)
        self._texts = tidied(self._raw)
        listed = self._texts.head(most + 1).to_list()
        found.distinct = set(listed)
        if len(listed) == len(self._texts) and _are_words(listed):
            self._only_words(listed)
            return
        short = self._texts.str.len_bytes() <= _LONGEST_MISSING
        if self._options.missing is None:
            short &= ~contains(self._texts, r"^[^#]*[0-9]")
        spellings = [t for t in self._texts.filter(short) if self._options.is_missing_number(t)]
        if spellings:
            self._set_aside(self._texts.is_in(spellings))
        months = contains(self._texts, dates.YEAR_AND_MONTH)
        rest = months if months.all() else ~self._numbers()
        if rest.any():
            rest &= ~self._clocks(rest)
            rest &= ~self._dates(rest)
            self._spans()
            self._note("text", rest)
            self._note("bound", rest & contains(self._texts, "^[<>≤≥]"))

    def _set_aside(self, missing: pl.Series) -> None:
        for text, times in zip(
            self._texts.filter(missing), self._times.filter(missing), strict=True
        ):
            self._found.missing[text] += times
        self._raw, self._texts, self._times = (
            series.filter(~missing) for series in (self._raw, self._texts, self._times)
        )

    def _only_words(self, texts: list[str]) -> None:
        words = []
        for raw, text, times in zip(self._raw.to_list(), texts, self._times.to_list(), strict=True):
            if self._options.is_missing_number(text):
                self._found.missing[text] += times
            else:
                self._found.counts["text"] += times
                words.append(raw)
        if words:
            self._example("text", self._first_of(words))

    def _first_of(self, cells: list[str] | pl.Series) -> int:
        """The place of the first of these cells, which is usually near the top."""
        if len(cells) <= _CLUE_CELLS:
            wanted = set(cells)
            for place, cell in enumerate(self._cells.head(_TOP_CELLS).to_list()):
                if cell in wanted:
                    return place
        return int(self._cells.is_in(pl.Series(cells).implode()).arg_true()[0])

    def _example(self, kind: str, place: int) -> None:
        self._found.examples[kind] = (self._first + place, self._cells[place].strip())

    def _note(self, kind: str, chosen: pl.Series) -> pl.Series:
        if chosen.any():
            self._found.counts[kind] += int(self._times.filter(chosen).sum())
            self._example(kind, self._first_of(self._raw.filter(chosen)))
        return chosen

    def _numbers(self) -> pl.Series:
        with_units = self._surely_numbers or (
            not self._typed and numerals.units(self._texts).count() > len(self._texts) / 2
        )
        texts = numerals.without_unit(self._texts) if with_units else self._texts
        bare = numerals.bare(texts)
        point, comma = (contains(bare, numerals.GRAMMARS[mark]) for mark in ".,")
        number = self._note("number", point | comma)
        if number.any():
            self._note("only .", point & ~comma)
            self._note("only ,", comma & ~point)
            for mark in ".,":
                self._note(f"either {mark}", point & comma & contains(bare, f"[{mark}]"))
            if numerals.may_group_thousands(bare.filter(number)):
                self._found.counts["grouped"] += 1
            if bare is self._texts:  # Nothing but digits, signs and marks.
                return number
            if self._note("lone power", contains(texts, numerals.LONE_POWER)).any():
                self._note("no power", number & ~contains(texts, numerals.POWER_OF_TEN))
            symbols = numerals.symbols(self._texts)
            if with_units:
                symbols = symbols.fill_null(numerals.units(self._texts))
            if self._note("symbol", number & symbols.is_not_null()).any():
                self._found.kept["symbol"] = set(symbols.filter(number).drop_nulls().unique())
                self._note("bare zero", symbols.is_null() & contains(bare, "^0[.,]?0*$"))
        return number

    def _clocks(self, candidates: pl.Series) -> pl.Series:
        clock = candidates & contains(self._texts, clocks.CLOCK)
        if clock.any():
            clock = self._note("clock", clock | contains(self._texts, clocks.OVERFLOW))
            hours, pair, fraction = clocks.fields_of(self._texts)
            self._note("hours", clock & ~pair)
            self._note("pair", pair)
            self._note("pair with fraction", pair & fraction)
            self._note("pair past 24", pair & (hours > 24))
        return clock

    def _dates(self, candidates: pl.Series) -> pl.Series:
        texts, kept = self._texts.set(~candidates, None), self._found.kept
        if not contains(texts, dates.DATE_LIKE).any():
            return candidates & False
        orders = dates.CONVENTIONS if dates.depends_on_convention(texts) else dates.CONVENTIONS[:1]
        readings = [dates.parse_dates(texts, order).with_columns(cell=texts) for order in orders]
        day_first, month_first = readings[0]["moment"], readings[-1]["moment"]
        self._note("either convention", day_first != month_first)
        self._note("only day-first", day_first.is_not_null() & month_first.is_null())
        self._note("only month-first", day_first.is_null() & month_first.is_not_null())
        # Which comes first depends on the convention and the century, which are not yet known.
        earliest = pl.col("moment") == pl.col("moment").min().over("short_year")
        firsts = pl.concat(reading.filter(earliest) for reading in readings)
        kept["earliest"] = set(firsts["cell"])
        kept["short year"] = set(as_text(firsts["short_year"].drop_nulls()))
        months = self._note("month and year", contains(texts, f"(?i){dates.MONTH_AND_YEAR}$"))
        kept["month and year"] = set(texts.filter(months))
        return self._note("date", day_first.is_not_null() | month_first.is_not_null())

    def _spans(self) -> None:
        if not dates.may_be_spans(self._texts):
            return
        years = dates.parse_spans(self._texts)
        if self._note("span", years.is_not_null()).any():
            self._note("no span", years.is_null())
            self._found.kept["span"] = set(as_text(years.drop_nulls()))
