"""Whether a row's numbers are the statistic that its label claims, in one pass over the rows."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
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
_UNMISTAKABLE = re.compile(rf"(?i)(?:{_TOTAL}|{_MEAN}|median|sem|st.*d.*):?").fullmatch
_NESTING, _FOOT_ROWS = 3, 20
_MEDIAN_ROWS = 100_000


class Verdict(Enum):
    SUMMARY = auto()
    DOUBTFUL = auto()
    """Some of its numbers say so, or all do but could by chance."""
    ONLY_LABELLED = auto()


@dataclass(frozen=True)
class Claim:
    statistic: str
    bare: bool
    """Not part of a longer label, as in "North total" and in "Total knee"."""

    @classmethod
    def of(cls, label: str) -> "Claim | None":
        for patterns in (_BARE, _WITHIN):
            for statistic, pattern in patterns.items():
                if re.fullmatch(pattern, label, re.IGNORECASE):
                    return cls(statistic, patterns is _BARE)
        return None


class _Tally:
    """The running statistics of each column over a stretch of rows."""

    def __init__(self, columns: int) -> None:
        self.count, self.sum, self._squares = np.zeros((3, columns))
        self.low, self.high = np.full((2, columns), np.nan)
        self._blocks: list[Array] = []

    def add(self, rows: Array) -> None:
        self.count += (rows == rows).sum(axis=0)
        self.sum += np.nansum(rows, axis=0)
        self._squares += np.nansum(rows**2, axis=0)
        self.low = np.fmin(self.low, np.fmin.reduce(rows))
        self.high = np.fmax(self.high, np.fmax.reduce(rows))
        self._blocks.append(rows)
        if self.count.max() > _MEDIAN_ROWS:
            self._blocks.clear()

    def _quantile(self, share: float, method: Literal["linear", "weibull"] = "linear") -> Array:
        columns = np.concatenate(self._blocks or [self.sum[None] * np.nan]).T
        known = (c[c == c] if (c == c).any() else c for c in columns)
        return np.array([np.quantile(column, share, method=method) for column in known])

    def expected(self, claim: Claim | None) -> list[Array]:
        """What a summary with this label may hold, or one whose label is not known."""
        count, mean = self.count, self.sum / self.count
        if claim is None:
            quartiles = [self._quantile(q, m) for m in ("linear", "weibull") for q in (0.25, 0.75)]
            named = (each for name in _WORDS for each in self.expected(Claim(name, bare=False)))
            return [*named, *quartiles, quartiles[1] - quartiles[0]]
        if claim.statistic == "median":
            return [self._quantile(0.5)]
        sds = [np.sqrt((self._squares - self.sum * mean) / n) for n in (count - 1, count)]
        return {
            "sum": [self.sum, mean] if claim.bare else [self.sum],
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

    def verdict(self, row: Array, label: str, claim: Claim) -> Verdict | None:
        stated, plain = (row == row) & (self.count > 0), bool(_UNMISTAKABLE(label))
        if not stated.any():
            return Verdict.SUMMARY if plain and self.count.any() else None
        # A sum's parts may have been rounded after it was taken.
        slack = np.fmax(rounding(row), abs(row) * (1e-3 if claim.statistic == "sum" else 1e-9))
        agrees = stated & np.any([abs(row - e) <= slack for e in self.expected(claim)], axis=0)
        # A rate, a year or a running number is no statistic, and says nothing either way.
        silent = stated & ~agrees & (self.low <= row) & (row <= self.high + 1)
        # Nor does a sum that may include a value that is now missing.
        silent |= stated & ~agrees & (self.count < self.count.max()) & (claim.statistic == "sum")
        outside = (row < self.low) | (row > self.high)
        room = np.where(outside, np.fmax(abs(row), self.high - self.low), self.high - self.low)
        chance = np.fmin(1, 2 * slack / room)[agrees].prod() * (1 + silent.sum()) ** 2
        summed = claim.statistic == "sum" and (agrees & outside).any()
        most = 2 * agrees.sum() >= stated.sum()
        proved = (most or (plain and summed)) and chance < (0.1 if plain or summed else 0.002)
        if proved and (agrees | silent)[stated].all():
            return Verdict.SUMMARY
        largest = np.fmax(abs(self.low), abs(self.high))
        huge = claim.statistic == "sum" and (self.count > 2) & (abs(row) > 1.5 * largest)
        near = huge & (plain | (abs(row - self.sum) < 0.02 * abs(self.sum)))
        if proved or 2 * np.sum(near) >= stated.sum() or (plain and agrees[stated].all()):
            return Verdict.DOUBTFUL
        return None

    def resembles(self, row: Array, claim: Claim | None) -> bool:
        """Proof enough beside proved summaries. A statistic's name excuses a rough match."""
        slack = np.fmax(rounding(row), 0.05 * abs(row) if claim else 0.01 * (self.high - self.low))
        stated = (row == row) & (self.count > 0)
        return any((abs(row - each) <= slack)[stated].all() for each in self.expected(claim))


def rounding(row: Array) -> Array:
    """How far each number may be from what it was rounded from."""
    decimals = (len(np.format_float_positional(v, trim="-").partition(".")[2]) for v in row)
    return np.array([0.51 * 10.0**-places for places in decimals])


class _Walk:
    """The rows in order, with a tally for each depth of subtotal and one of everything."""

    def __init__(self, columns: int) -> None:
        self.tallies = [_Tally(columns) for _ in range(_NESTING + 1)]
        self._closed = 0

    def add(self, rows: Array) -> None:
        if len(rows):
            self.tallies[: self._closed] = [_Tally(rows.shape[1]) for _ in range(self._closed)]
            self._closed = 0
            for tally in self.tallies:
                tally.add(rows)

    def verdict(self, row: Array, label: str, claim: Claim) -> Verdict | None:
        best = None
        for depth, tally in enumerate(self.tallies):
            if depth and (tally.count == self.tallies[depth - 1].count).all():
                continue
            verdict = tally.verdict(row, label, claim)
            if verdict == Verdict.SUMMARY:
                self._closed = min(_NESTING, max(self._closed, depth + 1))
                return verdict
            best = best or verdict
        if self._closed and claim.bare and claim.statistic != "sum":
            alike = best or self.tallies[self._closed - 1].resembles(row, claim)
            return Verdict.SUMMARY if alike else None
        self._closed = max(self._closed, bool(best))
        return best

    @property
    def summed_up(self) -> bool:
        """Whether the last summary was of every row so far."""
        return bool((self.tallies[self._closed - 1].count == self.tallies[-1].count).all())

    def verdict_at_foot(self, row: Array, label: str) -> Verdict | None:
        """Below a summary of the whole table, a row is in doubt whatever its label."""
        claim, whole = Claim.of(label), self.tallies[-1]
        if not claim and np.isnan(row).all():
            return None
        proved = claim and whole.verdict(row, label, claim) == Verdict.SUMMARY
        alike = proved or whole.resembles(row, claim) or whole.resembles(row, None)
        return Verdict.SUMMARY if alike else Verdict.DOUBTFUL


def verdicts(blocks: Iterator[Array], labels: Mapping[int, str], length: int) -> dict[int, Verdict]:
    """By row number, for each row that is not plainly data. Blocks are rows by columns."""
    foot: dict[int, Verdict] = {}
    found: dict[int, Verdict | None] = {}
    waiting, first, walk, opening = sorted(labels, reverse=True), 1, None, None
    failures, proofs, times = Counter[str](), Counter[str](), Counter(labels.values())
    with np.errstate(all="ignore"):
        for block in blocks:
            walk, done = walk or _Walk(block.shape[1]), 0
            while waiting and waiting[-1] < first + len(block):
                label, place = labels[row := waiting.pop()], row - first
                if failures[label] > proofs[label] + 2 or not (claim := Claim.of(label)):
                    continue
                walk.add(block[done:place])
                found[row] = walk.verdict(block[place], label, claim)
                (proofs if found[row] else failures)[label] += 1
                done = place + bool(found[row])
                # Above all the data, it can only sum up what follows.
                if row == 1 and times[label] == 1 and _UNMISTAKABLE(label):
                    opening, done = (block[0], label, claim), 1
                closes = claim.bare and times[label] == 1 and length - row <= _FOOT_ROWS
                if closes and found[row] == Verdict.SUMMARY and walk.summed_up:
                    below = enumerate(np.concatenate([block[done:], *blocks]), row + 1)
                    judged = {n: walk.verdict_at_foot(v, labels.get(n, "")) for n, v in below}
                    foot = {n: verdict for n, verdict in judged.items() if verdict}
                    waiting, done = [], len(block)
            walk.add(block[done:])
            first += len(block)
        if walk and opening:
            found[1] = walk.tallies[-1].verdict(*opening)
    return _reconciled(found, labels, times) | foot


def _reconciled(
    found: Mapping[int, Verdict | None], labels: Mapping[int, str], times: Counter[str]
) -> dict[int, Verdict]:
    """Rows with one label are all summaries or all data."""
    likely = Counter(labels[row] for row, verdict in found.items() if verdict)
    proved = {labels[row] for row, verdict in found.items() if verdict == Verdict.SUMMARY}
    settled = {}
    for row, label in sorted(labels.items()):
        verdict = found.get(row)
        if 2 * likely[label] < times[label]:
            is_level = times[label] > 1 and not re.fullmatch(_TOTAL, label, re.IGNORECASE)
            verdict = Verdict.ONLY_LABELLED if not is_level and _UNMISTAKABLE(label) else None
        elif label in proved:
            verdict = Verdict.SUMMARY if verdict else Verdict.DOUBTFUL
        else:
            verdict = Verdict.DOUBTFUL
        if verdict:
            settled[row] = verdict
    return settled
