"""Numbers as people write them: decimal commas, thousands marks, currency and percent signs."""

import re
import unicodedata
from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl

from slopewise.arrays import Array
from slopewise.tables.cells import contains

_CURRENCY = r"US\$|R\$|[$€£¥₹₩₽₺]|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)\b"
_SYMBOL = f"{_CURRENCY}|[%‰]"
# A unit typed beside a number: any word after a space, or a common one with none.
UNIT = r"(?: ([\p{L}°][\p{L}°²³/]{0,11})|(°[CF]?|[kmcµμn]?[gm]|[mµμ]?[lLs]|h|min))"
MEASURE = rf"^[+-]?[0-9][0-9.,]*{UNIT}$"
_RAISED = "[⁺⁻⁰¹²³⁴-⁹]"
# Normalising would run a raised or circled digit into the number before it.
_SET_APART = (f"({_RAISED}+|[₀-₉①-⓿])", "^${1}")
_REWRITES = (
    (rf"^(?:{_CURRENCY}) *[-–]$|^[-–] *(?:{_CURRENCY})$", "0"),  # An accountant's zero.
    (rf"^([-+(]?) ?(?:{_SYMBOL}) ?", "${1}"),
    (rf" ?(?:{_SYMBOL})(\)?)$", "${1}"),
    (r"^10\^", "1e"),
    (r" ?[×x*·] ?10\^", "e"),
    (r"^([-+]?[0-9]*\.[0-9]*)[dD]([-+]?[0-9]+)$", "${1}e${2}"),  # Fortran's exponent.
    # A ledger's minus. With no mark, 12- could be a grade or an open range.
    (r"^([0-9]+[.,][0-9.,]*[0-9])-$", "-${1}"),
)
# A footnote on the number 10 looks just the same.
LONE_POWER = rf"^10{_RAISED}$"
POWER_OF_TEN = rf"10(?:\^|{_RAISED})|^(?:0|10*)$"
# With three decimals, one number in a thousand is whole.
_MOST_WHOLE_BY_CHANCE = 0.005
_NUMBERED_PERIOD = re.compile(r"[12][0-9]{3}[.,](?:[1-9]|[1-4][0-9]|5[0-3])")
_CODE = r"^\s*(?:0[0-9]+|[0-9]{16,})(?:\.0)?\s*$"
_TWO_LETTERS = re.compile("[a-z]{2}")
# No number, clock time or span of years starts so.
WORD_START = rf"(?!{_CURRENCY}|(?i:inf))[A-Za-z]"
NO_WORD_START = rf"^(?:[^A-Za-z]|{_CURRENCY})"


def _grammar(decimal: str, group: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+"
    if group == ",":
        whole += r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakh and crore
    digits = rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"^[+-]?(?:(?:{digits})(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))$"


GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_MATCHERS = {mark: re.compile(grammar).match for mark, grammar in GRAMMARS.items()}
_APART, *_REWRITERS = (
    partial(re.compile(old).sub, re.sub(r"\$\{(.)\}", r"\\g<\1>", new))
    for old, new in (_SET_APART, *_REWRITES)
)
_GROUPS = {".": "[, '’]", ",": "[. '’]"}


def bare(texts: pl.Series) -> pl.Series:
    """Without symbols, with an exponent for a power of ten, and a minus for any negative."""
    if not contains(texts, "[^-+0-9., ]|-$").any():
        return texts
    cell = pl.first().str.replace(*_SET_APART).str.normalize("NFKC")
    cell = cell.str.replace_all("−", "-", literal=True)
    for old, new in _REWRITES:
        cell = cell.str.replace(old, new)
    return texts.to_frame().select(cell.str.replace(r"^\((.+)\)$", "-$1")).to_series()


def is_currency(symbol: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, symbol))


def units(texts: pl.Series) -> pl.Series:
    return texts.str.extract(MEASURE, 1).fill_null(texts.str.extract(MEASURE, 2))


def without_unit(texts: pl.Series) -> pl.Series:
    return texts.str.replace(rf"([0-9]){UNIT}$", "${1}")


def symbols(texts: pl.Series) -> pl.Series:
    return texts.str.extract(f"({_SYMBOL})")


def parse_numbers(texts: pl.Series, decimal: str) -> pl.Series:
    if decimal == "." and (plain := texts.cast(pl.Float64, strict=False)).count() == texts.count():
        return plain
    digits = (
        bare(without_unit(texts))
        .str.replace_all(_GROUPS[decimal], "")
        .str.replace(",", ".", literal=True)
    )
    return digits.cast(pl.Float64, strict=False)


def values_by_mark(text: str) -> dict[str, float]:
    """One cell's value under each decimal mark that can read it."""
    if _TWO_LETTERS.search(text) and "inf" not in text.lower():
        return {}
    text = unicodedata.normalize("NFKC", _APART(text)).strip().replace("−", "-")
    for rewrite in () if _MATCHERS["."](text) else _REWRITERS:
        text = rewrite(text)
    return {
        mark: float(re.sub(_GROUPS[mark], "", text).replace(",", "."))
        for mark, matches in _MATCHERS.items()
        if matches(text)
    }


def may_group_thousands(texts: pl.Series) -> bool:
    """940 beside 1.100: each point is followed by three digits, and whole numbers have none."""
    pointed = contains(texts, r"\.")
    if pointed.all() or not pointed.any():
        return False
    marked, whole = texts.filter(pointed), texts.filter(~pointed)
    if not contains(marked, r"^[^0-9.]*[1-9][0-9]{0,2}\.[0-9]{3}[^0-9.]*$").all():
        return False
    # Decimals padded with zeros would be padded in the whole numbers too.
    padded = contains(marked, r"\.[0-9]{2}0").any()
    return bool(contains(whole, "[1-9]" if padded else "[1-9][0-9]{2}").any())


def may_hide_thousands(values: Array, mark: str | None) -> bool:
    """Whether a column that was parsed as plain numbers is worth reading again for that."""
    if mark == ",":
        return False
    whole = values == np.floor(values)
    wholes, count = np.count_nonzero(whole), np.count_nonzero(~np.isnan(values))
    if not _MOST_WHOLE_BY_CHANCE * count < wholes < count:
        return False
    sizes = np.abs(values)
    if (sizes >= 1000).any():
        return False
    # Where decimals are expected, rounding makes some whole, but does not make those larger.
    return not mark or bool(sizes[whole].mean() > 2 * np.nanmean(sizes[~whole]))


def may_be_codes(texts: pl.Series, floats: pl.Series) -> bool:
    """Whether their numbers would not do for the cells as names: 007, or 1.1 beside 1.10."""
    nonzero = floats.cast(pl.Boolean)
    spellings, numbers = texts.filter(nonzero), floats.filter(nonzero).n_unique()
    if contains(spellings, _CODE).any():
        return True
    return (
        spellings.n_unique() > numbers
        and spellings.unique().str.strip_chars().str.strip_suffix(".0").n_unique() > numbers
    )


def merged_periods(cells: Iterable[str]) -> tuple[str, str] | None:
    """2020.1 and 2020.10, if every cell is a year and the number of a month or week."""
    seen = set()
    for cell in cells:
        if not _NUMBERED_PERIOD.fullmatch(cell):
            return None
        seen.add(cell)
    return min(((cell, cell + "0") for cell in seen if cell + "0" in seen), default=None)


def decimal_mark_of(cells: Iterable[str]) -> str | None:
    """The mark shown by the cells that can be read in only one way, if they agree."""
    marked = pl.Series([cell for cell in cells if "." in cell or "," in cell], dtype=pl.String)
    texts = bare(marked.str.strip_chars())
    point, comma = (contains(texts, GRAMMARS[mark]) for mark in ".,")
    shown = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return shown[0] if len(shown) == 1 else None
