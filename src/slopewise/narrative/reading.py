"""Which coefficients' sentences are read out, and in what order."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from slopewise import words
from slopewise.caching import cached_property
from slopewise.formula.terms import Term
from slopewise.model.focus import MANY_LEVELS, focused
from slopewise.narrative.account import Account
from slopewise.narrative.interactions import is_built_on, subject_of
from slopewise.narrative.joint_tests import of_several_terms, tested_jointly
from slopewise.narrative.summaries import NOT_CAUSE

_MOST_GAPS, _MOST_JOINT = 2, 8


def term_name(term: Term) -> str:
    return ":".join(factor.spelled(str) for factor in term)


class Reading:
    """Terms go by their place in the formula, and coefficients by their design column."""

    def __init__(self, account: Account) -> None:
        self._account, self._model, self._design = account, account.model, account.model.design
        self.focus = focused(account.model)
        self.named = self.focus if self._design.focus else []
        """The coefficients that `--focus` asked for."""
        self.terms: dict[int, list[int]] = {}
        for place, column in enumerate(self._design.columns[1:], 1):
            self.terms.setdefault(column.term, []).append(place)

    def levels_in(self, term: int) -> int:
        """The most levels that one of its factors has."""
        column = self._design.columns[self.terms[term][0]]
        return max((len(self._design.levels[key]) for key, _ in column.levels), default=0)

    @cached_property
    def crowded(self) -> set[int]:
        """The terms that have too many levels to list."""
        return {term for term in self.terms if self.levels_in(term) > MANY_LEVELS}

    @cached_property
    def _summed_up(self) -> set[int]:
        return {place for term in self.crowded for place in self.terms[term]} - set(self.named)

    def leading(self, most: int | None = None) -> list[str]:
        """The sentences of the terms in focus. Only those that are asked for get worded."""
        return list(islice(self._sentences(p for p in self.focus if not self._is_covered(p)), most))

    def further(self) -> Iterator[str]:
        """Those of the other terms, in the order written."""
        others = (p for places in self.terms.values() for p in places if not self._is_covered(p))
        return self._sentences(others, self.leading())

    @cached_property
    def backdrop(self) -> list[str]:
        """The one line of each factor of many levels that is not in focus."""
        places = sorted(self._summed_up)
        return list(self._sentences(places, self.leading())) if places else []

    @cached_property
    def joint(self) -> list[str]:
        """The joint test of the first feature in focus, if it has several terms."""
        model, focus = self._model, set(self.focus)
        whole = [key for key in of_several_terms(model) if focus >= set(self._design.places[key])]
        return [tested_jointly(model, self._account.quoted, key).sentence for key in whole[:1]]

    @property
    def everything(self) -> list[str]:
        account = self._account
        sentences = [
            *self.leading(),
            *self.further(),
            *self._sentences([0] * self._design.has_intercept),
        ]
        sentences += [test.sentence for test in account.joint_tests[:_MOST_JOINT]]
        sentences.append(account.r_squared_sentence)
        sentences += [gap.sentence for gap in account.gaps[:_MOST_GAPS]]
        if len(self.terms) > 1 and len(shares := account.own_shares) > 1:
            ranked = sorted(shares, key=lambda name: -(shares[name] or 0))
            own = words.listed((f"{name} {shares[name] or 0:.3f}" for name in ranked), 6)
            sentences.append(
                "Coefficients in different units cannot be compared. On one scale, the R² that "
                f"each feature adds to all the others is: {own}."
            )
        if account.most_influential:
            sentences.append(account.most_influential.sentence)
        return [*sentences, NOT_CAUSE]

    def _sentences(self, places: Iterable[int], besides: Iterable[str] = ()) -> Iterator[str]:
        """Each different one, once."""
        said = set(besides)
        for place in places:
            if place in self._summed_up:
                sentence = self._summaries[self._design.columns[place].term]
            else:
                sentence = self._account.narrator.sentence(place)
            if sentence not in said:
                said.add(sentence)
                yield sentence

    def _is_covered(self, place: int) -> bool:
        """Whether a higher term's sentence says all that this one's does."""
        columns = self._design.columns
        column = columns[place]
        if column.stands_alone or place in self._summed_up or place in self._model.redundant:
            return False
        return len(column.keys) == 1 and any(
            is_built_on(columns[other], column)
            and subject_of(columns[other]) == column.keys[0]
            and other not in self._summed_up
            and other not in self._model.redundant
            and (other in self.focus or place not in self.focus)
            for other in self._design.places[column.keys[0]]
        )

    @cached_property
    def _summaries(self) -> dict[int, str]:
        return {term: self._summary(term) for term in self.crowded}

    def _summary(self, term: int) -> str:
        design, places = self._design, self.terms[term]
        first, estimates = design.columns[places[0]], self._model.estimates[places]
        if not first.stands_alone or len(first.keys) > 1 or np.isnan(estimates).any():
            name = term_name(design.formula.terms[term])
            return f"{name} has {len(places):,} coefficients, too many to read out."
        key, levels = first.keys[0], design.levels[first.keys[0]]
        heights = np.concatenate([np.zeros(len(levels) - len(places)), estimates])
        low, high = levels[heights.argmin()], levels[heights.argmax()]
        if not np.ptp(heights):
            return f"{key} has {len(levels):,} levels, and the fit is the same at each."
        return (
            f"{key} has {len(levels):,} levels; the fit is lowest at {low} and highest at {high}."
        )
