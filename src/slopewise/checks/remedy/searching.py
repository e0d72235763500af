"""The search for the plainest model that has none of the faults found.

Suspect rows are set aside, so that they cannot choose the shape. Each scale is then mended a step
at a time. The rows are put back, and only those that the mended model cannot account for stay out.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from slopewise.arrays import NO_ROWS, Array, union
from slopewise.checks.finding import Refit
from slopewise.checks.remedy.misses import are_far
from slopewise.checks.remedy.stepping import Stepper
from slopewise.checks.remedy.trial import ROW_PRICE, Trial
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.chance import is_few
from slopewise.checks.search.rule import Step

_ROUNDS = 3
# In twice the log-likelihood. On real tables, further steps never made up a gap like this.
_HOPELESS = 100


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
    return _Search(arbiter, warnings).remedy() if mendable else None


class _Search:
    def __init__(self, first: Arbiter, warnings: Sequence[str]) -> None:
        self.first, self.own = first, Trial(first, first)
        self.stepper = Stepper.of(self.own, warnings)
        self.mendings = self.stepper.mendings
        self.warned = {kind: m for kind, m in self.mendings.items() if kind in warnings}
        self.apart = any(mending.apart(first) for mending in self.warned.values())
        self.blamed = {kind: m.rows(first) for kind, m in self.warned.items() if m.rows}
        if len(self.blamed) > 1 and not self._are_few(union(*self.blamed.values())):
            self.blamed = {k: rows for k, rows in self.blamed.items() if self.warned[k].shape}

    def remedy(self) -> Remedy | None:
        blamed = self.blamed
        if not (start := self._start(blamed)):
            return None
        branches = self._taking_rows_in(start) or list(self._branches(start, blamed))
        ranked = sorted(filter(self._helps, branches), key=self._rank)
        only_rows = [_Branch(start, start.cost, blamed)] * any(map(len, blamed.values()))
        return next(filter(None, map(self._on_all_rows, ranked + only_rows)), None)

    def _taking_rows_in(self, start: Trial) -> list[_Branch]:
        """If a bend is gone without the suspect rows, a curve that takes them in comes first."""
        shapes = (k for k, mending in self.warned.items() if mending.shape and k not in self.blamed)
        if not self.blamed or self.apart or all(map(start.may_show, shapes)):
            return []
        whole = self._start({})
        whole_branches = (b for b in self._branches(whole, {}) if not len(b.rows)) if whole else ()
        return [b for b in whole_branches if b.trial.steps and not self.stepper.shapes(b.trial)]

    def _are_few(self, rows: Array) -> bool:
        return is_few(len(rows), self.first.case.model.totals.rows)

    def _start(self, blamed: Mapping[str, Array]) -> Trial | None:
        aside = union(NO_ROWS, *blamed.values())
        as_it_is = self.first.case.sample.complete and not len(aside)
        return self.own if as_it_is else self.own.without(aside)

    def _branches(self, start: Trial, blamed: Mapping[str, Array]) -> Iterator[_Branch]:
        sound: list[_Branch] = []
        for opened in sorted(self._openings(start), key=lambda each: each.cost):
            if any(self._outclasses(branch, opened) for branch in sound):
                continue
            mended = self.stepper.mended(opened, start)
            if not mended.steps or mended.predicts_no_worse(start):
                yield (branch := self._with_rows_judged(mended, blamed))
                if self._helps(branch) and not (
                    len(branch.rows) or self.stepper.shapes(branch.trial)
                ):
                    sound.append(branch)

    def _outclasses(self, branch: _Branch, opened: Trial) -> bool:
        """Whether the terms that mended one scale fit so much worse on another that it is lost."""
        if branch.trial.rescaled == opened.rescaled:
            return False
        alike = opened.with_terms_of(branch.trial)
        return bool(alike and alike.cost > self._rank(branch)[1] + _HOPELESS)

    def _openings(self, start: Trial) -> Iterable[Trial]:
        """Each rule's best change of scale, alone and after those of the rules before it."""
        trials = {start.case.spec.formula: start}
        for kind in self.warned:
            for opened in list(trials.values()):
                steps = self.mendings[kind].openings(self.first, opened.case)
                tried = (opened.after(step) for step in steps if step.formula not in trials)
                if best := min(filter(None, tried), key=lambda each: each.cost, default=None):
                    trials[best.case.spec.formula] = best
        return trials.values()

    def _with_rows_judged(self, mended: Trial, blamed: Mapping[str, Array]) -> _Branch:
        """Only a changed model can account for rows that the user's own could not."""
        bent = mended.added_terms > 0
        judged = any(map(len, blamed.values())) and mended.steps and not (self.apart and bent)
        if judged and (whole := self._in_full(mended)):
            if not whole.case.sample.complete:
                return self._with_rows_out(_Branch(whole, mended.cost))
            whole = whole if self.apart else self.stepper.mended(whole, whole)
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
        return replace(trial, arbiter=replace(self.first, case=under)) if under else None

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
            branch = replace(more, trial=self.stepper.mended(trial, trial))
        return branch

    def _helps(self, branch: _Branch) -> bool:
        if not self.stepper.only_mild:
            return bool(branch.trial.steps or len(branch.rows))
        left = set(self.stepper.faults(branch.trial))
        return all(self.first.rules[kind].mild for kind in left) and not left >= set(self.warned)

    def _rank(self, branch: _Branch) -> tuple[int, float]:
        return self.stepper.shapes(branch.trial), branch.cost + ROW_PRICE * len(branch.rows)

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
        leaves = self.stepper.warnings(trial.without_shortcut())
        return Remedy(refit, trial.steps, left_out, leaves)


def _weights(trial: Trial) -> str | None:
    return next((step.weights for step in reversed(trial.steps) if step.weights), None)
