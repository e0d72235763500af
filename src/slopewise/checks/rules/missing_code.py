"""`missing-code`: a number such as -999 stands for "no value", and was fitted as a value."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.finding import Evidence, Phrase
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Rule
from slopewise.model.spec import Spec, usable
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Key

# What people and instruments write: nines (a survey's 97 and 98 too), one digit repeated, a round
# negative number, or the end of a machine's range.
_CODE = re.compile(
    r"-9+(\.9+)?|-?9+[789](\.9+)?|-?([5-8])\3\3+|-1|-[1-9]00+|-?3276[78]|65535|-?214748364[78]"
)
_HUGE = 1e20
# A code is this many SDs beyond the other values. Below values that are never negative, it is
# enough to be this many of their own steps away.
FAR_SDS, FAR_STEPS = 3, 5
# How many different values are looked at from each end, and how many rows a refit may leave out.
_END_VALUES, _MOST_ROWS = 10, 100_000
_SYMPTOMS = (
    "outlier",
    "leverage",
    "pile",
    "long-tail",
    "curve",
    "pattern",
    "uneven-spread",
    "clustering",
)

End = tuple[Key, int]
"""A column, and 1 for its low end or -1 for its high one."""


@dataclass(frozen=True)
class Coded:
    column: Key
    rows: dict[float, int]
    """How many rows have each code."""


def _looks_like_code(value: float) -> bool:
    # Single precision, and the way back from working units, spoil the last digits of -99.99.
    spellings = words.exact(value), f"{value:.7g}"
    return abs(value) >= _HUGE or any(map(_CODE.fullmatch, spellings))


def _detect(arbiter: Arbiter) -> list[Coded]:
    case = arbiter.case
    sample, columns = case.sample.chunk, case.model.design.variables
    extremes = {
        (key, side): value
        for key, bounds in case.model.ranges.items()
        for side, value in zip((1, -1), bounds, strict=True)
        if columns[key].kind == "number" and _looks_like_code(value)
    }
    # The sample may lack a rare code, but it shows which ends are worth a pass over the table.
    ends = [
        end
        for end, value in extremes.items()
        if _coded(end, _outermost([end], sample)[end] + Counter([value]), sample)
    ]
    if not ends:
        return []
    counts = case.table.fold(
        partial(_outermost_used, case.spec, ends), lambda a, b: {e: a[e] + b[e] for e in a}
    )
    found = [coded for end in ends if (coded := _coded(end, counts[end], sample))]
    times = sum((Counter(coded.rows) for coded in found), Counter[float]())
    return [coded for coded in found if max(map(times.__getitem__, coded.rows)) > 1]


def _outermost(ends: list[End], chunk: Chunk) -> dict[End, Counter[float]]:
    counted = {}
    for key, side in ends:
        values, rows = (
            each[::side][:_END_VALUES].tolist()
            for each in np.unique(chunk.values[key], return_counts=True)
        )
        counted[key, side] = Counter(dict(zip(values, rows, strict=True)))
    return counted


def _outermost_used(spec: Spec, ends: list[End], chunk: Chunk) -> dict[End, Counter[float]]:
    return _outermost(ends, usable(spec, chunk).chunk)


def _coded(end: End, rows: Counter[float], sample: Chunk) -> Coded | None:
    """The longest run of codes at this end that stands far from all the other values."""
    key, side = end
    values = sorted(rows, reverse=side < 0)[:_END_VALUES]
    for count in range(len(list(takewhile(_looks_like_code, values[:-2]))), 0, -1):
        code, rest = values[count - 1], values[count:]
        gap, step = abs(rest[0] - code), abs(rest[-1] - rest[0]) / (len(rest) - 1)
        others = sample.values[key][side * sample.values[key] > side * code]
        if code < 0 <= rest[0]:
            far = gap > FAR_STEPS * step
        else:
            far = side * code < -1 and len(others) > 1 and gap > FAR_SDS * others.std(ddof=1)
        if far:
            return Coded(key, {value: rows[value] for value in values[:count]})
    return None


def _coded_rows(found: list[Coded], chunk: Chunk) -> list[Array]:
    coded = [np.isin(chunk.values[each.column], list(each.rows)) for each in found]
    return [chunk.numbers(np.flatnonzero(np.any(coded, axis=0)))]


def _report(arbiter: Arbiter, found: list[Coded]) -> Iterator[Evidence]:
    case = arbiter.case
    codes = list(dict.fromkeys(words.exact(code) for each in found for code in each.rows))
    names = tuple(dict.fromkeys(str(each.column) for each in found))
    places = words.listed(
        (
            f"{each.column} is {words.exact(code)} in {words.counted(rows, 'row')}"
            for each in found
            for code, rows in each.rows.items()
        ),
        6,
    )
    options = " ".join(f"--missing={code}" for code in codes)
    kind = "looks like a code" if len(codes) == 1 else "look like codes"
    phrase = f'{places}, far from all the other values. That looks like a code for "no value".'
    headline = (
        f'{words.listed(codes)} in {words.listed(names, 4)} {kind} for "no value" ({options})'
    )
    outcome: list[Phrase] = []
    refit = None
    if sum(sum(each.rows.values()) for each in found) <= _MOST_ROWS:
        rows = np.concatenate(case.table.fold(partial(_coded_rows, found), list.__add__))
        refit = case.refit(without=rows)
    if change := case.slope_change(refit):
        outcome += [" Without those rows ", change, "."]
    outcome.append(f" If it is one, fit again with {options}.")
    yield Evidence(RULE.kind, "warning", headline, phrase, names, outcome=outcome, beside=refit)


RULE = Rule(
    "missing-code",
    _report,
    _detect,
    explains=_SYMPTOMS,
    comes_first=True,
    figures=("refit", "coded"),
    shows="fall into separate clumps",
)
