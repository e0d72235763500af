"""Recognising totals, subtotals and means that a spreadsheet has put among the data."""

import math
import re
from collections.abc import Sequence

from slopewise.tables import numerals

_TOTAL = r"(?:grand |sub-? ?)?(?:totals?|totale|totaal|sum|summe|summa|suma|somme|gesamt|insgesamt)"
TOTAL_LABEL = rf"(?i)^(?:{_TOTAL}(?:[ :(].*)?|.* {_TOTAL}:?|合计|合計|итого|σ)$"
_IS_TOTAL = re.compile(TOTAL_LABEL).match
_IS_BARE_TOTAL = re.compile(rf"(?i){_TOTAL}:?").fullmatch
_IS_STATISTIC = re.compile(
    r"(?i)(?:mean|average|avg|median|mittelwert|moyenne"
    r"|sd|std\.? ?dev\.?|min|max|count|all|overall):?"
).fullmatch
_ROWS_TO_BE_SURE = 3


def label_of(row: Sequence[str]) -> str:
    return next((cell.strip() for cell in row if cell.strip()), "")


def is_total(label: str) -> bool:
    return bool(_IS_TOTAL(label))


def is_bare_total(label: str) -> bool:
    return bool(_IS_BARE_TOTAL(label))


def is_statistic(label: str) -> bool:
    return bool(_IS_STATISTIC(label))


def _rounding(cell: str, mark: str) -> float:
    decimals = re.search(rf"[{mark}](\d+)", cell)
    return 0.51 * 10.0 ** -len(decimals[1]) if decimals else 0.51


def summarises(row: Sequence[str], others: Sequence[Sequence[str]], mark: str) -> bool:
    """Whether most of the row's numbers are the sum or the mean of the other rows'."""
    agreeing = numbers = 0
    for place, cell in enumerate(row):
        stated = numerals.readings(cell).get(mark)
        if stated is None:
            continue
        numbers += 1
        cells = (
            numerals.readings(other[place]).get(mark) for other in others if place < len(other)
        )
        values = [value for value in cells if value is not None and math.isfinite(value)]
        if values:
            total, slack = math.fsum(values), _rounding(cell, mark)
            agreeing += math.isclose(stated, total, rel_tol=1e-6, abs_tol=slack) or (
                len(values) >= _ROWS_TO_BE_SURE and abs(stated - total / len(values)) <= slack
            )
    return 2 * agreeing >= numbers


def exceeds(row: Sequence[str], others: Sequence[Sequence[str]], mark: str) -> bool:
    """Whether one of the row's numbers is far beyond the other rows', as a total would be."""
    for place, cell in enumerate(row):
        if stated := numerals.readings(cell).get(mark):
            above = (numerals.readings(o[place]).get(mark, 0) for o in others if place < len(o))
            if abs(stated) > 1.5 * max(map(abs, above), default=math.inf):
                return True
    return False
