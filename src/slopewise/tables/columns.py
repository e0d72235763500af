"""A typed column, and the key that its values go by."""

import datetime
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from slopewise.arrays import Array
from slopewise.formula.tree import Season, season_spelled
from slopewise.words import exact


class AsCategory(NamedTuple):
    """A column taken as categories. A fit may use the same column as numbers too."""

    name: str
    season: Season | None = None

    def __str__(self) -> str:
        return self.name if self.season is None else season_spelled(self.season, self.name)


@dataclass(frozen=True)
class AsGroups:
    """A column that only says which rows belong together, and may have millions of levels."""

    name: str

    def __str__(self) -> str:
        return self.name


Key = str | AsCategory | AsGroups


def name_of(key: Key) -> str:
    """The table column behind a key."""
    return key if isinstance(key, str) else key.name


Kind = Literal["number", "time", "category", "groups"]
_EPOCH = datetime.datetime(1970, 1, 1)


@dataclass(frozen=True)
class TimeFormat:
    """What was settled about a column's dates or times, so that new rows are read alike."""

    style: str | None = None
    """day-first, month-first, hh:mm, mm:ss, or span for years such as 2000-01."""
    first_year: int | None = None
    """The first of the hundred years that two digits stand for."""
    day_start: float | None = None
    """For times that pass midnight: the hour before which a time is of the next day."""


@dataclass(frozen=True)
class Column:
    """Numbers and times are floats, NaN where missing. The rest are codes, -1 where missing."""

    kind: Kind
    unit: str | None = None
    levels: tuple[str, ...] = ()
    origin: int | None = None
    """For a time: the midnight it counts from, in microseconds since 1970."""
    days_a_unit: float = 1.0
    ids: Array | None = None
    """For groups: the number that stands for each, sorted. An unknown one gets the next code."""
    decimal: str | None = None
    """The decimal mark of the text that it was read from, where that is known."""
    missing: tuple[str, ...] = ()
    """The spellings of "no value" that were stated for it, by the user or by its file."""
    relabelled: tuple[str, ...] = ()
    """The unit that its file gave, and the one that the user put in its place."""
    time_format: TimeFormat | None = None

    @property
    def size(self) -> int:
        """How many codes there are."""
        return len(self.levels if self.ids is None else self.ids)

    def in_unit(self, unit: str | None, factor: float) -> "Column":
        """With its values multiplied by `factor`."""
        return replace(self, unit=unit, days_a_unit=self.days_a_unit / factor)

    def moment(self, value: float) -> str:
        """A time's value as a date, with the time of day if it has one."""
        assert self.origin is not None
        seconds = round(self.origin / 1e6 + value * self.days_a_unit * 86_400)
        try:
            when = _EPOCH + datetime.timedelta(seconds=seconds)
        except OverflowError:
            return exact(value)
        return when.isoformat(" ").removesuffix(" 00:00:00")
