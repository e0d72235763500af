"""Which hundred years a column's two-digit years fall in."""

import re
from collections.abc import Collection

_BIRTHS = re.compile(r"birth|born|(?<![a-z])d\.?o\.?b(?![a-z])", re.I)
# Due dates and forecasts may begin, and end, this many years from now.
_SOON, _HORIZON = 10, 30


def first_year(short_years: Collection[int], header: str, this_year: int) -> int:
    """The years are kept together if one gap clearly parts their ends, and in the past if not."""
    years, past = sorted(short_years), this_year - 99
    before = [years[-1] - 100, *years[:-1]]
    *others, (gap, start) = sorted((b - a, b) for a, b in zip(before, years, strict=True))
    if others and gap < 2 * others[-1][0]:
        return past
    births = bool(_BIRTHS.search(header))
    soon, horizon = (this_year,) * 2 if births else (this_year + _SOON, this_year + _HORIZON)
    start = soon - (soon - start) % 100
    if start + 100 - gap > (horizon if gap > 50 else this_year):
        start -= 100
    if start < 1900:
        return past
    # The gap is shared out, so that new rows may fall on either side.
    return min(start, past) if births else start - gap // 2
