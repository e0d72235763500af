"""Dates and times in their common spellings, as microseconds."""

import re

import polars as pl

from slopewise.tables.cells import contains
from slopewise.tables.typing import clocks

MICROSECONDS_A_DAY = 86_400_000_000
CONVENTIONS = ("day-first", "month-first")

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_ZONE = r" ?(?:z|utc|gmt)?(?:(?P<zone>[+-][0-9]{2}):?(?P<zone_minutes>[0-9]{2})?)?"
_TIME = rf"(?:(?:t|,? +){clocks.FIELDS}{_ZONE})?$"
_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _YEAR = r"(?P<day>[0-9]{1,2})", r"(?P<year>[0-9]{4}|[0-9]{2})"
_FULL_YEAR = r"(?P<year>[0-9]{4})"
_RECENT_YEAR = r"(?P<year>(?:1[6-9]|2[01])[0-9]{2})"
_QUARTER = r"(?P<quarter>[1-4])"
_NAMED, _NUMBERED = rf"(?P<month>{_MONTH})", r"(?P<month>[0-9]{1,2})"
# The number could be a day, so that such cells need proof.
MONTH_AND_YEAR = rf"^{_NAMED}(?:[-/.]| ?['’]| )(?P<year>[0-9]{{2}})"
# "2019 Oct" would pass for a number and its unit.
YEAR_AND_MONTH = rf"(?i)^{_RECENT_YEAR} {_NAMED}$"
# A period stands for its first day.
_UNAMBIGUOUS = (
    rf"^{_FULL_YEAR}[-/.]{_NUMBERED}[-/.]{_DAY}",
    rf"{_WEEKDAY}{_DAY}(?:st|nd|rd|th|\.)?[- /]?{_NAMED}[-/., ]*{_YEAR}",
    rf"{_WEEKDAY}{_NAMED}[-/. ]+{_DAY}(?:st|nd|rd|th)?[-/, ]+{_YEAR}",
    r"^(?P<year>(?:19|20)[0-9]{2})[-/](?P<month>0[1-9]|1[0-2])",
    rf"^{_NAMED}[-/., ]*{_FULL_YEAR}",
    rf"^{_RECENT_YEAR}[-/. ]*{_NAMED}(?:[-/. ]+{_DAY})?",
    rf"^{_RECENT_YEAR}[- ]?m{_NUMBERED}",
    rf"^(?P<month>0?[1-9]|1[0-2])[-/]{_RECENT_YEAR}",
    rf"^{_RECENT_YEAR}[-/.:_ ]?q{_QUARTER}",
    rf"^q{_QUARTER}[-/' ]+{_YEAR}",
    rf"^{_QUARTER}q[-/' ]?{_YEAR}",
    rf"^{_RECENT_YEAR}[- ]?[hs](?P<semester>[12])",
    rf"^{_RECENT_YEAR}[- ]?w(?P<week>0?[1-9]|[1-4][0-9]|5[0-3])",
    MONTH_AND_YEAR,
)
_BY_CONVENTION = {
    "day-first": rf"^{_DAY}[-/.]{_NUMBERED}[-/.]{_YEAR}",
    "month-first": rf"^{_NUMBERED}[-/]{_DAY}[-/]{_YEAR}",
}
# A cheap first look, so that ordinary text is not tried against every pattern.
DATE_LIKE = (
    rf"(?i)^[0-9]{{1,4}}[-/.][0-9]|(?:{_MONTH}).*[0-9]{{2}}|^[0-9]{{4}}[-/.:_ ]*[a-z]"
    r"|^(?:q[1-4]|[1-4]q).*[0-9]{2}"
)
_SPAN = rf"^{_RECENT_YEAR} ?[-–/] ?(?P<next>[0-9]{{4}}|[0-9]{{2}})$"
_COMPACT = rf"^{_RECENT_YEAR}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])$"
_CLUE_CELLS = 1000
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d:[\d.]+(Z?))?")


def depends_on_convention(texts: pl.Series) -> bool:
    return bool(contains(texts, _BY_CONVENTION["day-first"]).any())


def may_be_spans(texts: pl.Series) -> bool:
    return bool(contains(texts, _SPAN).any())


def are_compact(texts: pl.Series) -> bool:
    """Whether most of the cells with digits are written as 20260331."""
    return bool(2 * contains(texts, _COMPACT).sum() > contains(texts, "[0-9]").sum())


def with_dashes(texts: pl.Series) -> pl.Series:
    return texts.str.replace(_COMPACT, "${1}-${2}-${3}")


def plain_moments(texts: pl.Series) -> pl.Series | None:
    """The moments, if the cells are such or all in one ISO form: usual, and far quicker."""
    if texts.dtype != pl.String:
        return texts if texts.dtype == pl.Datetime else None
    found = _ISO.fullmatch(str(texts.first(ignore_nulls=True)))
    if not found:
        return None
    form = f"%Y-%m-%d{found[1]}%H:%M:%S%.f{found[2]}" if found[1] else "%Y-%m-%d"
    repeats = 2 * texts.head(_CLUE_CELLS).n_unique() < _CLUE_CELLS
    moments = texts.str.to_datetime(form, time_unit="us", strict=False, cache=repeats)
    whole = moments.count() == texts.count() and contains(texts, "^[0-9]{4}-").all()
    return moments if whole else None


def parse_dates(texts: pl.Series, convention: str | None, first_year: int = 1969) -> pl.DataFrame:
    """`moment`, in microseconds since 1970 and UTC, and `short_year` where a year has two digits.

    Such a year is one of the hundred from `first_year`. Both are null where a cell is no date.
    """
    lowered = texts.str.to_lowercase()
    time = (clocks.seconds().fill_null(0) * 1e6).round().cast(pl.Int64) - _zone()
    moments = years = pl.Series([None], dtype=pl.Int64).new_from_index(0, len(texts))
    for pattern in (_BY_CONVENTION[convention or "day-first"], *_UNAMBIGUOUS):
        if contains(lowered, pattern).any():
            parts = lowered.str.extract_groups(pattern + _TIME).struct.unnest()
            moment = _midnight(parts.columns, first_year) + time
            moments = moments.fill_null(parts.select(moment).to_series())
            years = years.fill_null(parts["year"].cast(pl.Int64))
            if moments.null_count() == texts.null_count():
                break
    year = pl.col("short_year")
    return pl.DataFrame({"moment": moments, "short_year": years}).with_columns(
        pl.when(year < 100, pl.col("moment").is_not_null()).then(year)
    )


def parse_spans(texts: pl.Series) -> pl.Series:
    """The first year of a school or fiscal year, such as 2000-01 or 2000/2001."""
    year, following = _whole("year"), _whole("next")
    follows = (following == year + 1) | (following == (year + 1) % 100)
    parts = texts.str.extract_groups(_SPAN).struct.unnest()
    return parts.select(pl.when(follows).then(year)).to_series()


def _whole(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64, strict=False)


def _midnight(fields: list[str], first_year: int) -> pl.Expr:
    year = _whole("year")
    year = pl.when(year < 100).then(first_year + (year - first_year) % 100).otherwise(year)
    day = pl.col("day").fill_null("1") if "day" in fields else pl.lit("1")
    if "week" in fields:
        # ISO weeks start on Monday, and the first holds 4 January.
        first = pl.date(year, 1, 4).dt.truncate("1w").cast(pl.Int64)
        return (first + 7 * (_whole("week") - 1)) * MICROSECONDS_A_DAY
    if "month" in fields:
        month = pl.col("month").str.head(3).replace(_MONTHS, [str(n + 1) for n in range(12)])
    else:
        month = _whole("quarter") * 3 - 2 if "quarter" in fields else _whole("semester") * 6 - 5
    date = pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)
    return date.cast(pl.Int64) * MICROSECONDS_A_DAY


def _zone() -> pl.Expr:
    minutes = _whole("zone").abs() * 60 + _whole("zone_minutes").fill_null(0)
    signed = pl.when(pl.col("zone").str.starts_with("-")).then(-minutes).otherwise(minutes)
    return signed.fill_null(0) * 60_000_000
