"""Whether a row's numbers are the statistic that its label claims, in one pass over the rows."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from slopewise.arrays import Array

_TOTAL = (
    "(?:grand |sub-? ?)?(?:totals?|totale|totaal|sum|summe|summa|suma|somme|gesamt|insgesamt)"
    "|zwischensumme|合计|合計|итого"
)
_MEAN = r"means?|average|avg\.?|mittelwert|moyenne"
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
    "count": "n|count",
}
_QUALIFIED = {"sum": _TOTAL, "mean": _MEAN}
_BARE = {name: f"(?:{words}):?" for name, words in _WORDS.items()}
_WITHIN = {name: f"(?:{words})[ :(].*|.* (?:{words}):?" for name, words in _QUALIFIED.items()}
LABEL = rf"(?i)^\s*(?:{'|'.join([*_BARE.values(), *_WITHIN.values()])})\s*$"
_UNMISTAKABLE = re.compile(rf"(?i)(?:{_TOTAL}|{_MEAN}|median|sem|st.*d.*):?").fullmatch
_NESTING = 3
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

    def expected(self, claim: Claim) -> list[Array]:
        """What a summary with this label may hold."""
        count, mean = self.count, self.sum / self.count
        if claim.statistic == "median":
            columns = np.concatenate(self._blocks or [mean[None] * np.nan]).T
            return [np.array([np.median(c[c == c]) if (c == c).any() else np.nan for c in columns])]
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
            "count": [count],
        }[claim.statistic]

    def verdict(self, row: Array, label: str, claim: Claim) -> Verdict | None:
        stated, plain = (row == row) & (self.count > 0), bool(_UNMISTAKABLE(label))
        if not stated.any():
            return Verdict.SUMMARY if plain and self.count.any() else None
        step = np.array([10.0 ** -_decimals(value) for value in row])
        # A sum's parts may have been rounded after it was taken.
        slack = np.fmax(0.51 * step, abs(row) * (1e-3 if claim.statistic == "sum" else 1e-9))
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


def _decimals(value: float) -> int:
    return len(np.format_float_positional(value, trim="-").partition(".")[2])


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
        # Among proved summaries, a statistic's name and a rough match are proof enough.
        if self._closed and claim.bare and claim.statistic != "sum":
            return Verdict.SUMMARY if best or self._roughly(row, claim) else None
        self._closed = max(self._closed, bool(best))
        return best

    def _roughly(self, row: Array, claim: Claim) -> bool:
        expected = self.tallies[self._closed - 1].expected(claim)
        return any(np.isclose(row, each, rtol=0.05)[row == row].all() for each in expected)


def verdicts(blocks: Iterable[Array], labels: Mapping[int, str]) -> dict[int, Verdict]:
    """By row number, for each labelled row that is not plainly data. Blocks are rows by columns."""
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
            walk.add(block[done:])
            first += len(block)
        if walk and opening:
            found[1] = walk.tallies[-1].verdict(*opening)
    return _reconciled(found, labels, times)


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
