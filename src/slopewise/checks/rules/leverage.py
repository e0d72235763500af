"""`leverage`: one row supplies most of what is known about a slope."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slopewise import special, words
from slopewise.arrays import Array
from slopewise.checks.case import Case
from slopewise.checks.curve_ends import lone_ends
from slopewise.checks.finding import Evidence, Private, Refit
from slopewise.checks.rules.overfit import could_be_one_row
from slopewise.checks.rules.scales import logged_feature
from slopewise.checks.rules.uneven_spread.proportional import is_dilution
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Mending, Rule, Step
from slopewise.model.measures import PINNED
from slopewise.model.submodels import at_the_means

# "Most" is over half. In a small table one row often has that by luck, so it must also be more
# than evenly scattered values would give it in this share of tables.
MOST, BY_LUCK, ALWAYS = 0.5, 0.003, 0.93
_FEWEST_ROWS = 4


@dataclass(frozen=True)
class Deciding:
    rows: Array
    terms: tuple[str, ...]
    shares: Array
    pinned: bool
    refit: Refit | None


@dataclass(frozen=True)
class Leverage:
    lone: dict[int, str]
    """Rows that are the only one of their level, and that level."""
    deciding: Deciding | None


def _detect(arbiter: Arbiter) -> Leverage | None:
    case, model = arbiter.case, arbiter.case.model
    places = np.flatnonzero(case.sample.measures.own_leverage > MOST)
    if not len(places) or model.totals.observations < _FEWEST_ROWS or not model.df:
        return None
    lone = _lone_levels(case, places)
    places = places[~np.isin(case.sample.chunk.numbers(places), list(lone))]
    slopes = [place for place in model.solution.kept.tolist() if model.design.columns[place].powers]
    slopes = [place for place in slopes if not model.design.columns[place].pieces]
    deciding = _deciding(case, places, slopes) if len(places) and slopes else None
    return Leverage(lone, deciding or _deciding_a_curve(case))


def _deciding_a_curve(case: Case) -> Deciding | None:
    if not (ends := lone_ends(case, ALWAYS)):
        return None
    places, terms = np.array(list(ends)), tuple(dict.fromkeys(ends.values()))
    rows, shares = case.sample.chunk.numbers(places), case.sample.measures.own_leverage[places]
    return Deciding(rows, terms, shares, bool(shares.max() > 1 - PINNED), case.refit(without=rows))


def _lone_levels(case: Case, places: Array) -> dict[int, str]:
    rows, lone = case.sample.measures, {}
    for key, codes in rows.block.codes.items():
        alone = (np.bincount(codes)[codes[places]] == 1) & (rows.leverage[places] > 1 - PINNED)
        for place in places[alone].tolist():
            level = case.model.design.levels[key][codes[place]]
            lone[int(case.sample.chunk.rows[place])] = f"{key}[{level}]"
    return dict(sorted(lone.items()))


def _deciding(case: Case, places: Array, slopes: list[int]) -> Deciding | None:
    model, rows = case.model, case.measurer.measure(case.sample.chunk.at(places))
    design, solution = model.design, model.solution
    directions = at_the_means(model, slopes) @ solution.inverse
    directions /= np.hypot.reduce(directions, axis=1)[:, None]
    shares = np.square(directions @ case.measurer.whitener.full(rows.coordinates))
    shares *= 1 if rows.used.weights is None else rows.used.weights
    counts = _rows_behind(case, slopes)
    luck = special.betaincinv(
        0.5, np.maximum(counts - 2, 1) / 2, 1 - BY_LUCK / counts / len(slopes)
    )
    needed = np.maximum(MOST, np.minimum(luck, ALWAYS) * (1 - 1 / counts))
    decided = (shares > needed[:, None]) & (counts >= _FEWEST_ROWS)[:, None]
    if not decided.any():
        return None
    numbers = rows.used.chunk.numbers(np.flatnonzero(decided.any(axis=0)))
    terms = tuple(design.columns[slopes[n]].name for n in np.flatnonzero(decided.any(axis=1)))
    pinned = bool(np.isnan(rows.room[decided.any(axis=0)]).any())
    return Deciding(numbers, terms, shares[decided], pinned, case.refit(without=numbers))


def _rows_behind(case: Case, slopes: list[int]) -> Array:
    """How many rows each slope is fitted to: fewer where it has its own value in each level."""
    design, codes = case.model.design, case.sample.measures.block.codes
    counts = np.full(len(slopes), case.model.totals.observations, dtype=np.float64)
    for row, place in enumerate(slopes):
        for other in design.columns:
            if other.powers == design.columns[place].powers:
                for key, level in other.levels:
                    own = dict(design.columns[place].levels).get(key, 0)
                    if level == max(own, 1):
                        seen = np.bincount(codes[key], minlength=own + 1)[[0, own]].min()
                        counts[row] = min(counts[row], max(1, seen / case.sample.rate))
    return counts


def _report(arbiter: Arbiter, facts: Leverage) -> Iterator[Evidence]:
    case, lone = arbiter.case, facts.lone
    if lone:
        named, one = words.listed(lone.values()), len(lone) == 1
        phrase = (
            f"{named} {'has only one row' if one else 'have only one row each'} (",
            case.name_rows(list(lone)),
            "), which the fit matches exactly whatever its value.",
        )
        headline = f"{named} has only one row"
        yield Evidence(RULE.kind, "note", headline, phrase, tuple(lone.values()), tuple(lone))
    if facts.deciding:
        yield _warning(case, facts.deciding)


def _warning(case: Case, found: Deciding) -> Evidence:
    rows, terms, one = found.rows, found.terms, len(found.rows) == 1
    what = "the slope" if case.model.noun == "line" else f"the slope of {words.listed(terms)}"
    without = "there is no such slope"
    if terms[0] not in case.model.place_of:
        what, without = f"the end of {words.listed(terms)}", "the data stop well short of there"
    most = f"{'' if one else 'up to '}{words.percent(found.shares.max())}"
    phrase = (
        case.name_rows(rows, words.capitalised),
        f" {'lies' if one else 'lie'} far from the rest and ",
        "supplies " if one else "each supply ",
        "all" if found.pinned else Private(most, "most"),
        f" of what is known about {what} (leverage). Without {'it' if one else 'them'} ",
        case.slope_change(found.refit, terms) or without,
        ".",
        f" Check {'that row' if one else 'those rows'}, and add rows in the gap if you can.",
    )
    how = "alone" if found.pinned or found.shares.min() > ALWAYS else "largely"
    headline = case.name_rows(rows), f" {how} {'decides' if one else 'decide'} {what}"
    listed, refit = tuple(rows.tolist()), found.refit
    return Evidence(RULE.kind, "warning", headline, phrase, terms, listed, refit, beside=refit)


def _logs(arbiter: Arbiter, trial: Case) -> Iterator[Step]:
    design, terms = arbiter.case.model.design, arbiter.facts(RULE.kind).deciding.terms
    bases = (design.bases[b] for c in design.columns if c.name == terms[0] for b, _ in c.powers)
    if change := next(filter(None, (logged_feature(trial, base) for base in bases)), None):
        yield Step(RULE.kind, change)


def _without_deciding_rows(case: Case, facts: Leverage) -> Case | None:
    if not facts.deciding or not facts.deciding.refit or is_dilution(case):
        return None
    rest = facts.deciding.refit.model
    if not rest.has_noise or rest.rank < case.model.rank or rest.df < 2:
        return None
    return case.under(case.changed(without=facts.deciding.rows), rest)


RULE = Rule(
    "leverage",
    _report,
    _detect,
    sets_aside=_without_deciding_rows,
    explains=("overfit",),
    accounts_for=lambda arbiter, facts, _: facts.deciding and could_be_one_row(arbiter.case.model),
    mending=Mending(
        lambda arbiter: (facts := arbiter.facts("leverage")) and facts.deciding,
        openings=_logs,
        rows=lambda arbiter: arbiter.facts("leverage").deciding.rows,
    ),
    figures=("refit", "leverage"),
)
