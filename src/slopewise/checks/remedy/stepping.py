"""Mending a trial model one step at a time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from slopewise.checks.remedy.trial import Trial
from slopewise.checks.search.rule import Mending

# No step follows so many steps, or so many added terms: nobody could read the refit.
MOST_STEPS, MOST_TERMS = 6, 30
# A step does much if it takes this share off the squared error.
_MUCH = 0.1
# Weights that were not needed must not lower the held-out R² that is printed by more than this.
_SAME_R_SQUARED = 0.005


@dataclass(frozen=True)
class Stepper:
    mendings: Mapping[str, Mending]
    """The faults that are looked for, in the order in which they are mended."""
    only_mild: bool
    """Whether every warning leaves the coefficients standing."""

    @classmethod
    def of(cls, own: Trial, warnings: Sequence[str]) -> "Stepper":
        rules, mendings = own.first.rules, {}
        explained = {symptom for kind in warnings for symptom in rules[kind].explains}
        for kind, rule in rules.items():
            if not rule.mending:
                continue
            # A fault that drew no warning may have another cause, such as groups of rows.
            if kind in warnings or not (kind in explained or (own.shows(kind) and not rule.mild)):
                mendings[kind] = rule.mending
        return cls(mendings, all(rules[kind].mild for kind in warnings if kind in mendings))

    def faults(self, trial: Trial) -> list[str]:
        return [kind for kind in self.mendings if trial.shows(kind)]

    def shapes(self, trial: Trial) -> int:
        return sum(self.mendings[kind].shape for kind in self.faults(trial))

    def warnings(self, trial: Trial) -> tuple[str, ...]:
        """The faults that the trial's own check would make more than a note of."""
        return tuple(
            kind
            for kind in self.faults(trial)
            if not self.mendings[kind].doubtful(trial.arbiter) or self._step(trial, kind, trial)
        )

    def mended(self, trial: Trial, start: Trial) -> Trial:
        path = [trial]
        while len(trial.steps) < MOST_STEPS and trial.added_terms < MOST_TERMS:
            steps = (self._step(trial, k, start) for k in filter(trial.may_show, self.mendings))
            if not (better := next(filter(None, steps), None)):
                return trial
            path.append(trial := better)
        if not self.shapes(trial):
            return trial
        # Nothing simple works, so offer only the steps that each do much.
        price = _MUCH * trial.case.model.totals.observations
        return min(path[1:] or path, key=lambda each: each.misfit + price * len(each.steps))

    def _step(self, trial: Trial, kind: str, start: Trial) -> Trial | None:
        """The plainest step that settles the fault, or else the one that helps most."""
        helping: list[Trial] = []
        for tier in self.mendings[kind].steps(trial.arbiter):
            tried = (each for each in map(trial.after, tier) if each)
            better = [each for each in tried if self._improves(each, trial, start)]
            for each in sorted(better, key=lambda each: each.cost):
                if each.settled(kind):
                    return each
            helping += better
        # A bend can be lessened, but rows brought nearer are still outliers.
        partly = self.mendings[kind].shape and not self.mendings[kind].rows and trial.shows(kind)
        return min(helping, key=lambda each: each.cost) if helping and partly else None

    def _improves(self, trial: Trial, before: Trial, start: Trial) -> bool:
        if trial.misfit >= before.misfit:
            return False
        if not trial.steps[-1].weights:
            return True
        floor = -math.inf if self.only_mild else start.held_out_r_squared - _SAME_R_SQUARED
        return trial.predicts_no_worse(before) and trial.held_out_r_squared >= floor
