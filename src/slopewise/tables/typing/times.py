"""From a column's survey to the way its dates or times are read, or to a message."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from slopewise.arrays import Array
from slopewise.errors import DataError
from slopewise.formula.expressions import as_category
from slopewise.shell import option
from slopewise.tables.cells import as_text, tidied
from slopewise.tables.columns import Column, Key, TimeFormat
from slopewise.tables.typing import centuries, clocks, dates
from slopewise.tables.typing.evidence import Evidence
from slopewise.tables.typing.notation import Notation, TimeReader, Want
from slopewise.words import listed, quoted

_UNITS_A_DAY = {
    "s|secs?|seconds?": 86_400,
    r"min\.?|mins|minutes?": 1440,
    "h|hrs?|hours?": 24,
    "d|days?": 1,
}
# What a header or a stated unit can say about the cells.
_STATED = {
    "mm:ss": r"(?<![:a-z])m(?:m|ins?|inutes)?:s",
    "hh:mm": r"(?<![a-z])h(?:h|rs?|ours)?:m[a-z]*(?![:a-z])",
    "hh:mm:ss": "h:mm:s",
    "time of day": "^time of day$",
    "time of night": "^time of night$",
    "day-first": r"\bdd?[-/.]mm?[-/.]y",
    "month-first": r"\bmm?[-/.]dd?[-/.]y",
    "mmm-yy": r"\bm(?:mm|on|onth)[-/ ]y",
}
_USUAL_YEARS = range(1969, 2069)
_DAY = dates.MICROSECONDS_A_DAY


class TimeDecision(Evidence):
    def notation(self) -> Notation | None:
        """None if the column holds no times."""
        counts, like = self.survey.counts, self.want.like
        if like is None:
            others = counts["date"] + counts["text"] + counts["number"] - counts["span"]
            if len(self.survey.kept["span"]) > 1 and counts["span"] > others:
                return self._spans()
            if counts["date"] and counts["date"] >= max(counts["text"], counts["number"]):
                return self._dates()
            return self._clock() if counts["clock"] > counts["text"] + counts["number"] else None
        if like.kind == "time":
            return self._dates()
        if self._fitted.style == "span":
            return self._spans() if counts["span"] else None
        return self._clock() if counts["clock"] and _days_in(like) else None

    @property
    def _fitted(self) -> TimeFormat:
        return (self.want.like and self.want.like.time_format) or TimeFormat()

    def _stated(self, *formats: str) -> str | None:
        """A stated unit comes before the header's own words."""
        said = [(text or "").lower() for text in (self.want.unit, self.want.header)]
        return next((f for text in said for f in formats if re.search(_STATED[f], text)), None)

    def _as(self, unit: str) -> str:
        return option("--unit", f"{self.name}={unit}")

    def _notation(self, column: Column, reader: TimeReader) -> Notation:
        return Notation(column, missing=tuple(self.survey.missing), read_times=reader)

    def _spans(self) -> Notation:
        counts = self.survey.counts
        if counts["span"] < sum(counts[kind] for kind in ("date", "text", "number", "clock")):
            self._refuse_other_kinds("years such as 2000-01", "no span")
            raise DataError(f"{self.name} has {self._place('span')}, but not all rows are alike.")
        example = self.survey.examples["span"][1]
        self.notes.append(f"{self.name} counts in years: {quoted(example)} is {example[:4]}.")
        column = Column("number", "years", time_format=TimeFormat("span"))
        return self._notation(self.want.like or column, _read_spans)

    def _dates(self) -> Notation:
        self._refuse_other_kinds("dates", "text", "number", "clock")
        self._require_years()
        if self.survey.counts["compact"]:
            self.notes.append(f"The numbers in {self.name} are read as dates: year, month, day.")
        written, like = TimeFormat(self._convention(), self._first_year()), self.want.like
        if like is None:
            earliest = pl.Series(list(self.survey.kept["earliest"]), dtype=pl.String)
            day = min(_moments(earliest, written).drop_nulls(), default=0) // _DAY
            like = Column("time", "days", origin=day * _DAY, time_format=written)
        return self._notation(like, partial(_read_dates, written))

    def _convention(self) -> str | None:
        examples, stated = self.survey.examples, self.dialect.options.dates
        shown = [convention for convention in dates.CONVENTIONS if f"only {convention}" in examples]
        if len(shown) == 2 or (stated and shown and stated not in shown):
            places = listed(f"{self._place(f'only {one}')} is {one}" for one in shown)
            raise DataError(
                f"The dates in {self.name} are not all {stated or 'in one order'}: {places}. "
                "Write them all one way, such as 2026-03-31."
            )
        found = stated or next(iter(shown), None) or self._stated(*dates.CONVENTIONS)
        found = found or self._fitted.style
        if not found and "either convention" in examples:
            raise DataError(
                f"In {self.name}, {self._place('either convention')} could have the day or the "
                "month first. Say which: --dates day-first or --dates month-first."
            )
        if found and not stated and (shown or "either convention" in examples):
            self.notes.append(f"The dates in {self.name} are read {found.replace('-', ' ')}.")
        return found

    def _require_years(self) -> None:
        """The 21 of Jul-21 is a year if some such number is no day, or the months run on."""
        cells = self.survey.kept["month and year"]
        if not cells or self._fitted.first_year or self._stated("mmm-yy"):
            return
        read = dates.parse_dates(pl.Series(list(cells)), None, 2000)
        years, days = set(read["short_year"]), np.ptp(read["moment"].to_numpy()) / _DAY
        # Days of the year would leave gaps, or else use every number up to 28.
        run_on = len(years) < 28 and len(cells) > 1 and days / (len(cells) - 1) < 100
        if not run_on and years <= set(range(1, 32)):
            raise DataError(
                f"In {self.name}, {self._place('month and year')} could end in a day or a year. "
                f"For years, add {self._as('mmm-yy')}; for days, write the year too. "
                f"{as_category(self.name)} takes them as categories."
            )

    def _first_year(self) -> int | None:
        short_years = [int(year) for year in self.survey.kept["short year"]]
        if not short_years or self._fitted.first_year:
            return self._fitted.first_year
        first = centuries.first_year(short_years, self.want.header, datetime.date.today().year)
        if like := self.want.like:  # Fitted on full years, or saved with no such record.
            first = int(like.moment(0)[:4]) - 20
            first = _USUAL_YEARS[0] if first + 20 in _USUAL_YEARS else first
        years = sorted(first + (year - first) % 100 for year in short_years)
        if years[0] < _USUAL_YEARS[0] or years[-1] > datetime.date.today().year:
            span = " to ".join(map(str, dict.fromkeys((years[0], years[-1]))))
            self.notes.append(
                f"The two-digit years in {self.name} are read as {span}; "
                "write them in full if that is wrong."
            )
        return first

    def _clock(self) -> Notation:
        self._refuse_other_kinds("times", "text", "number", "date")
        counts, like, course = self.survey.counts, self.want.like, self.survey.course
        assert course
        style = self._pair_style()
        if like is None:
            in_minutes = style == "mm:ss" and (self._stated("mm:ss") or not counts["hours"])
            unit = self.want.unit if _units_a_day(self.want.unit) else "min" if in_minutes else "h"
            day_start = None if style == "mm:ss" else self._day_start(course)
            written = TimeFormat(style, day_start=day_start)
            like = Column("number", unit, days_a_unit=1 / _units_a_day(unit), time_format=written)
            self._say_how(style, unit or "")
        elif like.time_format is None:
            like = replace(like, days_a_unit=_days_in(like), time_format=TimeFormat(style))
        return self._notation(like, partial(_read_clock, style == "mm:ss", course))

    def _pair_style(self) -> str | None:
        """Whether 12:30 is hours and minutes, or minutes and seconds."""
        counts, like = self.survey.counts, self.want.like
        if stated := self._stated("mm:ss", "hh:mm") or self._fitted.style:
            return stated
        if counts["pair with fraction"] or (counts["hours"] and counts["pair past 24"]):
            return "mm:ss"
        # Only the data's own unit speaks of its cells: a model may have been converted.
        size = _units_a_day(self.want.unit or (like.unit if like and not like.time_format else ""))
        if size > 24:
            return "mm:ss"
        if not counts["pair"]:
            return None
        if counts["hours"] and not size:
            raise DataError(
                f"{self.name} has {self._place('hours')}, so {self._place('pair')} could be "
                f"minutes and seconds, or hours and minutes. Say which: {self._as('mm:ss')} or "
                f"{self._as('hh:mm')}."
            )
        return "hh:mm"

    def _say_how(self, style: str | None, unit: str) -> None:
        counts = self.survey.counts
        unit = {"h": "hours", "min": "minutes", "s": "seconds"}.get(unit, unit)
        note = f"{self.name} counts in {unit}"
        if counts["pair"]:
            parts = "minutes and seconds" if style == "mm:ss" else "hours and minutes"
            note += f", and {quoted(self.survey.examples['pair'][1])} is read as {parts}"
            if style == "hh:mm" and counts["pair past 24"] and not self.want.unit:
                note += f"; for minutes and seconds, add {self._as('mm:ss')}"
        self.notes.append(f"{note}.")

    def _day_start(self, course: clocks.Course) -> float | None:
        """A log counts on past midnight. Other times start again, and in doubt the user says."""
        by_day = self._as("time of day")
        if stated := self._stated("time of day", "time of night"):
            return 12.0 if stated == "time of night" else None
        if not course.may_pass_midnight:
            return None
        if (start := course.day_start()) is not None:
            self.notes.append(
                f"{self.name} runs past midnight and counts on, so that 1:00 the next day is "
                f"25:00. With {by_day} it starts again each day."
            )
        elif course.is_around_midnight:
            raise DataError(
                f"{self.name} has times on both sides of midnight. Say whether 1:00 comes after "
                f"23:00, with {self._as('time of night')}, or before it, with {by_day}."
            )
        else:
            self.notes.append(
                f"{self.name} is taken as the time of day, which starts again at midnight. "
                "If the rows run on from day to day, write the date with each time."
            )
        return start


def names_a_format(unit: str) -> bool:
    """Whether a "unit" such as mm:ss says how times are written, and not what they count in."""
    return any(re.search(pattern, unit.lower()) for pattern in _STATED.values())


def _units_a_day(unit: str | None) -> int:
    """0 for what is no unit of time."""
    sizes = (n for names, n in _UNITS_A_DAY.items() if re.fullmatch(names, unit or "", re.I))
    return next(sizes, 0)


def _days_in(column: Column) -> float:
    """The size of a column's unit; 0 if it is no time."""
    size = _units_a_day(column.unit)
    return column.days_a_unit if column.time_format else size and 1 / size


def on_one_axis(
    notations: Mapping[Key, Notation], wants: Mapping[Key, Want], held: Mapping[Key, Column]
) -> dict[Key, Notation]:
    """Date columns count from one origin, so that they compare. A model's keep their own."""
    fresh = {k: n for k, n in notations.items() if n.column.kind == "time" and not wants[k].like}
    origins = [column.origin for column in held.values() if column.origin is not None]
    origin = min(origins or [n.column.origin or 0 for n in fresh.values()], default=None)
    moved = {k: replace(n, column=replace(n.column, origin=origin)) for k, n in fresh.items()}
    return {**notations, **moved}


def _read_spans(texts: pl.Series, column: Column, first: int) -> Array:
    return dates.parse_spans(texts).cast(pl.Float64).to_numpy()


def _moments(cells: pl.Series, written: TimeFormat) -> pl.Series:
    if (moments := dates.plain_moments(cells)) is not None:
        return moments.to_physical()
    texts = dates.with_dashes(tidied(as_text(cells)))
    return dates.parse_dates(texts, written.style, written.first_year or 0)["moment"]


def _read_dates(written: TimeFormat, cells: pl.Series, column: Column, first: int) -> Array:
    since = (_moments(cells, written) - column.origin).cast(pl.Float64).to_numpy()
    return np.asarray(since / (_DAY * column.days_a_unit))


def _read_clock(
    minutes_first: bool, course: clocks.Course, texts: pl.Series, column: Column, first: int
) -> Array:
    hours = clocks.parse_hours(texts, minutes_first=minutes_first)
    if column.time_format and (start := column.time_format.day_start) is not None:
        hours = hours + 24 * course.days_passed(first + np.arange(len(hours)), hours, start)
    return hours / (24 * column.days_a_unit)
