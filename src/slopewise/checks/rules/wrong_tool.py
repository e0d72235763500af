"""`wrong-tool`: a yes/no target or a small count, for which other models are made."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Level, Phrase, Value
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Rule
from slopewise.checks.tally import Tally, isolated
from slopewise.formula.expressions import Name, evaluate

# Fewer rows than this take two values by luck, unless those are 0 and 1.
_FEWEST_TWO_VALUED, _FEWEST_COUNTED = 10, 15
# A small count has a mean of at most this, or else this share of zeros.
SMALL_MEAN, MANY_ZEROS = 5, 0.1
# Half of its other rows are at most this. Its tail reaches this many times its mean and thins out,
# whereas a rating's top mark is common.
SMALL, TAIL, RARE_TOP, LONGEST_RATING = 10, 2.5, 0.02, 10
# It matters when this share and this many rows are fitted below zero, or the SD grows this much.
NEGATIVE, FEWEST_NEGATIVE, GROWS = 0.02, 3, 1.8
_FEWEST_IN_A_QUARTER, _LEAST_WILD_COUNT, _ROUNDING = 10, 8, 1e-9


@dataclass(frozen=True)
class Misfit:
    headline: str
    phrase: Phrase
    outcome: str
    matters: bool
    spreads: bool
    """Whether an uneven spread follows from it."""
    wild: bool = False
    """Whether some rows are far off even for such a target."""


def _detect(arbiter: Arbiter) -> Misfit | None:
    case, model = arbiter.case, arbiter.case.model
    target, measures = model.design.formula.target, case.sample.measures
    if not model.has_noise or model.design.variables[model.design.numeric[0]].kind == "time":
        return None
    values = evaluate(target, case.sample.chunk.values)
    low, high = values.min(), values.max()
    two = low < high and ((values == low) | (values == high)).all()
    if not two and not (isinstance(target, Name) and low == 0 and not (values % 1).any()):
        return None
    tally, fitted = Tally.of(case, values), model.design.target.raw(measures.fitted)
    if two:
        return _yes_or_no(arbiter, tally, fitted) if _is_yes_or_no(tally) else None
    return _count(case, tally, fitted) if _is_small_count(tally) else None


def _is_yes_or_no(tally: Tally) -> bool:
    repeated = tally.rows.sum() >= _FEWEST_TWO_VALUED and tally.rows.min() > 1
    return bool(repeated or tally.distinct.tolist() == [0, 1])


def _yes_or_no(arbiter: Arbiter, tally: Tally, fitted: Array) -> Misfit:
    case, model = arbiter.case, arbiter.case.model
    target, name = model.design.formula.target, model.design.target_name
    no, yes = tally.distinct.tolist()
    low, high = (
        Value(target.name, end) if isinstance(target, Name) else words.number(end)
        for end in (no, yes)
    )
    outside = np.abs(fitted - (no + yes) / 2) > (yes - no) * (0.5 + _ROUNDING)
    scaled = "" if yes - no == 1 else ", times the gap between the two"
    phrase: list[Phrase] = [f"{name} is either ", low, " or ", high]
    phrase += [", so a slope is a difference in the share of rows at ", high]
    phrase += [f"{scaled} (a linear probability model). "]
    if outside.any():
        phrase += ["The fitted value is outside ", low, " to ", high]
        phrase += [f" in {tally.share_text(outside)}, which no share can be."]
    else:
        seen = "" if tally.complete else " in a sample of the rows"
        phrase += [f"The fitted values{seen} stay within ", low, " to ", high, "."]
    # A fit that only compares groups gives their shares, and has no slope to run out of range.
    sloped = any(len(np.unique(base)) > 2 for base in case.sample.measures.block.bases)
    matters = bool(sloped or outside.any() or arbiter.search.admitted("uneven-spread"))
    outcome = " Logistic regression is made for a yes/no target."
    headline = f"{name} takes only two values, which logistic regression is made for"
    return Misfit(headline, phrase, outcome, matters, spreads=True)


def _is_small_count(tally: Tally) -> bool:
    distinct, rows, total = tally.distinct, tally.rows, tally.rows.sum()
    if total < _FEWEST_COUNTED or len(distinct) < 3 or distinct[1] != 1:
        return False
    small = 2 * rows[1:][distinct[1:] <= SMALL].sum() >= rows[1:].sum()
    thins = rows[-1] <= max(2, RARE_TOP * total) or distinct[-1] > LONGEST_RATING
    mean = tally.mean(tally.values)
    near_zero = mean <= SMALL_MEAN or rows[0] >= MANY_ZEROS * total
    return bool(near_zero and small and thins and distinct[-1] >= TAIL * mean)


def _count(case: Case, tally: Tally, fitted: Array) -> Misfit:
    name, noun = case.model.design.target_name, case.model.noun
    negative, misses = fitted < -_ROUNDING, tally.values - fitted
    # A count's SD goes with the root of its mean.
    expected = np.sqrt(np.maximum(fitted, tally.mean(tally.values)))
    wild = isolated(np.abs(misses) / expected)
    wild = wild[np.abs(misses[wild]) >= _LEAST_WILD_COUNT]
    growth = _growth(*(np.delete(each, wild) for each in (fitted, misses, tally.stands_for)))
    sentence = f"{name} looks like a count: whole numbers, with 0 in "
    sentence += f"{tally.share_text(tally.values == 0)}."
    if negative.any():
        sentence += f" The {noun} predicts a negative count for {tally.share_text(negative)}."
    if growth >= GROWS:
        sentence += (
            f" The scatter is {words.number(growth, 2)} times as wide where the {noun} is high as "
            "where it is low."
        )
    outcome = (
        " The slopes are still differences in the mean count, but Poisson or negative binomial "
        "regression is made for such a target."
    )
    headline = f"{name} looks like a small count, which Poisson regression is made for"
    enough = max(NEGATIVE * tally.rows.sum(), FEWEST_NEGATIVE)
    matters = bool(tally.stands_for @ negative >= enough) or growth >= GROWS
    return Misfit(headline, sentence, outcome, matters, matters and growth > 1, bool(len(wild)))


def _growth(fitted: Array, misses: Array, weights: Array) -> float:
    """The root mean square miss in the top quarter of fitted values, over that in the bottom."""
    low, high = np.quantile(fitted, [0.25, 0.75])
    ends = fitted <= low + _ROUNDING, fitted >= high - _ROUNDING  # Ties stay together.
    if min(weights @ end for end in ends) < _FEWEST_IN_A_QUARTER:
        return 1.0
    narrow, wide = (np.average(misses[end] ** 2, weights=weights[end]) for end in ends)
    return math.sqrt(wide / narrow) if narrow > _ROUNDING else 1.0


def _accounts_for(_: Arbiter, misfit: Misfit, other: Rule) -> bool:
    return {"outlier": not misfit.wild, "uneven-spread": misfit.spreads}.get(other.kind, True)


def _report(_: Arbiter, misfit: Misfit) -> Iterator[Evidence]:
    level: Level = "warning" if misfit.matters else "note"
    yield Evidence(RULE.kind, level, misfit.headline, misfit.phrase, outcome=misfit.outcome)


RULE = Rule(
    "wrong-tool",
    _report,
    _detect,
    explains=("outlier", "long-tail", "pattern", "uneven-spread"),
    accounts_for=_accounts_for,
    figures=("limits",),
    mild=True,
    shows="run in stripes",
)
