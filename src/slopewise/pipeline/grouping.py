"""One fit for each group, and what the groups say together."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from slopewise import special, words
from slopewise.arrays import defined
from slopewise.caching import cached_property
from slopewise.checks.search.chance import surprise
from slopewise.errors import FitError, FormulaError
from slopewise.inference.covariance import t_multiplier
from slopewise.narrative.answers import other_baselines
from slopewise.narrative.parts import Finding, Verdict
from slopewise.pipeline.binding import Bound
from slopewise.pipeline.fitting import fit_bound, fit_spec
from slopewise.pipeline.group_pairs import GroupPairs, group_pairs
from slopewise.pipeline.request import Request
from slopewise.pipeline.result import Result
from slopewise.tables.chunks import Chunk, concatenated

DIFFER = 0.05
# The pooled slope runs against the groups' own if theirs is this many standard errors from zero.
_CLEAR = 2.0
_MOST_NOTES = 4


@dataclass(frozen=True)
class Unfitted:
    group: str
    rows: int
    reason: str


@dataclass(frozen=True)
class SlopeComparison:
    term: str
    pooled: float | None
    within: float | None
    """The groups' slopes, averaged by their precision."""
    p_value: float | None
    """Of the F test that every group has the same slope."""
    sentence: str


@dataclass(frozen=True, repr=False, eq=False)
class Grouped:
    by: str
    groups: dict[str, Result]
    unfitted: tuple[Unfitted, ...]
    pooled: Result
    slopes: tuple[SlopeComparison, ...]
    findings: tuple[Finding, ...]

    @cached_property
    def pairs(self) -> tuple[GroupPairs, ...]:
        """For each of `slopes`, which groups differ."""
        return tuple(
            group_pairs(slope.term, self.by, self.pooled, self.groups) for slope in self.slopes
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """Those on all the rows, and then what was assumed for some group alone."""
        shared = self.pooled.setting.notes
        own = [
            f"Where {self.by} is {name}: {note}"
            for name, fit in self.groups.items()
            for note in fit.setting.notes
            if note not in shared
        ]
        more = len(own) - _MOST_NOTES
        return *self.pooled.notes, *own[:_MOST_NOTES], *[f"And {more:,} more such."] * (more > 0)

    def sentences(self, most: int) -> list[str]:
        """For so many slopes: whether they differ and, if any do, which."""
        said = []
        for slope, pairs in zip(self.slopes[:most], self.pairs, strict=False):
            said.append(slope.sentence)
            if pairs.differing or (slope.p_value is not None and slope.p_value < DIFFER):
                said.append(pairs.sentence)
        return said

    @property
    def troubled_first(self) -> list[str]:
        rank = {"warning": 0, "unknown": 1, "clear": 2}
        return sorted(self.groups, key=lambda name: rank[self.groups[name].verdict.level])

    @property
    def answer_sentences(self) -> list[str]:
        """Each question in turn, for each group."""
        asked = range(len(self.pooled.setting.asks))
        return [
            f"{name}: {fit.answers[n].sentence}"
            + other_baselines(fit.model, self.pooled.model, fit.answers[n])
            for n in asked
            for name, fit in self.groups.items()
        ]

    @property
    def verdict(self) -> Verdict:
        levels = [result.verdict.level for result in self.groups.values()]
        counts = [
            (levels.count("warning"), "with a warning"),
            (levels.count("clear"), "clear"),
            (levels.count("unknown"), "not checked"),
            (len(self.unfitted), "not fitted"),
        ]
        total = words.counted(len(levels) + len(self.unfitted), "group")
        sentence = (
            f"{total} by {self.by}: {words.listed(f'{n:,} {what}' for n, what in counts if n)}."
        )
        if self.findings:
            sentence += " Do not pool them: the pooled slope runs against their own."
        if self.findings or "warning" in levels:
            return Verdict("warning", sentence)
        return Verdict(
            "clear" if set(levels) == {"clear"} and not self.unfitted else "unknown", sentence
        )


def fit_groups(bound: Bound, request: Request) -> Grouped:
    assert bound.by
    spec, by = bound.specs[0], str(bound.by)
    if by in spec.formula.features:
        raise FormulaError(f"{by} is the same within each group. Remove it from the formula.")
    pooled = fit_spec(bound, replace(spec, shared=(bound.by,)), checks=False)
    groups, unfitted = {}, []
    for name, chunk in _split(bound):
        part = replace(bound, table=bound.table.only(chunk))
        try:
            groups[name] = fit_bound(part, spec, request)
        except FitError as error:
            unfitted.append(Unfitted(name, len(chunk), str(error)))
    return together(by, groups, tuple(unfitted), pooled)


def together(
    by: str, groups: dict[str, Result], unfitted: tuple[Unfitted, ...], pooled: Result
) -> Grouped:
    columns = pooled.model.design.columns
    terms = [c.name for c in columns if c.powers and not c.levels and c.stands_alone]
    compared = [_compared(term, pooled, groups, by) for term in terms]
    slopes = tuple(slope for slope, _ in compared)
    return Grouped(by, groups, unfitted, pooled, slopes, tuple(f for _, f in compared if f))


def _split(bound: Bound) -> Iterator[tuple[str, Chunk]]:
    assert bound.by
    whole = concatenated(list(bound.table.chunks()))
    whole = whole.at(whole.values[bound.by].argsort(kind="stable"))
    levels = bound.table.columns[bound.by].levels
    starts = whole.values[bound.by].searchsorted(np.arange(len(levels) + 1)).tolist()
    for name, start, end in zip(levels, starts, starts[1:], strict=False):
        if end > start:
            yield name, whole.between(start, end)


def _compared(
    term: str, pooled: Result, groups: dict[str, Result], by: str
) -> tuple[SlopeComparison, Finding | None]:
    overall = float(pooled.model.estimates[pooled.model.place_of[term]])
    models = [result.model for result in groups.values()]
    own = np.reshape([_slope_in(result, term) for result in groups.values()], (-1, 2))
    slopes, unit_errors = own[np.isfinite(own[:, 0])].T
    squares = sum(model.squares_in_target_units(model.residual) for model in models)
    df = sum(model.df for model in models)
    known = pooled.quoted.is_known
    if len(slopes) < 2 or not (df or known):
        sentence = f"There are too few groups or rows to say whether the slopes of {term} differ."
        return SlopeComparison(term, defined(overall), None, None, sentence), None
    precision = 1 / np.square(unit_errors)
    within = float(slopes @ precision / precision.sum())
    gain = float(np.square(slopes - within) @ precision)
    p_value = float(np.ptp(slopes) <= 1e-12 * np.abs(slopes).max())
    if known:
        p_value = float(special.chdtrc(len(slopes) - 1, gain))
    elif squares:
        p_value = math.exp(-surprise(gain, len(slopes) - 1, squares + gain, df + len(slopes) - 1))
    sentence = (
        f"The slopes of {term} {'differ' if p_value < DIFFER else 'do not clearly differ'} between "
        f"the groups: they run from {words.number(slopes.min())} to {words.number(slopes.max())} "
        f"({'χ²' if known else 'F'} test, {words.chance(p_value)})."
    )
    comparison = SlopeComparison(term, defined(overall), within, p_value, sentence)
    error = math.sqrt((1 if known else squares / df) / precision.sum())
    agreeing = int(np.count_nonzero(slopes * within > 0))
    if not (overall * within < 0 and abs(within) >= _CLEAR * error and 2 * agreeing > len(slopes)):
        return comparison, None
    warning = (
        f"With all rows pooled, the slope of {term} is {words.number(overall)}, but within the "
        f"groups it averages {words.number(within)}, and has that sign in {agreeing:,} of "
        f"{len(slopes):,} (Simpson's paradox). The pooled slope mostly compares one {by} with "
        "another."
    )
    return comparison, Finding("sign-flip", "warning", (term, by), (), warning, None)


def _slope_in(result: Result, term: str) -> tuple[float, float]:
    """With its error for a residual SD of 1, enlarged as much as its quoted interval is."""
    model, quoted, place = result.model, result.quoted, result.model.place_of[term]
    error = model.design.target.working_size(model.unit_errors[place])
    if quoted.matrix is not None and not quoted.is_known and np.isfinite(error):
        margin = quoted.margins(model, model.loadings[[place]])[0]
        error *= margin / model.std_errors[place] / t_multiplier(model.df, quoted.level)
    return model.estimates[place], error
