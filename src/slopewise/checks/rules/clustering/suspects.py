"""Which columns could mark groups of rows that miss the fit alike."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from slopewise.arrays import Array, Runs
from slopewise.caching import cached_property
from slopewise.checks.case import Case
from slopewise.checks.search.chance import surprise
from slopewise.checks.search.least_squares import Trial
from slopewise.checks.search.ranking import centred_ranks, numbered_in_order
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
        return self.index or groups_of(case.table_with([key]), key)


@dataclass(frozen=True)
class Tally:
    """For each group: its rows, and its residuals' sum and sum of squares."""

    rows: Array
    sums: Array
    squares: Array

    @classmethod
    def of(cls, codes: Array, residuals: Array) -> "Tally":
        known = (codes >= 0) & ~np.isnan(residuals)
        if not known.all():
            codes, residuals = codes[known], residuals[known]
        rows = np.bincount(codes)
        seen = rows > 0
        sums, squares = np.bincount(codes, residuals), np.bincount(codes, residuals * residuals)
        return cls(rows[seen].astype(np.float64), sums[seen], squares[seen])

    @cached_property
    def count(self) -> float:
        return float(self.rows.sum())

    @cached_property
    def _fitted(self) -> float:
        return float(self.sums @ (self.sums / self.rows))

    @cached_property
    def between(self) -> float:
        return self._fitted - float(self.sums.sum()) ** 2 / self.count

    @cached_property
    def within(self) -> float:
        """The residual variance inside a group."""
        squares = float(self.squares.sum())
        return max(squares - self._fitted, 1e-12 * squares) / (self.count - len(self.rows))

    def test(self, taken: int = 0) -> tuple[float, float]:
        """The intraclass correlation, and the evidence of the one-way F test, when the model has
        `taken` terms that fit the groups' means."""
        count, groups = self.count, len(self.rows)
        if not 2 + taken <= groups <= count - 3 or not self.within:
            return 0.0, 0.0
        size = (count - float(self.rows @ self.rows) / count) / (groups - 1)
        shared = max(0.0, self.between / (groups - 1) - self.within) / size
        total = self.between + self.within * (count - groups)
        evidence = surprise(self.between, groups - 1 - taken, total, count - 1 - taken)
        return shared / (shared + self.within), float(evidence)


def clipped(residuals: Array, noise: float) -> Array:
    """So that one wild row neither hides a likeness nor makes it."""
    return residuals.clip(-_CLIP * noise, _CLIP * noise)


@dataclass(frozen=True)
class Grouping:
    """An unused column whose values could name groups."""

    case: Case
    name: str
    codes: Array
    numbered: bool

    @cached_property
    def by_group(self) -> list[Array]:
        return _set_by_group(self.case, self.codes)

    @cached_property
    def terms(self) -> list[int]:
        """How many each feature has that is set by whole groups."""
        return [1 if each.dtype.kind == "f" else len(np.unique(each)) - 1 for each in self.by_group]


def groupings_in(case: Case) -> list[Grouping]:
    return [
        Grouping(case, name, codes, not column.size)
        for name, column, values in case.unused()
        if (codes := _codes(case, column, values)) is not None
    ]


def unused_columns(
    case: Case, groupings: list[Grouping], residuals: Array, *, misfit: bool
) -> Iterator[Suspect]:
    """`misfit` says that `residuals` have a remedy that a pass over the table would lack."""
    tallies = {each.name: Tally.of(each.codes, residuals) for each in groupings}
    if not case.sample.complete and not misfit:
        likeliest = sorted(tallies, key=lambda name: -tallies[name].test()[1])[:_MOST_TALLIED]
        tallies |= _tallies(case, likeliest)
    for each, tally in zip(groupings, tallies.values(), strict=True):
        if len(tally.rows) > _MOST_GROUPS_A_ROW * tally.count:
            continue
        if len(tally.rows) < FEWEST_GROUPS and not each.by_group:
            continue
        correlation, evidence = tally.test()
        evidence -= math.log(len(groupings))
        # A category of many levels is there to be allowed for, not to be read.
        sets = any(count < FEWEST_GROUPS - 1 for count in each.terms)
        exposed = sets and tally.test(sum(each.terms))[1] >= -math.log(_EXPOSED_CHANCE)
        if (exposed or evidence >= -math.log(NOTE_CHANCE)) and _are_groups(each, tally):
            suspect = Suspect(each.name, each.codes, len(tally.rows), correlation, evidence)
            yield replace(suspect, numbered=each.numbered, sets_a_feature=sets)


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
    if np.count_nonzero(known) < (1 - _MOST_MISSING) * len(values):
        return None
    count, places = numbered_in_order(values[known])
    if count < 2 or (count == len(places) and len(case.table) <= _ROWS_TO_SHOW_PAIRS):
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


def _are_groups(grouping: Grouping, tally: Tally) -> bool:
    """Rather than kinds of row or a measurement, which would be a left-out column."""
    codes, by_group, groups = grouping.codes, grouping.by_group, len(tally.rows)
    designed = tally.rows.max() <= _EVEN_SIZES * tally.rows.min() or is_in_runs(codes)
    if groups < FEWEST_GROUPS and not (designed and by_group):
        return False
    if groups < MANY_GROUPS and not (designed or by_group):
        return False
    if grouping.numbered:
        # The square of a feature, say, or its value in other units.
        if any((steps > 0).all() or (steps < 0).all() for steps in map(np.diff, by_group)):
            return False
        if not (by_group and designed) and _is_smooth(tally):
            return False
    return bool(designed or groups < MANY_GROUPS or not _follows_target(grouping.case, codes))


def _follows_target(case: Case, codes: Array) -> bool:
    """Whether the levels' own order is the target's, as that of a grade or a part of it is."""
    known = codes >= 0
    own, target = map(centred_ranks, (codes[known], case.sample.measures.block.target[known]))
    return bool(abs(own @ target) > _FOLLOWS * math.sqrt((own @ own) * (target @ target)))


def is_in_runs(codes: Array) -> bool:
    """Whether each group's rows stand together."""
    return int(np.count_nonzero(np.diff(codes))) < 1.5 * numbered_in_order(codes)[0]


def _is_smooth(tally: Tally) -> bool:
    """Whether the groups' means follow their numbers, which a name's would not."""
    groups, root = len(tally.rows), np.sqrt(tally.rows)
    degree = 3 if groups >= MANY_GROUPS else 1
    places = (np.cumsum(tally.rows) - tally.rows / 2) / tally.rows.sum() - 0.5
    curve = Trial(np.vander(places, degree + 1, True).T * root, tally.sums / root)
    gain = tally.between - curve.squares
    sure = groups < MANY_GROUPS or surprise(gain, degree, tally.between, groups - 1) > 3
    return bool(sure and gain > _SMOOTH * (tally.between - (groups - 1) * tally.within))


def is_nested(inner: Array, outer: Array) -> bool:
    known = (inner >= 0) & (outer >= 0)
    runs, marks = Runs(inner[known]), outer[known].astype(np.float64)
    return bool(np.allclose(runs.sums(marks), marks * runs.sums(np.ones(len(marks)))))
