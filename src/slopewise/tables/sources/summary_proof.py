"""Whether a row's numbers are the statistic that its label claims."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np

from slopewise.arrays import Array

_TOTAL = (
    "(?:grand |sub-? ?)?(?:totals?|totale|totaal|sum|summe|summa|suma|somme|gesamt|insgesamt)"
    "|zwischensumme|合计|合計|итого"
)
_MEAN = r"means?|average|avg\.?|mittelwert|moyenne|mean ?(?:±|\+/?-|\() ?s\.?[de][.m]*\)?"
_WORDS = {
    "sum": f"{_TOTAL}|all|overall|σ",
    "mean": _MEAN,
    "median": "median",
    "geometric mean": r"geo(?:metric|m\.)? ?mean",
    "sd": r"s\.?d\.?|st(?:andar)?d?\.? ?dev(?:iation)?\.?|std",
    "sem": r"s\.?e\.?(?:m\.?)?|st(?:andar)?d\.? ?err(?:or)?\.?",
    "variance": "var|variance",
    "cv": "%? ?(?:cv|rsd) ?%?",
    "min": "min|minimum",
    "max": "max|maximum",
    "range": "range",
    "count": "n|count",
}
_QUALIFIED = {"sum": _TOTAL, "mean": _MEAN}
_BARE = {name: f"(?:{words}):?" for name, words in _WORDS.items()}
_WITHIN = {name: f"(?:{words})[ :(].*|.* (?:{words}):?" for name, words in _QUALIFIED.items()}
LABEL = rf"(?i)^\s*(?:{'|'.join([*_BARE.values(), *_WITHIN.values()])})\s*$"
_PLAIN = re.compile(rf"(?i)(?:{_TOTAL}|{_MEAN}|median|sem|st.*d.*):?")
_MEDIAN_ROWS = 100_000


class Verdict(IntEnum):
    """From the weakest case for a summary to the strongest."""

    DATA = 0
    ONLY_LABELLED = 1
    DOUBTFUL = 2
    """Some of its numbers say so, or all do but could by chance."""
    SUMMARY = 3


@dataclass(frozen=True)
class Claim:
    statistic: str
    bare: bool
    """Not part of a longer label, as in "North total" and in "Total knee"."""
    plain: bool
    """Hardly a name for anything else, as "Max" and "N" are."""

    @classmethod
    def of(cls, label: str) -> "Claim | None":
        for patterns in (_BARE, _WITHIN):
            for statistic, pattern in patterns.items():
                if re.fullmatch(pattern, label, re.IGNORECASE):
                    return cls(statistic, patterns is _BARE, bool(_PLAIN.fullmatch(label)))
        return None


class Tally:
    """The running statistics of each column over a stretch of rows."""

    def __init__(self, columns: int) -> None:
        self.count, self.sum, self._squares = np.zeros((3, columns))
        self.low, self.high = np.full((2, columns), np.nan)
        self._blocks: list[Array] = []

    def add(self, rows: Array, also: Sequence["Tally"] = ()) -> None:
        """`also` are further tallies that count these rows."""
        if not len(rows):
            return
        known = rows == rows
        filled = np.where(known, rows, 0)
        sums = known.sum(axis=0), filled.sum(axis=0), np.einsum("ij,ij->j", filled, filled)
        low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
        for tally in (self, *also):
            tally._take(rows, sums, low, high)

    def _take(self, rows: Array, sums: tuple[Array, ...], low: Array, high: Array) -> None:
        self.count += sums[0]
        self.sum += sums[1]
        self._squares += sums[2]
        self.low, self.high = np.fmin(self.low, low), np.fmax(self.high, high)
        self._blocks.append(rows)
        if self.count.max() > _MEDIAN_ROWS:
            self._blocks.clear()

    def _columns(self) -> Iterator[Array]:
        columns = np.concatenate(self._blocks or [self.sum[None] * np.nan]).T
        return (c[c == c] if (c == c).any() else c for c in columns)

    def _quantile(self, share: float, method: Literal["linear", "weibull"] = "linear") -> Array:
        return np.array([np.quantile(column, share, method=method) for column in self._columns()])

    def expected(self, claim: Claim | None) -> list[Array]:
        """What a summary with this label may hold, or one whose label is not known."""
        count, mean = self.count, self.sum / self.count
        if claim is None:
            quartiles = [self._quantile(q, m) for m in ("linear", "weibull") for q in (0.25, 0.75)]
            named = (each for name in _WORDS for each in self.expected(Claim(name, False, False)))
            return [*named, *quartiles, quartiles[1] - quartiles[0]]
        if claim.statistic == "median":
            return [self._quantile(0.5)]
        if claim.statistic == "geometric mean":
            return [np.exp([np.log(column).mean() for column in self._columns()])]
        sds = [np.sqrt((self._squares - self.sum * mean) / n) for n in (count - 1, count)]
        return {
            # Among subtotals that have no label, each row is counted twice.
            "sum": [self.sum, self.sum / 2, mean] if claim.bare else [self.sum],
            "mean": [mean],
            "sd": sds,
            "sem": [sd / np.sqrt(count) for sd in sds],
            "variance": [sd**2 for sd in sds],
            "cv": [sds[0] / mean, 100 * sds[0] / mean],
            "min": [self.low],
            "max": [self.high],
            "range": [self.high - self.low],
            "count": [count],
        }[claim.statistic]

    def verdict(self, row: Array, claim: Claim) -> Verdict:
        stated, plain = (row == row) & (self.count > 0), claim.plain
        if not stated.any():
            return Verdict.SUMMARY if plain and self.count.any() else Verdict.DATA
        # A sum's parts may have been rounded after it was taken.
        slack = np.fmax(_rounding(row), abs(row) * (1e-3 if claim.statistic == "sum" else 1e-9))
        agrees = stated & np.any([abs(row - e) <= slack for e in self.expected(claim)], axis=0)
        # A rate, a year or a running number is no statistic, and says nothing either way.
        silent = stated & ~agrees & (self.low <= row) & (row <= self.high + 1)
        # Nor does a sum that may include a value that is now missing.
        silent |= stated & ~agrees & (self.count < self.count.max()) & (claim.statistic == "sum")
        outside = (row < self.low) | (row > self.high)
        summed = claim.statistic == "sum" and (agrees & outside).any()
        most = 2 * agrees.sum() >= stated.sum() if plain or summed else silent.sum() < 2
        proved = False
        if agrees.any() and (most or (plain and summed)):
            chance = self._chances(row, slack, outside)[agrees].prod() * (1 + silent.sum()) ** 2
            proved = chance < (0.1 if plain or summed else 0.002)
        if proved and (agrees | silent)[stated].all():
            return Verdict.SUMMARY
        largest = np.fmax(abs(self.low), abs(self.high))
        huge = claim.statistic == "sum" and (self.count > 2) & (abs(row) > 1.5 * largest)
        near = huge & (plain | (abs(row - self.sum) < 0.02 * abs(self.sum)))
        if proved or 2 * np.sum(near) >= stated.sum() or (plain and agrees[stated].all()):
            return Verdict.DOUBTFUL
        return Verdict.DATA

    def _chances(self, row: Array, slack: Array, outside: Array) -> Array:
        """That a row of data would come this close in each column, where many may be just alike."""
        spread = self.high - self.low
        even = 2 * slack / np.where(outside, np.fmax(abs(row), spread), spread)
        if outside.any():
            return np.asarray(np.fmin(1, even))
        near = zip(self._columns(), row, slack, strict=True)
        others = np.array([np.sum(abs(column - value) <= room) - 1 for column, value, room in near])
        return np.asarray(np.fmin(1, np.fmax(even, others / self.count)))

    def resembles(self, row: Array, claim: Claim | None) -> bool:
        """Proof enough beside proved summaries. A statistic's name excuses a rough match."""
        slack = np.fmax(_rounding(row), 0.05 * abs(row) if claim else 0.01 * (self.high - self.low))
        stated = (row == row) & (self.count > 0)
        return any((abs(row - each) <= slack)[stated].all() for each in self.expected(claim))


def _rounding(row: Array) -> Array:
    """How far each number may be from what it was rounded from."""
    decimals = (len(np.format_float_positional(v, trim="-").partition(".")[2]) for v in row)
    return np.array([0.51 * 10.0**-places for places in decimals])
