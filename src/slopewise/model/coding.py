"""A formula's terms as the columns of a design matrix, coded as R codes them."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

from slopewise import limits
from slopewise.caching import cached_property
from slopewise.formula.expressions import Expression
from slopewise.formula.terms import Formula, Term, too_many_terms
from slopewise.formula.tree import Factor
from slopewise.model.spec import keys_of
from slopewise.tables.columns import Key

Powers = tuple[tuple[int, int], ...]
Levels = tuple[tuple[Key, int], ...]
Pieces = tuple[tuple[int, int], ...]
# A category with this many levels is summed by level instead of being spread over columns.
WIDE_LEVELS = 10


@dataclass(frozen=True)
class DesignColumn:
    """One column: a product of numeric bases to powers, in the rows that have certain levels."""

    name: str
    term: int
    """Its place among the formula's terms; -1 for the constant."""
    powers: Powers = ()
    levels: Levels = ()
    keys: tuple[Key, ...] = ()
    """The table columns behind it."""
    stands_alone: bool = False
    """Whether those appear in no other term, so that it has one plain meaning."""
    pieces: Pieces = ()
    """Further factors: a spline's place in `Coding.splines`, and which of its columns."""
    label: str = ""
    """Its name, less which of a spline's columns it is: those are only spoken of together."""

    @property
    def is_main_effect(self) -> bool:
        return len(self.powers) + len(self.levels) + len(self.pieces) == 1


class Share(NamedTuple):
    """Part of a centred column: `times` × the centres to `lowered` × the raw `column`."""

    column: int
    times: int
    lowered: Powers


class Coding:
    """Column 0 is always the constant, even where the model has no intercept."""

    def __init__(
        self, formula: Formula, levels: Mapping[Key, tuple[str, ...]], implied_margins: bool
    ) -> None:
        self.formula, self.levels, self._implied_margins = formula, levels, implied_margins
        numeric = (f.base for f in formula.factors if self.category_of(f) is None)
        self.bases: tuple[Expression, ...] = tuple(dict.fromkeys(numeric))
        self.base_place = {base: place for place, base in enumerate(self.bases)}
        self.splines = formula.splines
        self.first = 0 if formula.intercept else 1
        codings = list(self._codings())
        count = sum(math.prod(map(len, coding)) for coding in codings)
        if count > limits.TERMS:
            raise too_many_terms(count)
        self._keys = [tuple(dict.fromkeys(k for f in t for k in keys_of(f))) for t in formula.terms]
        self._uses = Counter(key for keys in self._keys for key in keys)
        self.all = [DesignColumn("Intercept", -1, label="Intercept")]
        for place, (term, coding) in enumerate(zip(formula.terms, codings, strict=True)):
            self.all += self._columns(place, term, coding)
        self._place: dict[tuple[Powers, Levels, Pieces], int] = {}
        for place, column in enumerate(self.all[self.first :], self.first):
            self._place.setdefault((column.powers, column.levels, column.pieces), place)

    def category_of(self, factor: Factor) -> Key | None:
        return key if self.levels and (key := keys_of(factor)[0]) in self.levels else None

    def _codings(self) -> Iterator[list[range]]:
        """A category drops its baseline where the rest of its term is in the model.

        The rest may be implied by an earlier term: the columns of x:a add up to x.
        """
        present = {frozenset(term) for term in self.formula.terms}
        if self.formula.intercept:
            present.add(frozenset())
        for term in self.formula.terms:
            keys = [self.category_of(factor) for factor in term]
            yield [
                range(int(frozenset(term) - {factor} in present), len(self.levels[key]))
                if key
                else range(factor.spline or 1)
                for key, factor in zip(keys, term, strict=True)
            ]
            if any(keys) and (len(term) == 1 or self._implied_margins):
                present.update(self._margins(term))

    def _margins(self, term: Term) -> Iterator[frozenset[Factor]]:
        """The term without each choice of its categories."""
        # More categories than this give too many columns, unless they have one level each.
        categories = [*filter(self.category_of, term)][: limits.TERMS.bit_length()]
        for count in range(1, len(categories) + 1):
            yield from map(frozenset(term).difference, combinations(categories, count))

    def _columns(self, place: int, term: Term, coding: list[range]) -> Iterator[DesignColumn]:
        powers: dict[int, int] = {}
        # Each factor's choices, as a name, a label, levels and pieces.
        choices: list[list[tuple[str, str, Levels, Pieces]]] = []
        for factor, picks in zip(term, coding, strict=True):
            if key := self.category_of(factor):
                named = ((f"{key}[{self.levels[key][n]}]", n) for n in picks)
                choices.append([(name, name, ((key, n),), ()) for name, n in named])
            elif factor.spline:
                label, spline = factor.spelled(str), self.splines.index(factor)
                choices.append([(f"{label}[{n + 1}]", label, (), ((spline, n),)) for n in picks])
            else:
                label, base = factor.spelled(str), self.base_place[factor.base]
                powers[base] = powers.get(base, 0) + factor.power
                choices.append([(label, label, (), ())])
        keys, raised = self._keys[place], tuple(sorted(powers.items()))
        alone = all(self._uses[key] == 1 for key in keys) and not any(f.spline for f in term)
        # As in R, the first factor's levels change fastest.
        for pick in product(*choices[::-1]):
            names, labels, levels, pieces = zip(*pick[::-1], strict=True)
            name, label = ":".join(names), ":".join(labels)
            levels, pieces = _sorted(sum(levels, ())), tuple(sorted(sum(pieces, ())))
            yield DesignColumn(name, place, raised, levels, keys, alone, pieces, label)

    def place_of(self, powers: Powers, levels: Levels = (), pieces: Pieces = ()) -> int | None:
        return self._place.get((powers, levels, pieces))

    def spanning(
        self, powers: Powers, levels: Levels, pieces: Pieces = ()
    ) -> dict[int, int] | None:
        """This product as a sum of the model's own columns, if it is one."""
        if (place := self.place_of(powers, levels, pieces)) is not None:
            return {place: 1}
        for key, names in self.levels.items():
            rest = tuple(pair for pair in levels if pair[0] != key)
            each = [
                self.place_of(powers, _sorted((*rest, (key, n))), pieces) for n in range(len(names))
            ]
            others = [place for place in each if place is not None]
            if rest == levels and len(others) == len(each):
                return dict.fromkeys(others, 1)
            whole = self.place_of(powers, rest, pieces)
            if rest != levels and whole is not None and len(others) == len(each) - 1:
                return {whole: 1, **dict.fromkeys(others, -1)}
        return None

    @cached_property
    def constant(self) -> dict[int, int] | None:
        return self.spanning((), ())

    @cached_property
    def centred(self) -> tuple[bool, ...]:
        """Which bases can be centred without changing the model."""
        allowed = [True] * len(self.bases)
        while blocked := {
            base
            for column in self.all
            for powers, lowered in _lowerings(column.powers, allowed)
            if self.spanning(powers, column.levels, column.pieces) is None
            for base, _ in lowered
        }:
            allowed = [ok and base not in blocked for base, ok in enumerate(allowed)]
        return tuple(allowed)

    @cached_property
    def shares(self) -> list[list[Share]]:
        """Each centred column multiplied out into raw ones, by the binomial theorem."""
        shares = []
        for place, column in enumerate(self.all):
            own, full = [Share(place, 1, ())], dict(column.powers)
            for powers, lowered in _lowerings(column.powers, self.centred):
                times = math.prod(math.comb(full[base], by) for base, by in lowered)
                span = self.spanning(powers, column.levels, column.pieces) or {}
                own += [Share(raw, times * sign, lowered) for raw, sign in span.items()]
            shares.append(own)
        return shares

    @cached_property
    def wide(self) -> list[int]:
        """The main-effect design columns of the category with the most levels, if it has many."""
        by_term: dict[int, list[int]] = {}
        for place, column in enumerate(self.all):
            if not (column.powers or column.pieces) and len(column.levels) == 1:
                by_term.setdefault(column.term, []).append(place)
        widest = max(by_term.values(), key=len, default=[])
        return widest if len(widest) >= WIDE_LEVELS and not self.formula.absorbed else []

    @cached_property
    def dense(self) -> list[int]:
        wide = set(self.wide)
        return [place for place in range(len(self.all)) if place not in wide]


def _sorted(levels: Iterable[tuple[Key, int]]) -> Levels:
    return tuple(sorted(levels, key=repr))


def _lowerings(powers: Powers, allowed: Sequence[bool]) -> list[tuple[Powers, Powers]]:
    """Every way to lower some of the allowed bases: what remains, and what was taken off."""
    ways: list[tuple[Powers, Powers]] = [((), ())]
    for base, power in powers:
        cuts = range(power + 1 if allowed[base] else 1)
        if len(ways) * len(cuts) > limits.TERMS + 1:
            # More lower-order terms than any model can hold; this one is certainly absent.
            return [(((-1, 1),), powers)]
        ways = [
            (rest + ((base, power - cut),) * (cut < power), off + ((base, cut),) * (cut > 0))
            for rest, off in ways
            for cut in cuts
        ]
    return ways[1:]


@lru_cache(maxsize=32)
def coding_for(
    formula: Formula, levels: tuple[tuple[Key, tuple[str, ...]], ...], implied_margins: bool
) -> Coding:
    return Coding(formula, dict(levels), implied_margins)
