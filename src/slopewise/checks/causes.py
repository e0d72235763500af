"""The competition between explanations, so that a cause is reported and its symptoms are not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from slopewise.caching import cached_property
from slopewise.checks.bends import Bend, find_bend
from slopewise.checks.case import Case
from slopewise.checks.dependence import Memory, find_memory
from slopewise.checks.fans import Fan, find_fan
from slopewise.checks.scene import Cause, Scene, scene_of, under
from slopewise.checks.strays import Crowd, Strays, find_strays, rounding_step, worst_row

MOST_BENDS, _VERY_STRONG = 3, 3.0
# A gain of this many residual variances is more than a fan gives a curve by luck.
_BEYOND_LUCK = 40
_FEWEST_TO_MASK, _MOST_TO_MASK = 8, 60
# Once a bend explains all but this share of the squared error, what remains is mostly the
# difference between the true curve and the one fitted, and is not searched.
_NOTHING_LEFT = 1e-3

Rival = Bend | Strays | Fan | Memory
Kind = TypeVar("Kind")


@dataclass
class Search:
    """Admit the strongest rival, look again under its remedy, and at last retest each one."""

    case: Case
    causes: list[Rival] = field(default_factory=list)
    slight: list[Rival] = field(default_factory=list)
    """Real, but too small to matter."""
    _scenes: dict[tuple[int, ...], tuple[Scene, Sequence[Cause]]] = field(default_factory=dict)

    @cached_property
    def _everyone(self) -> Scene:
        return scene_of(self.case)

    @cached_property
    def _drawn(self) -> Scene:
        """Without the rows picked for being extreme, which would distort any average."""
        standout = self.case.sample.standout[self._everyone.places]
        return self._everyone.at(np.flatnonzero(~standout)) if standout.any() else self._everyone

    @cached_property
    def _weighted(self) -> Scene:
        """With those rows, at the weight they have in the table: a curve's tail is among them."""
        sample, scene = self.case.sample, self._everyone
        if not sample.standout.any():
            return scene
        return replace(
            scene, root=scene.root * np.where(sample.standout[scene.places], sample.rate**0.5, 1)
        )

    @cached_property
    def _crowd(self) -> Crowd:
        model, sample = self.case.model, self.case.sample
        step = rounding_step(sample.measures.block.matrix.dense[-1])
        grain = min(1.0, step * math.sqrt(model.typical_weight / 12) / model.noise)
        return Crowd(model.totals.observations, sample.standout, grain)

    def scene(self, causes: Sequence[Cause], kind: type = Fan) -> Scene:
        """The rows that suit a search for `kind`, under the remedies of `causes`."""
        start = (
            self._everyone if kind is Strays else self._weighted if kind is Bend else self._drawn
        )
        key = (id(start), *map(id, causes))
        if key not in self._scenes:
            self._scenes[key] = under(start, causes), list(causes)
        return self._scenes[key][0]

    def others(self, kind: type) -> list[Rival]:
        """The causes to remedy while looking for `kind`."""
        # Taking out the memory would smear a stray over its neighbours.
        excluded = (kind, Memory) if kind is Strays else kind
        return [cause for cause in self.causes if not isinstance(cause, excluded)]

    def found(self, kind: type[Kind]) -> list[Kind]:
        """Those that matter, or else a slight one."""
        matching: list[Kind] = [cause for cause in self.causes if isinstance(cause, kind)]
        return matching or [rival for rival in self.slight if isinstance(rival, kind)]

    def _look_for(self, kind: type, retesting: Rival | None = None) -> Rival | None:
        if kind is Bend:
            return self._bend(retesting if isinstance(retesting, Bend) else None)
        if kind is Strays:
            strays = find_strays(self.scene(self.others(Strays), Strays), self._crowd)
            if strays and (
                self._drifted_there(strays) or np.abs(strays.offsets).max() < self._misfit()
            ):
                return None
            return strays
        if kind is Memory:
            return find_memory(self.scene(self.others(Memory)))
        fan = find_fan(self.scene(self.others(Fan)))
        return replace(fan, matters=False) if fan and fan.wide[1] < self._misfit() / 3 else fan

    def _bend(self, retesting: Bend | None) -> Bend | None:
        others = [cause for cause in self.causes if cause is not retesting]
        bend = find_bend(self.scene(others, Bend), retesting.features if retesting else None)
        plain = [cause for cause in others if not isinstance(cause, Fan)]
        if not bend or bend.matters or len(plain) == len(others):
            return bend
        # A fan's weights make the test fair, but would excuse a bend where the scatter is wide.
        size = math.sqrt(
            max(0, self._gain(bend, plain)) / self.scene([*plain, bend], Bend).fit.squares
        )
        return replace(bend, size=size) if len(self._drawn) * size**2 > _BEYOND_LUCK else bend

    def _misfit(self) -> float:
        """How far off a curve that only approximates a very strong bend may be."""
        rough = [
            c
            for c in self.causes
            if isinstance(c, Bend) and c.smooth != 1 and c.size > _VERY_STRONG
        ]
        scene = self.scene(self.others(Bend), Bend) if rough else self._drawn
        return 0.75 * max((float(np.abs(bend.offsets(scene)).max()) for bend in rough), default=0.0)

    def _drifted_there(self, strays: Strays) -> bool:
        """In a sequence with memory, far rows that were reached by small steps are no strays."""
        if not any(isinstance(cause, Memory) for cause in self.causes):
            return False
        scene = self.scene(
            [cause for cause in self.causes if isinstance(cause, Bend | Memory)], Strays
        )
        steps = scene.fit.residuals / scene.root
        jump = np.abs(steps[np.isin(scene.numbers, strays.numbers)]).max()
        return bool(jump < np.abs(strays.offsets).max() / 2)

    def _masked_bend(self) -> list[Rival]:
        """In a small table a bend and a stray row can each hide the other."""
        scene = self._drawn
        if (
            not _FEWEST_TO_MASK <= scene.fit.df <= _MOST_TO_MASK
            or (worst := worst_row(scene)) is None
        ):
            return []
        bend = find_bend(scene.at(np.flatnonzero(~worst)))
        stray = bend and bend.matters and find_strays(self.scene([bend], Strays), self._crowd)
        return [bend] if bend and stray and stray.matters else []

    def run(self) -> "Search":
        while rivals := self._rivals() or ([] if self.causes else self._masked_bend()):
            serious = [rival for rival in rivals if rival.matters]
            if not serious:
                self.slight = rivals
                break
            self.causes.append(self._winner(serious))
        for cause in self.causes[:-1]:
            if isinstance(cause, Strays) and cause.clump is not None:
                continue  # Any bend admitted since could be stretched to reach it.
            again = self._look_for(type(cause), cause)
            place = next(n for n, held in enumerate(self.causes) if held is cause)
            self.causes[place : place + 1] = [again] if again and again.matters else []
            if again and not again.matters:
                self.slight.append(again)
        return self

    def _rivals(self) -> list[Rival]:
        bends = [cause for cause in self.causes if isinstance(cause, Bend)]
        straight = self.scene(self.others(Bend)).fit.squares
        if self.scene(self.causes).fit.squares < max(
            _NOTHING_LEFT * straight, 1e-22 * len(self._drawn)
        ):
            return []
        kinds = [Strays, Fan, *([Memory] if self.case.spec.order else [])]
        kinds = [kind for kind in kinds if not any(isinstance(c, kind) for c in self.causes)]
        rivals = map(self._look_for, [Bend] * (len(bends) < MOST_BENDS) + kinds)
        return [rival for rival in rivals if rival]

    def _gain(self, bend: Bend, causes: Sequence[Cause]) -> float:
        before, after = self.scene(causes, Bend), self.scene([*causes, bend], Bend)
        return before.fit.squares - after.fit.squares

    def _winner(self, rivals: list[Rival]) -> Rival:
        bend = next((rival for rival in rivals if isinstance(rival, Bend)), None)
        group = next((r for r in rivals if isinstance(r, Strays) and r.clump is not None), None)
        # A curve can always be bent to reach a far group. If it is needed for little else, the
        # group is the cause.
        if (
            bend
            and group
            and 2 * self._gain(bend, [*self.causes, group]) < self._gain(bend, self.causes)
        ):
            return group
        if bend and any(isinstance(rival, Memory) for rival in rivals):
            # Long runs look like a bend, and a bend like long runs. Only the runs that a
            # bend leaves behind are real, and the bend must then hold its own against them.
            left = find_memory(self.scene([*self.causes, bend]))
            rivals = [r for r in rivals if not isinstance(r, Memory)]
            if left and left.matters:
                return left
        return max(rivals, key=lambda rival: rival.evidence)
