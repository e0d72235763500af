"""A category's levels are its text. Numbers among them decide only their order."""

import re
from collections import Counter
from collections.abc import Collection

from slopewise.tables.columns import Column
from slopewise.tables.typing import numerals
from slopewise.words import exact

TRUTHS = {"true": 1.0, "false": 0.0}
_WHOLE = re.compile(r"(-?[0-9]+)\.0")


def level_of(text: str) -> str:
    """Programs write the whole numbers of a column that has gaps as 6.0, and of others as 6."""
    return found[1] if (found := _WHOLE.fullmatch(text)) else text


def value_of(level: str, mark: str | None) -> float | None:
    by_mark = numerals.values_by_mark(level)
    return by_mark.get(mark or ".", next(iter(by_mark.values()), None))


def by_value(levels: Collection[str], mark: str | None) -> list[str] | None:
    """The levels in the order of their numbers, if all are numbers."""
    values = {}
    for level in levels:
        if (value := value_of(level, mark)) is None:
            return None
        values[level] = value
    return sorted(levels, key=lambda level: (values[level], level))


def fitted_levels(texts: Collection[str], like: Column, mark: str | None) -> dict[str, str]:
    """The fitted level that each new cell means, or else its own text.

    A number or a boolean that has lost its spelling, on either side, finds its level by value.
    """
    known = set(like.levels)
    named = {text: text if text in known else level_of(text) for text in texts}
    if known.issuperset(named.values()):
        return named
    values = {level: TRUTHS.get(level.lower(), value_of(level, like.decimal)) for level in known}
    times = Counter(values.values())
    sole = {value: level for level, value in values.items() if times[value] == 1}
    for text, name in named.items():
        value = TRUTHS.get(name.lower(), value_of(name, mark))
        if name in known or value is None or abs(value) >= 2**53:
            continue
        if not like.decimal or name.lower() in TRUTHS or name.replace(",", ".") == exact(value):
            named[text] = sole.get(value, name)
    return named
