"""Rows that are copies of each other, as a join gone wrong leaves them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from slopewise.arrays import GOLDEN_BITS, Array, rounding_step
from slopewise.checks.case import Case
from slopewise.checks.rules.clustering.suspects import Suspect
from slopewise.inference.index import Index
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Key

NAME = "identical rows"
# A row's group must have this many rows on average. Resampling a table leaves fewer.
_COPIES, _FEWEST_ORIGINALS = 1.8, 8
# Coarse columns repeat by chance. They are fine if this share of the originals differ in them.
_FINE = 0.8
# With coarse features, the target must have this many possible values for each row.
_STEPS_A_ROW = 10


def copies(case: Case) -> Iterator[Suspect]:
    sample, design = case.sample, case.model.design
    rows = sample.chunk if sample.complete else sample.repeats
    if (
        rows is None
        or case.spec.counts
        or len(np.unique(rows.values[design.numeric[0]])) == len(rows)
    ):
        return
    keys = (*design.numeric, *design.inputs)
    ids, firsts, sizes = np.unique(_digests(keys, rows), return_index=True, return_counts=True)
    if len(ids) < _FEWEST_ORIGINALS or sizes @ sizes < _COPIES * len(rows):
        return
    targets = rows.values[design.numeric[0]][firsts]
    features = _digests(design.inputs, rows)[firsts]
    fine = [len(np.unique(values)) >= _FINE * len(ids) for values in (targets, features)]
    precise = np.ptp(targets) > _STEPS_A_ROW * case.model.totals.rows * rounding_step(targets)
    # Answers heap on round numbers, however precise they look, but leave most values single.
    precise &= np.median(sizes) > 1
    beyond_luck = fine[0] and (fine[1] or precise)
    if np.gcd.reduce(sizes) > 1 or (beyond_luck and _alike_elsewhere(case, keys)):
        index = Index(NAME, case.table, partial(_codes, keys, ids), 2 * len(ids))
        codes = index.values(sample.chunk)
        originals = round(len(ids) * case.model.totals.rows / len(rows))
        yield Suspect(NAME, codes, originals, 1.0, np.inf, index=index)


def _alike_elsewhere(case: Case, keys: tuple[Key, ...]) -> bool:
    """Whether most unused columns agree too, row numbers aside. A join may have added the rest."""
    _, firsts, owners = np.unique(
        _digests(keys, case.sample.chunk), return_index=True, return_inverse=True
    )
    agree = [
        np.array_equal(values, values[firsts[owners]], equal_nan=True)
        for _, _, values in case.unused()
        if len(np.unique(values)) < len(values)
    ]
    return 2 * sum(agree) >= len(agree)


def _digests(keys: tuple[Key, ...], chunk: Chunk) -> Array:
    digests = np.zeros(len(chunk), np.uint64)
    for key in keys:
        digests = (digests ^ (chunk.values[key] + 0.0).view(np.uint64)) * GOLDEN_BITS
        digests ^= digests >> np.uint64(29)
    return digests


def _codes(keys: tuple[Key, ...], ids: Array, chunk: Chunk) -> Array:
    """A row beyond the sample joins a sampled one's group, which keeps its copies together."""
    return np.asarray(ids.searchsorted(_digests(keys, chunk)) % len(ids))
