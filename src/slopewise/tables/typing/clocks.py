"""Times of day and durations, such as 14:30, 1:03.5 and "1 day, 2:00:00", as hours."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from slopewise.arrays import Array

FIELDS = (
    r"(?P<first>[0-9]{1,4}):(?P<second>[0-5][0-9])(?::(?P<third>[0-6][0-9]))?"
    r"(?:[.,](?P<fraction>[0-9]+))? ?(?:(?P<half>[ap])\.?m\.?)?"
)
_DAYS = r"(?:(?P<days>-?[0-9]{1,5}) days?,? )?"
CLOCK = rf"(?i)^{_DAYS}(?P<sign>[-+])?{FIELDS}$"
# A sheet whose format is h:mm holds the hours past 24 as days of January 1900.
OVERFLOW = r"^1900-01-([0-3][0-9])(?: ([0-9:.]+))?$"
_LUCK = 0.01
# Times close to midnight could be one night's if this many hours of the day have none.
_EMPTY_HOURS = 10
# Steps of a log vary, but a pause this many times the others could be a new subject's start.
_PAUSE = 1.5


def fields_of(texts: pl.Series) -> pl.DataFrame:
    """`hours`, which takes a:bb as hours and minutes, and whether a cell is such a `pair`."""
    texts = texts.str.replace(r"^1900-01-[0-9]{2}$", "${0} 0:00:00")
    parts = texts.str.replace(OVERFLOW, "${1} days ${2}").str.extract_groups(CLOCK).struct.unnest()
    days = pl.col("days").cast(pl.Float64).fill_null(0)
    signed = pl.when(pl.col("sign") == "-").then(-seconds()).otherwise(seconds())
    return parts.select(
        hours=signed / 3600 + 24 * days,
        pair=pl.col("first").is_not_null() & pl.coalesce("third", "half", "days").is_null(),
        fraction=pl.col("fraction").is_not_null(),
    )


def seconds() -> pl.Expr:
    """The seconds since midnight, from the groups of `FIELDS`."""
    first, second, third = (pl.col(name).cast(pl.Float64) for name in ("first", "second", "third"))
    half = pl.col("half").str.to_lowercase()
    first = pl.when(half.is_null()).then(first).otherwise(first % 12 + 12 * (half == "p"))
    fraction = ("0." + pl.col("fraction")).cast(pl.Float64).fill_null(0)
    return first * 3600 + second * 60 + (third + fraction).fill_null(fraction * 60)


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
    hours: set[int]
    """The whole hours that occur; -1 and 24 stand for all that are no time of day."""
    forward: int
    backward: int
    longest: float
    """The longest step within a day."""
    longest_overnight: float
    midnights: tuple[int, ...]
    """The rows that follow a midnight, for as long as all steps go one way."""

    @classmethod
    def of(cls, rows: Array, hours: Array) -> Self:
        plain = np.diff(hours)
        overnight = np.abs(plain) > 12
        steps = plain - 24 * np.sign(plain) * overnight
        forward, backward = int((steps > 0).sum()), int((steps < 0).sum())
        return cls(
            (int(rows[0]), float(hours[0])),
            (int(rows[-1]), float(hours[-1])),
            set(np.unique(np.floor(hours).clip(-1, 24)).astype(int).tolist()),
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
            self.hours | later.hours,
            forward,
            backward,
            max(part.longest for part in parts),
            max(part.longest_overnight for part in parts),
            () if forward and backward else sum((part.midnights for part in parts), ()),
        )

    @property
    def may_pass_midnight(self) -> bool:
        return bool(self.longest_overnight) and self.hours.isdisjoint((-1, 24))

    @property
    def is_around_midnight(self) -> bool:
        hours = sorted(self.hours)
        return hours[-1] - hours[0] >= 22 and bool(np.diff(hours).max() > _EMPTY_HOURS)

    def day_start(self) -> float | None:
        """For a log that runs past midnight: the hour before which a time is of the next day.

        The proof is that its steps are too short and too orderly for chance.
        """
        start, end = sorted((self.first, self.last), reverse=not self.forward)
        one_night = len(self.midnights) == 1 and end[1] < start[1]
        steady = self.longest_overnight <= _PAUSE * self.longest
        chance = (max(self.longest, self.longest_overnight) / 24) ** (self.forward + self.backward)
        if not (self.may_pass_midnight and self.midnights and chance < _LUCK):
            return None
        if one_night:
            return (start[1] + end[1]) / 2
        return start[1] if steady else None

    def days_passed(self, rows: Array, hours: Array, day_start: float) -> Array:
        """For each row, the midnights since the start. A log may have its newest row first."""
        if self.day_start() is None:
            return (hours >= 0) & (hours < day_start)
        above = np.searchsorted(self.midnights, rows, side="right")
        passed = above if self.forward else len(self.midnights) - above
        _, hour = self.first if self.forward else self.last
        # New rows that begin just before the fitted ones did are not a day late.
        return passed + (hour < day_start - 12)
