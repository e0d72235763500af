"""`pile`: many rows share one value of the target, at zero, at a floor or at a ceiling."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slopewise import special
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.checks.case import Case
from slopewise.checks.finding import Evidence, Level, Phrase, Value
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import FALSE_ALARMS
from slopewise.checks.search.rule import Rule
from slopewise.checks.tally import Tally, isolated
from slopewise.formula.expressions import columns_of

# A pile has this many rows and this share of them, and this many times those of any value near it.
FEWEST_ROWS, LEAST_SHARE, TOWERS, NEIGHBOURS = 6, 0.02, 3, 8
# It matters from this share of the rows, or of the squared error.
LARGE_SHARE, ERROR_SHARE = 0.1, 0.25
# A target of so few steps is a rating, whose end marks are ordinary.
_RATING_STEPS = 10.5
# A stray row or so beyond a limit does not hide it.
_BEYOND = 0.002


@dataclass(frozen=True)
class Pile:
    case: Case
    tally: Tally
    limits: dict[float, str]
    """Each piled value, and what to call it."""

    @cached_property
    def piled(self) -> Array:
        return np.isin(self.tally.values, list(self.limits))

    @property
    def is_large(self) -> bool:
        return self.tally.mean(self.piled) >= LARGE_SHARE

    @cached_property
    def matters(self) -> bool:
        squares = np.square(self.case.sample.measures.weighted)
        share = self.tally.mean(squares * self.piled) / self.tally.mean(squares)
        return self.is_large or share >= ERROR_SHARE

    @cached_property
    def without(self) -> Case | None:
        rows = self.case.sample.chunk.numbers()[self.piled]
        return self.case.under(self.case.changed(None, rows))


def _detect(arbiter: Arbiter) -> Pile | None:
    case, model = arbiter.case, arbiter.case.model
    names = columns_of(model.design.formula.target)
    if len(names) != 1 or not model.has_noise or arbiter.facts("wrong-tool"):
        return None
    values = case.sample.chunk.values[names[0]]
    if case.sample.complete and not case.spec.counts and not _repeats(values, FEWEST_ROWS):
        return None
    tally = Tally.of(case, values)
    distinct, rows = tally.distinct, tally.rows
    if rows.max() < max(FEWEST_ROWS, LEAST_SHARE * rows.sum()) or len(distinct) < 3:
        return None
    if np.ptp(distinct) <= _RATING_STEPS * np.diff(distinct).min() and rows[1:-1].max() > 1:
        return None
    strays = max(1, _BEYOND * rows.sum())
    floor, ceiling = (
        int(ordered[: 1 + ordered.cumsum().searchsorted(strays, "right")].argmax())
        for ordered in (rows, rows[::-1])
    )
    places = {len(rows) - 1 - ceiling: "a ceiling", floor: "a floor"}
    places |= dict.fromkeys(np.flatnonzero(distinct == 0).tolist(), "zero")
    limits = {float(distinct[p]): places[p] for p in sorted(places) if _towers(tally, p)}
    return Pile(case, tally, limits) if limits else None


def _repeats(values: Array, times: int) -> bool:
    ordered = np.sort(values)
    return bool((ordered[times - 1 :] == ordered[: 1 - times]).any())


def _towers(tally: Tally, place: int) -> bool:
    """Whether far more rows have this value than any near it, beyond luck."""
    rows, own = tally.rows, tally.rows[place]
    near = np.r_[rows[max(0, place - NEIGHBOURS) : place], rows[place + 1 :][:NEIGHBOURS]]
    if own < max(FEWEST_ROWS, LEAST_SHARE * rows.sum(), TOWERS * near.max()):
        return False
    return bool(special.betainc(own, near.sum() + 1, 1 / (len(near) + 1)) < FALSE_ALARMS / 3)


def _accounts_for(arbiter: Arbiter, pile: Pile, other: Rule) -> bool:
    if other.kind == "outlier":
        return _explains_outliers(pile, arbiter.facts("outlier").numbers)
    return pile.is_large or bool(
        pile.matters and pile.without and arbiter.cured(other, pile.without)
    )


def _explains_outliers(pile: Pile, named: Array) -> bool:
    """They are the pile, or else the ordinary rest beside a pile that passes for the rule."""
    sample, rest = pile.case.sample, ~pile.piled
    is_named = np.isin(sample.chunk.numbers(), named)
    if is_named[rest][isolated(np.abs(sample.measures.weighted[rest]))].any():
        return False
    return pile.is_large or 2 * is_named[pile.piled].sum() >= is_named.sum()


def _report(_: Arbiter, pile: Pile) -> Iterator[Evidence]:
    model, tally = pile.case.model, pile.tally
    name, kinds = model.design.numeric[0], list(pile.limits.values())
    phrase: list[Phrase] = []
    for value in pile.limits:
        phrase += [" and " if phrase else f"{name} is exactly ", Value(name, value)]
        phrase.append(f" in {tally.share_text(tally.values == value)}")
    phrase.append(", far more than at any value nearby.")
    if kinds == ["zero"]:
        outcome = (
            f" The slopes mix whether {name} is zero with how large it is otherwise. A two-part "
            "model tells those apart; if zero is a cut-off, use censored (tobit) regression."
        )
    else:
        outcome = (
            " If values beyond a limit were recorded as the limit, the slopes are likely too flat, "
            "and censored (tobit) regression is made for that."
        )
    if not pile.matters:
        outcome += " These rows are few, and a small part of the error."
    level: Level = "warning" if pile.matters else "note"
    tool = "a two-part or tobit model" if kinds == ["zero"] else "censored (tobit) regression"
    headline = f"{name} piles up at {' and '.join(kinds)}, which {tool} is made for"
    yield Evidence(RULE.kind, level, headline, phrase, outcome=outcome)


RULE = Rule(
    "pile",
    _report,
    _detect,
    explains=("outlier", "long-tail", "pattern", "uneven-spread"),
    accounts_for=_accounts_for,
    figures=("pile",),
    mild=True,
    shows="gather on a slant",
)
