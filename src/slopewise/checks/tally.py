"""The target's own values in the sample, for the rules that ask what kind of quantity it is."""

from dataclasses import dataclass

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.case import Case

# Misses are isolated when they are this many times any other, and this many times the others' root
# mean square. At most this share of them can be.
_APART, _FAR, _MOST_APART = 2.0, 5.0, 0.2


@dataclass(frozen=True)
class Tally:
    values: Array
    stands_for: Array
    """How many of the table's rows each row of the sample stands for."""
    distinct: Array
    rows: Array
    """How many of the table's rows have each distinct value."""
    complete: bool

    @classmethod
    def of(cls, case: Case, values: Array) -> "Tally":
        sample, counts = case.sample, case.sample.measures.used.counts
        stands_for = np.where(sample.standout, 1, 1 / sample.rate)
        stands_for *= 1 if counts is None else counts
        distinct, codes = np.unique(values, return_inverse=True)
        return cls(values, stands_for, distinct, np.bincount(codes, stands_for), sample.complete)

    def mean(self, values: Array) -> float:
        """Over the table; of a condition, the share of rows that meet it."""
        return float(self.stands_for @ values / self.rows.sum())

    def share_text(self, chosen: Array) -> str:
        """ "16 rows (3.2%)", or from a sample "about 3.2% of the rows"."""
        share = words.percent(self.mean(chosen))
        if not self.complete:
            return f"about {share} of the rows"
        return f"{words.counted(float(self.stands_for @ chosen), 'row')} ({share})"


def isolated(misses: Array) -> Array:
    """The places of the largest misses, if a wide gap parts them from all the rest."""
    falling = np.argsort(-misses)
    sizes, left = misses[falling], np.arange(len(misses), 0, -1)
    usual = np.sqrt(np.square(sizes)[::-1].cumsum()[::-1] / left)
    apart = sizes[:-1] > np.maximum(_APART * sizes, _FAR * usual)[1:]
    gaps = np.flatnonzero(apart[: 1 + int(_MOST_APART * len(misses))])
    return falling[: gaps[0] + 1 if len(gaps) else 0]
