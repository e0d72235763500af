"""Which groups' slopes differ from which."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slopewise import words
from slopewise.arrays import defined
from slopewise.inference.independent_pairs import compare_pairs
from slopewise.narrative.parts import Interval
from slopewise.narrative.quantities import coefficient_unit
from slopewise.pipeline.result import Result
from slopewise.units.labels import with_unit

_SPOKEN = 3


@dataclass(frozen=True)
class GroupDifference:
    groups: tuple[str, str]
    """The one with the higher slope comes first."""
    estimate: float
    interval: Interval
    p_value: float | None


@dataclass(frozen=True)
class GroupPairs:
    term: str
    unit: str | None
    compared: int
    """How many pairs there are of groups whose slopes have errors."""
    differing: int
    differences: tuple[GroupDifference, ...]
    sentence: str


def group_pairs(term: str, by: str, pooled: Result, groups: Mapping[str, Result]) -> GroupPairs:
    design = pooled.model.design
    unit = coefficient_unit(design, design.columns[pooled.model.place_of[term]])
    own = {name: found for name, fit in groups.items() if (found := _quoted_slope(fit, term))}
    if len(own) < 2:
        sentence = f"Too few groups have an interval for {term} to say which differ."
        return GroupPairs(term, unit, 0, 0, (), sentence)
    names, (values, errors, dfs) = list(own), np.transpose(list(own.values()))
    differing, *columns = compare_pairs(values, errors, dfs, pooled.level)
    differences = []
    for higher, lower, margin, p_value in zip(
        *(np.ravel(c).tolist() for c in columns), strict=True
    ):
        gap, pair = float(values[higher] - values[lower]), (names[higher], names[lower])
        interval = gap - margin, gap + margin
        differences.append(GroupDifference(pair, gap, interval, defined(p_value)))
    count = len(own) * (len(own) - 1) // 2
    if count == 1:
        (only,) = differences
        clearly = "is" if differing else "is not clearly"
        sentence = f"The slope of {term} {clearly} higher in {_gap(by, only, unit, pooled)}."
    elif differing:
        rest = (_named(by, each) for each in differences[1 : min(differing, _SPOKEN)])
        sentence = (
            f"Allowing for {count:,} pairs, {differing:,} clearly differ{'s' * (differing == 1)} "
            f"in the slope of {term}. It is higher in {_gap(by, differences[0], unit, pooled)}"
            f"{''.join(f'; in {pair}' for pair in rest)}{'; and so on' * (differing > _SPOKEN)}."
        )
    else:
        sentence = f"Allowing for {count:,} pairs, no two clearly differ in the slope of {term}."
    if left := len(groups) - len(own):
        sentence += f" That leaves out {words.counted(left, 'group')} with no interval."
    return GroupPairs(term, unit, count, differing, tuple(differences), sentence)


def _named(by: str, difference: GroupDifference) -> str:
    return " than in ".join(words.level_of(by, group) for group in difference.groups)


def _gap(by: str, difference: GroupDifference, unit: str | None, pooled: Result) -> str:
    amount = words.measured(difference.estimate, difference.interval[1] - difference.estimate)
    return (
        f"{_named(by, difference)} (by {with_unit(amount, unit, difference=True)}, "
        f"{pooled.quoted.percent} interval {words.span(*difference.interval)})"
    )


def _quoted_slope(result: Result, term: str) -> tuple[float, float, float] | None:
    """With its error and degrees of freedom, if it has them."""
    model, quoted, place = result.model, result.quoted, result.model.place_of[term]
    if not (model.has_noise and quoted.df) or place in model.redundant:
        return None
    loadings = model.loadings[[place]]
    error = quoted.errors(model, loadings)[0]
    return (model.estimates[place], error, np.min(quoted.dfs(loadings))) if error > 0 else None
