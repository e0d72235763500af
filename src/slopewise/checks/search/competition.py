"""The competition between explanations, so that a cause is reported and its symptoms are not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from slopewise import words
from slopewise.caching import cached_property
from slopewise.checks.case import Case
from slopewise.checks.search.rule import Rival
from slopewise.checks.search.scene import Cause, Scene, scene_of, under

View = Literal["drawn", "weighted", "whole"]
"""The sample without the rows picked for being extreme, with them at the weight that they have in
the table, or with them in full."""
# Less squared error than this in a row, in residual variances, is rounding, or what the
# trial fits' ridge leaves.
_ROUNDING = 1e-16
_NOUNS = {"outlier": "farthest rows", "uneven-spread": "uneven spread"}


class Precedence:
    """Settles between rivals where evidence cannot. By default, it changes nothing."""

    def review(self, search: "Competition", cause: Cause, others: Sequence[Cause]) -> Cause | None:
        """What stands of a cause that was found with `others` remedied."""
        return cause

    def overrule(self, search: "Competition", found: list[Cause]) -> list[Cause]:
        """What stands of all that one round found, slight causes included."""
        return found

    def narrow(self, search: "Competition", rivals: list[Cause]) -> list[Cause]:
        """The rivals between which evidence may decide."""
        return rivals

    def unmask(self, search: "Competition") -> list[Cause]:
        """Causes that show only together, where no search finds anything alone."""
        return []

    def spares_retest(self, cause: Cause) -> bool:
        return False


class Competition:
    """Admit the strongest rival, look again under its remedy, and at last retest each one.

    It goes only as far as `first_winner` or `finished` needs.
    """

    def __init__(
        self, case: Case, rivals: Mapping[str, Rival], precedences: Sequence[Precedence]
    ) -> None:
        self.case, self._rivals, self._precedences = case, rivals, precedences
        self.causes: list[Cause] = []
        self._slight: list[Cause] = []
        self._scenes: dict[tuple[int, ...], tuple[Scene, Sequence[Cause]]] = {}
        # Each entry holds on to the causes whose ids are its key.
        self._searched: dict[tuple[object, ...], tuple[Cause | None, object]] = {}
        self._first_winners: dict[str, Cause] = {}
        self._over = False

    def first_winner(self, kind: str) -> Any:
        """The first of its kind to win a round, which all but a few retests then confirm."""
        while not (self._over or kind in self._first_winners):
            self._play_round()
        return self._first_winners.get(kind)

    def finished(self) -> "Competition":
        while not self._over:
            self._play_round()
        return self

    def _play_round(self) -> None:
        found = self._contenders()
        for precedence in self._precedences:
            found = precedence.overrule(self, found)
        if serious := [cause for cause in found if cause.matters]:
            for precedence in self._precedences:
                serious = precedence.narrow(self, serious)
            self.causes.append(winner := max(serious, key=lambda cause: cause.evidence))
            self._first_winners.setdefault(winner.kind, winner)
            return
        self._slight, self._over = found, True
        for cause in self.causes[:-1]:
            if not any(precedence.spares_retest(cause) for precedence in self._precedences):
                self._retest(cause)

    @cached_property
    def _views(self) -> dict[View, Scene]:
        whole, sample = scene_of(self.case), self.case.sample
        standout = sample.standout[whole.places]
        if not standout.any():
            return {"whole": whole, "drawn": whole, "weighted": whole}
        weighted = replace(whole, root=whole.root * np.where(standout, sample.rate**0.5, 1))
        return {"whole": whole, "drawn": whole.at(np.flatnonzero(~standout)), "weighted": weighted}

    def scene(self, causes: Sequence[Cause], view: View = "drawn") -> Scene:
        start = self._views[view]
        key = (id(start), *map(id, causes))
        if key not in self._scenes:
            scene = under(self.scene(causes[:-1], view), causes[-1:]) if causes else start
            self._scenes[key] = scene, list(causes)
        return self._scenes[key][0]

    def admitted(self, kind: str) -> list[Any]:
        return [cause for cause in self.causes if cause.kind == kind]

    def others(self, kind: str) -> list[Cause]:
        return [cause for cause in self.causes if cause.kind != kind]

    def allowing_for(self, kind: str) -> str:
        """To end a sentence whose figures are those left under the other rivals' remedies."""
        unremedied = kind, *self._rivals[kind].unremedied
        kinds = dict.fromkeys(c.kind for c in self.causes if c.kind not in unremedied)
        names = words.listed(_NOUNS.get(other, other) for other in kinds)
        return f", with the {names} allowed for" if names else ""

    def found(self, kind: str) -> list[Any]:
        """Those that matter, or else one that is real but slight."""
        return self.admitted(kind) or [cause for cause in self._slight if cause.kind == kind]

    def look_for(self, kind: str, retesting: Cause | None = None) -> Cause | None:
        rival = self._rivals[kind]
        others = [c for c in self.causes if c is not retesting and c.kind not in rival.unremedied]
        key = (kind, id(retesting), *map(id, others))
        if key not in self._searched:
            self._searched[key] = rival.find(self, others, retesting), [retesting, *others]
        cause = self._searched[key][0]
        for precedence in self._precedences:
            cause = cause and precedence.review(self, cause, others)
        return cause

    def _contenders(self) -> list[Cause]:
        found: list[Cause] = []
        if self.scene(self.causes).fit.squares >= _ROUNDING * len(self.scene([])):
            kinds = (k for k, rival in self._rivals.items() if len(self.admitted(k)) < rival.most)
            found += filter(None, map(self.look_for, kinds))
        if found or self.causes:
            return found
        return [cause for precedence in self._precedences for cause in precedence.unmask(self)]

    def _retest(self, cause: Cause) -> None:
        again = self.look_for(cause.kind, cause)
        place = next(n for n, held in enumerate(self.causes) if held is cause)
        self.causes[place : place + 1] = [again] if again and again.matters else []
        if again and not again.matters:
            self._slight.append(again)
