"""Times of day and durations, such as 14:30, 1:03.5 and "1 day, 2:00:00", as hours."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from slopewise.arrays import Array

_FIELDS = (
    r"(?P<first>[0-9]{1,4}):(?P<second>[0-5][0-9])(?::(?P<third>[0-6][0-9]))?"
    r"(?:[.,](?P<fraction>[0-9]+))? ?(?:(?P<half>[ap])\.?m\.?)?"
)
_DAYS = r"(?:(?P<days>-?[0-9]{1,5}) days?,? )?"
CLOCK = rf"(?i)^{_DAYS}(?P<sign>[-+])?{_FIELDS}$"
# A sheet whose format is h:mm holds the hours past 24 as days of January 1900.
OVERFLOW = r"^1900-01-([0-3][0-9])(?: ([0-9:.]+))?$"
_LUCK = 0.01
# Steps of a log vary, but a pause this many times the others could be a new subject's start.
_PAUSE = 1.5
# Rows in no order are one night's if this many hours of the day have none.
_EMPTY_HOURS = 10


def fields_of(texts: pl.Series) -> pl.DataFrame:
    """`hours`, which takes a:bb as hours and minutes, and whether a cell is such a `pair`."""
    texts = texts.str.replace(r"^1900-01-[0-9]{2}$", "${0} 0:00:00")
    parts = texts.str.replace(OVERFLOW, "${1} days ${2}").str.extract_groups(CLOCK).struct.unnest()
    first, second, third, days = (
        pl.col(name).cast(pl.Float64) for name in ("first", "second", "third", "days")
    )
    half = pl.col("half").str.to_lowercase()
    first = pl.when(half.is_null()).then(first).otherwise(first % 12 + 12 * (half == "p"))
    fraction = ("0." + pl.col("fraction")).cast(pl.Float64).fill_null(0)
    seconds = first * 3600 + second * 60 + (third + fraction).fill_null(fraction * 60)
    signed = pl.when(pl.col("sign") == "-").then(-seconds).otherwise(seconds)
    return parts.select(
        hours=signed / 3600 + 24 * days.fill_null(0),
        pair=first.is_not_null() & third.is_null() & half.is_null() & days.is_null(),
        fraction=pl.col("fraction").is_not_null(),
    )


def parse_hours(texts: pl.Series, *, minutes_first: bool) -> Array:
    fields = fields_of(texts)
    hours = fields["hours"].to_numpy()
    return np.where(fields["pair"].to_numpy(), hours / 60, hours) if minutes_first else hours


@dataclass(frozen=True)
class Course:
    """How times of day follow one another down the rows, each step the short way round."""

    first: tuple[int, float]
    """A row and its hour."""
    last: tuple[int, float]
    by_hour: Array
    """How many rows are in each hour of the day, and then how many are in none."""
    forward: int = 0
    backward: int = 0
    longest: float = 0.0
    """The longest step within a day."""
    longest_overnight: float = 0.0
    midnights: tuple[int, ...] = ()
    """The rows that follow a midnight, for as long as all steps go one way."""

    @classmethod
    def of(cls, rows: Array, hours: Array) -> Self:
        plain = np.diff(hours)
        overnight = np.abs(plain) > 12
        steps = plain - 24 * np.sign(plain) * overnight
        forward, backward = int((steps > 0).sum()), int((steps < 0).sum())
        slots = np.where((hours >= 0) & (hours < 24), hours, 24).astype(int)
        return cls(
            (int(rows[0]), float(hours[0])),
            (int(rows[-1]), float(hours[-1])),
            np.bincount(slots, minlength=25),
            forward,
            backward,
            np.abs(steps[~overnight]).max(initial=0),
            np.abs(steps[overnight]).max(initial=0),
            () if forward and backward else tuple(rows[1:][overnight].tolist()),
        )

    def then(self, later: "Course") -> "Course":
        parts = self, Course.of(*map(np.array, zip(self.last, later.first, strict=True))), later
        forward, backward = sum(p.forward for p in parts), sum(p.backward for p in parts)
        return Course(
            self.first,
            later.last,
            self.by_hour + later.by_hour,
            forward,
            backward,
            max(part.longest for part in parts),
            max(part.longest_overnight for part in parts),
            () if forward and backward else sum((part.midnights for part in parts), ()),
        )

    @property
    def may_pass_midnight(self) -> bool:
        return bool(self.longest_overnight) and not self.by_hour[24]

    @property
    def is_log(self) -> bool:
        """Whether it runs past midnight in steps too short and too orderly for chance."""
        if not (self.may_pass_midnight and self.midnights):
            return False
        chance = (max(self.longest, self.longest_overnight) / 24) ** (self.forward + self.backward)
        steady = self.longest_overnight <= _PAUSE * self.longest
        return chance < _LUCK and (steady or self._within_a_day)

    @property
    def _ends(self) -> tuple[float, float]:
        """The earliest and the latest hour of a log, which may have its newest row first."""
        return (self.first[1], self.last[1]) if self.forward else (self.last[1], self.first[1])

    @property
    def _within_a_day(self) -> bool:
        return len(self.midnights) == 1 and self._ends[1] < self._ends[0]

    def day_start(self) -> float | None:
        """The hour before which a time belongs to the next day, if the rows show one."""
        if self.is_log:
            return sum(self._ends) / 2 if self._within_a_day else self._ends[0]
        hours = np.flatnonzero(self.by_hour[:24])
        if not self.may_pass_midnight or len(hours) < 4:
            return None
        gap = int(np.diff(hours).argmax())
        morning, evening = hours[: gap + 1], hours[gap + 1 :]
        apart = evening[0] - morning[-1] > _EMPTY_HOURS and hours[0] + 24 - hours[-1] <= 2
        both = min(len(morning), len(evening)) >= 2
        rows, night = self.by_hour.sum(), (morning[-1] + 25 - evening[0]) / 24
        proved = apart and both and rows * night ** (rows - 1) < _LUCK
        return float(morning[-1] + 1 + evening[0]) / 2 if proved else None

    def days_passed(self, rows: Array, hours: Array, day_start: float) -> Array:
        """For each row, the midnights since the start."""
        if not self.is_log:
            return (hours >= 0) & (hours < day_start)
        above = np.searchsorted(self.midnights, rows, side="right")
        passed = above if self.forward else len(self.midnights) - above
        # New rows that begin just before the fitted ones did are not a day late.
        return passed + (self._ends[0] < day_start - 12)
