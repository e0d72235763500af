"""Which columns could mark groups of rows that miss the fit alike."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from slopewise.arrays import Array, Runs
from slopewise.checks.case import Case
from slopewise.checks.search.chance import surprise
from slopewise.checks.search.scene import Trial, mid_ranks
from slopewise.errors import SlopewiseError
from slopewise.inference.index import Index, groups_of
from slopewise.model.level_sums import LevelSums, add_each
from slopewise.model.measures import Measurer
from slopewise.model.spec import missing_in
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import AsGroups, Column

# Clustered errors cost little, so weaker evidence than a warning needs is enough to use them.
NOTE_CHANCE = 0.01
# Where a feature is set by whole groups, a missed likeness costs far more than an imagined one.
_EXPOSED_CHANCE = 0.3
# With fewer levels than the first, a column is more likely a kind of row than a set of groups, and
# must look designed. With fewer than the second, a feature must also be set by whole groups.
MANY_GROUPS, FEWEST_GROUPS = 12, 5
_MOST_MISSING, _MOST_GROUPS_A_ROW, _EVEN_SIZES = 0.2, 0.8, 1.25
# A number is a measurement, not a name, if a smooth curve in it has this share of the likeness.
_SMOOTH, _FOLLOWS = 0.5, 0.8
# A sample shows too few pairs from one group, so this many columns get a pass over the table.
_MOST_TALLIED, _ROWS_TO_SHOW_PAIRS = 8, 2_000_000
_CLIP = 3.0


@dataclass(frozen=True)
class Suspect:
    name: str
    codes: Array
    """In the sample's rows, from 0; -1 where missing."""
    groups: int
    correlation: float
    evidence: float
    in_model: bool = False
    numbered: bool = False
    """Its values are numbers, so it may only be a measurement that goes with the true groups."""
    sets_a_feature: bool = False
    index: Index | None = None
    """Where the groups are no column's."""

    def index_in(self, case: Case) -> Index:
        key = AsGroups(self.name)
        return self.index or groups_of(case.spares.add(case.table, key), key)


@dataclass(frozen=True)
class Tally:
    """For each group: its rows, and its residuals' sum and sum of squares."""

    rows: Array
    sums: Array
    squares: Array

    @classmethod
    def of(cls, codes: Array, residuals: Array) -> "Tally":
        known = (codes >= 0) & ~np.isnan(residuals)
        sums = [np.bincount(codes[known], residuals[known] ** power) for power in range(3)]
        return cls(*np.array(sums)[:, sums[0] > 0])

    @property
    def between(self) -> float:
        return float(
            np.square(self.sums) @ (1 / self.rows) - self.sums.sum() ** 2 / self.rows.sum()
        )

    @property
    def within(self) -> float:
        """The residual variance inside a group."""
        left = self.squares.sum() - np.square(self.sums) @ (1 / self.rows)
        return float(max(left, 1e-12 * self.squares.sum()) / (self.rows.sum() - len(self.rows)))

    def test(self, taken: int = 0) -> tuple[float, float]:
        """The intraclass correlation, and the evidence of the one-way F test, when the model has
        `taken` terms that fit the groups' means."""
        count, groups = self.rows.sum(), len(self.rows)
        if not 2 + taken <= groups <= count - 3 or not self.squares.any():
            return 0.0, 0.0
        size = (count - self.rows @ self.rows / count) / (groups - 1)
        shared = max(0.0, self.between / (groups - 1) - self.within) / size
        total = self.between + self.within * (count - groups)
        evidence = surprise(self.between, groups - 1 - taken, total, count - 1 - taken)
        return shared / (shared + self.within), float(evidence)


def clipped(residuals: Array, noise: float) -> Array:
    """So that one wild row neither hides a likeness nor makes it."""
    return residuals.clip(-_CLIP * noise, _CLIP * noise)


def unused_columns(case: Case, residuals: Array, *, misfit: bool) -> Iterator[Suspect]:
    """`misfit` says that `residuals` have a remedy that a pass over the table would lack."""
    found = {}
    for name, column, values in case.unused():
        if (codes := _codes(case, column, values)) is not None:
            tally = Tally.of(codes, residuals)
            suspect = Suspect(name, codes, len(tally.rows), *tally.test())
            found[name] = suspect, tally, None if column.size else values
    if not case.sample.complete and not misfit:
        likeliest = sorted(found, key=lambda name: -found[name][0].evidence)[:_MOST_TALLIED]
        for name, tally in _tallies(case, likeliest).items():
            suspect = Suspect(name, found[name][0].codes, len(tally.rows), *tally.test())
            found[name] = suspect, tally, found[name][2]
    for suspect, tally, numbers in found.values():
        if suspect.groups > _MOST_GROUPS_A_ROW * tally.rows.sum():
            continue
        evidence = suspect.evidence - math.log(len(found))
        by_group = _set_by_group(case, suspect.codes)
        terms = [1 if each.dtype.kind == "f" else len(np.unique(each)) - 1 for each in by_group]
        # A category of many levels is there to be allowed for, not to be read.
        sets = any(count < FEWEST_GROUPS - 1 for count in terms)
        exposed = sets and tally.test(sum(terms))[1] >= -math.log(_EXPOSED_CHANCE)
        if (exposed or evidence >= -math.log(NOTE_CHANCE)) and _are_groups(
            case, suspect, tally, by_group, numbered=numbers is not None
        ):
            yield replace(
                suspect, evidence=evidence, numbered=numbers is not None, sets_a_feature=sets
            )


def _set_by_group(case: Case, codes: Array) -> list[Array]:
    """The value in each group of the features that have only one there."""
    block, known = case.sample.measures.block, np.flatnonzero(codes >= 0)
    codes, member = codes[known], np.empty(codes.max() + 1, np.intp)
    member[codes] = known
    if 2 * len(member) > len(known):
        return []
    fellows = member[codes]
    return [
        values[member]
        for values in (*block.bases, *block.codes.values())
        if values[known[0]] == values[fellows[0]] and (values[known] == values[fellows]).all()
    ]


def _codes(case: Case, column: Column, values: Array) -> Array | None:
    """None for a column that cannot name groups."""
    if column.kind == "number" and ((values > np.floor(values)) | np.isinf(values)).any():
        return None
    known = ~missing_in(values)
    distinct, places = np.unique(values[known], return_inverse=True)
    unique = len(distinct) == len(places) and len(case.table) <= _ROWS_TO_SHOW_PAIRS
    if unique or len(distinct) < 2 or len(places) < (1 - _MOST_MISSING) * len(values):
        return None
    codes = np.full(len(values), -1)
    codes[known] = places
    return codes


def _tallies(case: Case, names: list[str]) -> dict[str, Tally]:
    table, sizes = case.table, {}
    for key in map(AsGroups, names):
        with suppress(SlopewiseError):
            table = case.spares.add(table, key)
            sizes[key] = table.columns[key].size
    if not sizes:
        return {}
    folded = table.fold(partial(_tallied, case.measurer, sizes), add_each)
    totals = (sums.total() for sums in folded)
    return {key.name: Tally(*t[:, t[0] > 0]) for key, t in zip(sizes, totals, strict=True)}


def _tallied(measurer: Measurer, sizes: dict[AsGroups, int], chunk: Chunk) -> list[LevelSums]:
    rows = measurer.measure(chunk)
    residuals = clipped(rows.weighted, measurer.model.noise)
    powers, sums = np.array([np.ones(len(residuals)), residuals, np.square(residuals)]), []
    for key, size in sizes.items():
        codes = rows.used.chunk.values[key]
        known = slice(None) if codes.min(initial=0) >= 0 else codes >= 0
        sums.append(LevelSums.of(size, codes[known], powers[:, known]))
    return sums


def _are_groups(
    case: Case, suspect: Suspect, tally: Tally, by_group: list[Array], *, numbered: bool
) -> bool:
    """Rather than kinds of row or a measurement, which would be a left-out column."""
    designed = is_in_runs(suspect.codes) or tally.rows.max() <= _EVEN_SIZES * tally.rows.min()
    if not designed and suspect.groups >= MANY_GROUPS and _follows_target(case, suspect.codes):
        return False
    if numbered:
        # The square of a feature, say, or its value in other units.
        if any((steps > 0).all() or (steps < 0).all() for steps in map(np.diff, by_group)):
            return False
        if _is_smooth(tally) and not (by_group and designed):
            return False
    if suspect.groups < FEWEST_GROUPS:
        return designed and bool(by_group)
    return suspect.groups >= MANY_GROUPS or designed or bool(by_group)


def _follows_target(case: Case, codes: Array) -> bool:
    """Whether the levels' own order is the target's, as that of a grade or a part of it is."""
    target = case.sample.measures.block.target[codes >= 0]
    ranks = [mid_ranks(np.sort(values), values) for values in (codes[codes >= 0], target)]
    return bool(np.ptp(target) and abs(np.corrcoef(ranks)[0, 1]) > _FOLLOWS)


def is_in_runs(codes: Array) -> bool:
    """Whether each group's rows stand together."""
    return int(np.count_nonzero(np.diff(codes))) < 1.5 * len(np.unique(codes))


def _is_smooth(tally: Tally) -> bool:
    """Whether the groups' means follow their numbers, which a name's would not."""
    groups, root = len(tally.rows), np.sqrt(tally.rows)
    degree = 3 if groups >= MANY_GROUPS else 1
    places = (np.cumsum(tally.rows) - tally.rows / 2) / tally.rows.sum() - 0.5
    curve = Trial(places ** np.arange(degree + 1)[:, None] * root, tally.sums / root)
    gain = tally.between - curve.squares
    sure = groups < MANY_GROUPS or surprise(gain, degree, tally.between, groups - 1) > 3
    return bool(sure and gain > _SMOOTH * (tally.between - (groups - 1) * tally.within))


def is_nested(inner: Array, outer: Array) -> bool:
    known = (inner >= 0) & (outer >= 0)
    runs, marks = Runs(inner[known]), outer[known].astype(np.float64)
    return bool(np.allclose(runs.sums(marks), marks * runs.sums(np.ones(len(marks)))))
