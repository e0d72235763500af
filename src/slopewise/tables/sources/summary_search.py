"""Which labelled rows sum up the rows above or below them. The cost is linear in the rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy

import numpy as np

from slopewise.arrays import Array
from slopewise.tables.sources.summary_proof import Claim, Tally, Verdict

Blocks = Callable[[int], Iterator[tuple[Array, Array]]]
"""Row numbers and their rows by columns: down the table for 1, and up it for -1."""
_NESTING, _FOOT_ROWS, _UNKNOWN_STATISTICS = 3, 20, 5


class _Walk:
    """Rows in order, with a tally for each depth of subtotal and one of everything."""

    def __init__(self, columns: int) -> None:
        self._tallies = [Tally(columns) for _ in range(_NESTING + 1)]
        self._closed = 0

    def add(self, rows: Array) -> None:
        if len(rows):
            self._tallies[: self._closed] = [Tally(rows.shape[1]) for _ in range(self._closed)]
            self._closed = 0
            self._tallies[0].add(rows, also=self._tallies[1:])

    def judge(self, row: Array, claim: Claim) -> Verdict:
        best = Verdict.DATA
        for depth, tally in enumerate(self._tallies):
            best = max(best, tally.verdict(row, claim))
            if best == Verdict.SUMMARY:
                self._closed = min(_NESTING, max(self._closed, depth + 1))
                return best
        if self._closed and claim.bare and claim.statistic != "sum":
            alike = best or self._tallies[self._closed - 1].resembles(row, claim)
            best = Verdict.SUMMARY if alike else best
        self._closed = max(self._closed, bool(best))
        # With nothing before it, a total can only be of what follows.
        if not best and (self._tallies[-1].count.any() or not claim.plain):
            self.add(row[None])
        return best


def _walked(
    blocks: Iterator[tuple[Array, Array]], labels: Mapping[int, str], proved: list[int]
) -> Iterator[tuple[int, Verdict]]:
    walk, failures, labelled = None, Counter[str](), list(labels)
    for numbers, block in blocks:
        walk, done = walk or _Walk(block.shape[1]), 0
        if proved:
            numbers, block = (each[~np.isin(numbers, proved)] for each in (numbers, block))
        for place in np.flatnonzero(np.isin(numbers, labelled)).tolist():
            label = labels[numbers[place]]
            # A label that keeps failing is a level of a category.
            if failures[label] <= 2 and (claim := Claim.of(label)):
                walk.add(block[done:place])
                verdict, done = walk.judge(block[place], claim), place + 1
                failures[label] += -1 if verdict else 1
                yield int(numbers[place]), verdict
        walk.add(block[done:])


def _foot(
    blocks: Blocks, claims: Mapping[int, Claim], proved: list[int], length: int
) -> dict[int, Verdict]:
    """The closing run of the whole table's statistics, where any other row is in doubt."""
    first, whole, foot = max(2, min(claims) - _UNKNOWN_STATISTICS), None, dict[int, Array]()
    for numbers, block in blocks(1):
        whole = whole or Tally(block.shape[1])
        whole.add(block[(numbers < first) & ~np.isin(numbers, proved)])
        foot |= zip(numbers[numbers >= first].tolist(), block[numbers >= first], strict=True)
    assert whole
    most, start, data = 0, length + 1, whole
    for top in range(first, max(claims) + 1):
        proofs = [whole.verdict(foot[n], claim) for n, claim in claims.items() if n >= top]
        # Each start that is tried gives chance another go, so one without a label needs more.
        if proofs.count(Verdict.SUMMARY) >= max(most, 1 if top in claims else 2):
            most, start, data = proofs.count(Verdict.SUMMARY), top, deepcopy(whole)
        if top not in proved:
            whole.add(foot[top][None])

    def is_statistic(number: int, row: Array) -> bool:
        claim = claims.get(number)
        is_proved = number in proved or (claim and data.verdict(row, claim) == Verdict.SUMMARY)
        return is_proved or data.resembles(row, claim) or data.resembles(row, None)

    rows = ((n, row) for n, row in foot.items() if n >= start and (row == row).any())
    return {n: Verdict.SUMMARY if is_statistic(n, row) else Verdict.DOUBTFUL for n, row in rows}


@np.errstate(all="ignore")
def verdicts(blocks: Blocks, labels: Mapping[int, str], length: int) -> dict[int, Verdict]:
    """By row number, for each row that is not plainly data."""
    times = Counter(labels.values())
    claims = {label: claim for label in times if (claim := Claim.of(label))}
    labels = {row: label for row, label in labels.items() if label in claims}
    found = dict.fromkeys(labels, Verdict.DATA)
    proved: list[int] = []
    # A total may stand above its rows, and hide one that stands below them until it is found.
    for direction in (1, -1, 1):
        before = len(proved)
        for row, verdict in _walked(blocks(direction), labels, proved):
            if direction == 1 or verdict == Verdict.SUMMARY or row == 1:
                found[row] = max(found[row], verdict)
        proved = [row for row, verdict in found.items() if verdict == Verdict.SUMMARY]
        if len(proved) == len(labels) or (direction == -1 and len(proved) == before):
            break
    closing = {
        row: claims[label]
        for row, label in labels.items()
        if row > max(1, length - _FOOT_ROWS) and times[label] == 1 and claims[label].bare
    }
    # Rows with one label are all summaries or all data.
    likely = Counter(labels[row] for row, verdict in found.items() if verdict)
    sure = {labels[row] for row in proved}
    for row, label in labels.items():
        claim = claims[label]
        if 2 * likely[label] < times[label]:
            named = claim.plain and (times[label] == 1 or claim.statistic == "sum")
            found[row] = Verdict.ONLY_LABELLED if named else Verdict.DATA
        else:
            found[row] = Verdict.SUMMARY if found[row] and label in sure else Verdict.DOUBTFUL
    found |= _foot(blocks, closing, proved, length) if closing else {}
    return {row: verdict for row, verdict in sorted(found.items()) if verdict}
