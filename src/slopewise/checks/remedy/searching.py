"""The search for the plainest model that has none of the faults found.

Suspect rows are set aside, so that they cannot choose the shape. Each scale is then mended a step
at a time. The rows are put back, and only those that the mended model cannot account for stay out.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from slopewise.arrays import NO_ROWS, Array, union
from slopewise.checks.finding import Refit
from slopewise.checks.remedy.misses import are_far
from slopewise.checks.remedy.trial import ROW_PRICE, Trial
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import is_few
from slopewise.checks.search.rule import Mending, Step

MOST_STEPS, _ROUNDS = 6, 3
# A step does much if it takes this share off the squared error.
_MUCH = 0.1
# Weights that were not needed must not lower the held-out R² that is printed by more than this.
_SAME_R_SQUARED = 0.005


@dataclass(frozen=True)
class Remedy:
    refit: Refit
    steps: tuple[Step, ...]
    left_out: Mapping[str, Array]
    """Rows, by the kind of finding that blames them."""
    leaves: tuple[str, ...]
    """The kinds of fault that the refit still has."""

    @property
    def answers(self) -> set[str]:
        return {step.kind for step in self.steps}


@dataclass(frozen=True)
class _Branch:
    trial: Trial
    cost: float
    left_out: dict[str, Array] = field(default_factory=dict)

    @property
    def rows(self) -> Array:
        return union(NO_ROWS, *self.left_out.values())


def find_remedy(arbiter: Arbiter, warnings: Sequence[str]) -> Remedy | None:
    mendable = any(arbiter.rules[kind].mending for kind in warnings)
    waiting = any(arbiter.rules[kind].comes_first for kind in warnings)
    return _Search(arbiter, warnings).remedy() if mendable and not waiting else None


class _Search:
    def __init__(self, first: Arbiter, warnings: Sequence[str]) -> None:
        warned = [kind for kind in warnings if first.rules[kind].mending]
        self.first, self.warned = first, warned
        self.own = Trial(first, first.case)
        rules = first.rules
        # Other findings, such as groups of rows, may be behind a fault that drew no warning.
        explained = {k for kind in warnings for k in rules[kind].explains}
        self.mendings: dict[str, Mending] = {
            kind: rule.mending
            for kind, rule in rules.items()
            if rule.mending
            and (
                kind in warned
                or not (kind in explained or (self.own.shows(kind) and not rule.mild))
            )
        }
        self.apart = any(self.mendings[kind].apart(first) for kind in warned)
        self.grave = [kind for kind in self.mendings if not rules[kind].mild]
        self.only_mild = not set(self.grave) & set(warned)

        blamed = {k: m.rows(first) for k in self.warned if (m := self.mendings[k]).rows}
        if not self._are_few(union(NO_ROWS, *blamed.values())) and len(blamed) > 1:
            blamed = {kind: rows for kind, rows in blamed.items() if self.mendings[kind].shape}
        self.blamed = blamed

    def remedy(self) -> Remedy | None:
        blamed = self.blamed
        if not (start := self._start(blamed)):
            return None
        branches = list(self._branches(start, blamed))
        shapes = (k for k in self.warned if self.mendings[k].shape and k not in blamed)
        if (
            blamed
            and not (self.apart or all(map(start.shows, shapes)))
            and (whole := self._start({}))
        ):
            # The suspect rows are themselves the bend, so a curve that takes them in comes first.
            taking_in = [b for b in self._branches(whole, {}) if b.trial.steps and not len(b.rows)]
            branches = [b for b in taking_in if not self._shapes_in(b.trial)] or branches
        ranked = sorted(filter(self._helps, branches), key=self._rank)
        only_rows = [_Branch(start, start.cost, blamed)] * any(map(len, blamed.values()))
        return next(filter(None, map(self._on_all_rows, ranked + only_rows)), None)

    def _are_few(self, rows: Array) -> bool:
        return is_few(len(rows), self.first.case.model.totals.rows)

    def _start(self, blamed: Mapping[str, Array]) -> Trial | None:
        aside = union(NO_ROWS, *blamed.values())
        as_it_is = self.first.case.sample.complete and not len(aside)
        return self.own if as_it_is else self.own.without(aside)

    def _branches(self, start: Trial, blamed: Mapping[str, Array]) -> Iterator[_Branch]:
        for opened in self._openings(start):
            mended = self._mended(opened, start)
            if not mended.steps or mended.predicts_no_worse(start):
                yield self._with_rows_judged(mended, blamed)

    def _openings(self, start: Trial) -> Iterable[Trial]:
        """Each rule's best change of scale, alone and after those of the rules before it."""
        trials = {start.case.spec.formula: start}
        for kind in filter(self.warned.__contains__, self.mendings):
            for opened in list(trials.values()):
                steps = self.mendings[kind].openings(self.first, opened.case)
                tried = (opened.after(step) for step in steps if step.formula not in trials)
                if best := min(filter(None, tried), key=lambda each: each.cost, default=None):
                    trials[best.case.spec.formula] = best
        return trials.values()

    def _mended(self, trial: Trial, start: Trial) -> Trial:
        path = [trial]
        while len(trial.steps) < MOST_STEPS:
            kinds = (kind for kind in self.mendings if trial.shows(kind))
            if not (
                better := next(filter(None, (self._step(trial, k, start) for k in kinds)), None)
            ):
                return trial
            path.append(trial := better)
        if not self._shapes_in(trial):
            return trial
        # Nothing simple works, so offer only the steps that each do much.
        price = _MUCH * trial.case.model.totals.observations
        return min(path[1:] or path, key=lambda each: each.misfit + price * len(each.steps))

    def _shapes_in(self, trial: Trial) -> int:
        return sum(self.mendings[kind].shape for kind in self._leaves(trial))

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
        partly = helping if self.mendings[kind].shape and not self.mendings[kind].rows else []
        return min(partly, key=lambda each: each.cost, default=None)

    def _improves(self, trial: Trial, before: Trial, start: Trial) -> bool:
        if trial.misfit >= before.misfit:
            return False
        if not trial.steps[-1].weights:
            return True
        floor = -np.inf if self.only_mild else start.held_out_r_squared - _SAME_R_SQUARED
        return trial.predicts_no_worse(before) and trial.held_out_r_squared >= floor

    def _with_rows_judged(self, mended: Trial, blamed: Mapping[str, Array]) -> _Branch:
        """Only a changed model can account for rows that the user's own could not."""
        bent = mended.case.model.rank > self.first.case.model.rank
        judged = any(map(len, blamed.values())) and mended.steps and not (self.apart and bent)
        if judged and (whole := self._in_full(mended)):
            if not whole.case.sample.complete:
                return self._with_rows_out(_Branch(whole, mended.cost))
            whole = whole if self.apart else self._mended(whole, whole)
            branch = self._with_rows_out(_Branch(whole, 0))
            if len(branch.rows) or branch.trial.predicts_no_worse(self.own):
                # Less what the rows put back would cost if they were as the others are.
                rows, before = (t.case.model.totals.observations for t in (branch.trial, mended))
                usual = (rows - before) * mended.misfit / before
                return replace(branch, cost=branch.trial.cost - usual)
        return self._with_rows_out(_Branch(mended, mended.cost, dict(blamed)))

    def _in_full(self, trial: Trial) -> Trial | None:
        """Fitted to every row, so that the sample's extreme rows can be judged against it."""
        case, spec = self.first.case, replace(trial.case.spec, without=self.first.case.spec.without)
        if case.sample.complete:
            return trial.without(NO_ROWS)
        refit = case.refit(spec.formula, weights=_weights(trial))
        under = case.for_spec(spec).under(spec, refit.model) if refit else None
        return Trial(self.first, under, trial.steps) if under else None

    def _with_rows_out(self, branch: _Branch) -> _Branch:
        for _ in range(_ROUNDS):
            left_out = dict(branch.left_out)
            for kind, mending in self.mendings.items():
                # In skewed data there is always a next row with the most leverage.
                wanted = kind in self.blamed and (mending.shape or kind not in left_out)
                if mending.rows and wanted and branch.trial.shows(kind):
                    rows = mending.rows(branch.trial.arbiter)
                    left_out[kind] = union(left_out.get(kind, NO_ROWS), rows)
            more = replace(branch, left_out=left_out)
            peeling = len(branch.rows) and not self._are_few(more.rows)
            if peeling or len(more.rows) == len(branch.rows):
                break
            if not (trial := branch.trial.without(more.rows)):
                break
            branch = replace(more, trial=self._mended(trial, trial))
        return branch

    def _leaves(self, trial: Trial) -> list[str]:
        return [kind for kind in self.mendings if trial.shows(kind)]

    def _helps(self, branch: _Branch) -> bool:
        trial = branch.trial
        left = set(self._leaves(trial))
        if self.only_mild:
            return not left & set(self.grave) and not left >= set(self.warned)
        return bool(trial.steps or len(branch.rows))

    def _rank(self, branch: _Branch) -> tuple[int, float]:
        return self._shapes_in(branch.trial), branch.cost + ROW_PRICE * len(branch.rows)

    def _is_futile(self, trial: Trial, kind: str) -> bool:
        """Whether the refit's own check will make only a note of it."""
        doubtful = self.mendings[kind].doubtful(trial.arbiter)
        return bool(doubtful and not self._step(trial, kind, trial))

    def _on_all_rows(self, branch: _Branch) -> Remedy | None:
        case, trial = self.first.case, branch.trial
        if not (refit := case.refit(trial.case.spec.formula, branch.rows, _weights(trial))):
            return None
        left_out = {kind: rows for kind, rows in branch.left_out.items() if len(rows)}
        for kind, rows in left_out.items():
            if (
                self.mendings[kind].shape
                and not case.model.design.absorbed
                and not (far := are_far(case, refit, rows)).all()
            ):
                nearer = replace(branch, left_out=left_out | {kind: rows[far]})
                again = trial.without(nearer.rows) if far.any() else None
                return self._on_all_rows(replace(nearer, trial=again)) if again else None
        leaves = tuple(kind for kind in self._leaves(trial) if not self._is_futile(trial, kind))
        return Remedy(refit, trial.steps, left_out, leaves)


def _weights(trial: Trial) -> str | None:
    return next((step.weights for step in reversed(trial.steps) if step.weights), None)
