"""A changed model tried on the sample, and how well it predicts rows that it has not seen."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from slopewise.arrays import Array, union
from slopewise.caching import cached_property
from slopewise.checks.case import Case
from slopewise.checks.remedy.misses import unlogged
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Step
from slopewise.checks.search.scene import scene_of
from slopewise.errors import SlopewiseError
from slopewise.formula.expressions import evaluate
from slopewise.formula.parser import parse_expression
from slopewise.model.crowding import surplus_columns
from slopewise.model.spec import Spec, usable

# In units of twice the log-likelihood: what a further term or a transform must earn, for itself
# and for each row, and what it costs to have a row that the model cannot speak for.
_PRICE, _PRICE_A_ROW, ROW_PRICE = 5.0, 0.005, 15.0
# Held-out errors may be worse by this share of the target's variation, which is only rounding.
_NO_WORSE = 0.005


@dataclass(frozen=True)
class Trial:
    first: Arbiter
    """That of the user's own model."""
    arbiter: Arbiter
    steps: tuple[Step, ...] = ()
    tried: dict[tuple[object, ...], Arbiter | None] = field(default_factory=dict)
    """Shared by all trials of one search, whose paths often meet."""

    @property
    def case(self) -> Case:
        return self.arbiter.case

    def shows(self, kind: str) -> bool:
        mending = self.first.rules[kind].mending
        return bool(mending and self.case.model.has_noise and mending.shows(self.arbiter))

    def may_show(self, kind: str) -> bool:
        mending = self.first.rules[kind].mending
        if not (mending and mending.likely):
            return self.shows(kind)
        return bool(self.case.model.has_noise and mending.likely(self.arbiter))

    def settled(self, kind: str) -> bool:
        """Whether the last step did what it was offered for."""
        settles = self.steps[-1].settles
        return settles(self.case) if settles and self.case.model.has_noise else not self.shows(kind)

    def after(self, step: Step) -> "Trial | None":
        if step.formula == self.case.spec.formula and not step.weights:
            return None
        if self.case.spec.sigma and step.formula.target != self.case.spec.formula.target:
            return None  # The error bars are those of the target as it is.
        if self._outnumbers_rows(step):
            return None
        weights = parse_expression(step.weights) if step.weights else self.case.spec.weights
        spec = replace(self.case.spec, formula=step.formula, weights=weights)
        trial = self._under(spec, (*self.steps, step))
        repeats = trial and len(trial.case.model.redundant) > len(self.case.model.redundant)
        return None if repeats else trial

    def _outnumbers_rows(self, step: Step) -> bool:
        """Whether it is sure to add redundant columns, which spares the widest trial fits."""
        sample, redundant = self.case.sample, len(self.case.model.redundant)
        for key, codes in sample.measures.block.codes.items():
            # A level with only standouts may be thinned out of the trial.
            rows = np.bincount(codes)[np.flatnonzero(np.bincount(codes[~sample.standout]))]
            if surplus_columns(step.formula, key, rows) > redundant:
                return True
        return False

    def without(self, rows: Array) -> "Trial | None":
        """The same model with just these rows left out, besides any that the user left out."""
        without = union(self.first.case.spec.without, rows)
        return self._under(replace(self.case.spec, without=without), self.steps)

    def with_terms_of(self, other: "Trial") -> "Trial | None":
        spec = self.case.spec
        formula = replace(other.case.spec.formula, target=spec.formula.target)
        return self._under(replace(spec, formula=formula), self.steps)

    def without_shortcut(self) -> "Trial":
        """To be searched as the refit itself would be."""
        if not (
            self.case.steering and self.case.model.has_noise and scene_of(self.case).ruler.many
        ):
            return self
        return replace(self, arbiter=replace(self.first, case=replace(self.case, steering=False)))

    def _under(self, spec: Spec, steps: tuple[Step, ...]) -> "Trial | None":
        key = spec.formula, spec.weights, spec.without.tobytes()
        if key not in self.tried:
            try:
                case = self.first.case.for_spec(spec).under(spec)
            except SlopewiseError:  # A group's few values may be too many levels in the table.
                case = None
            case = replace(case, steering=True) if case and case.model.df > 0 else None
            self.tried[key] = replace(self.first, case=case) if case else None
        arbiter = self.tried[key]
        return replace(self, arbiter=arbiter, steps=steps) if arbiter else None

    @property
    def rescaled(self) -> bool:
        return self.case.spec.formula.target != self.first.case.spec.formula.target

    @cached_property
    def _held_out(self) -> Array:
        """Unweighted, on the scale of the trial's target."""
        rows = self.case.sample.measures
        return np.asarray(self.case.model.design.target.size(rows.residuals / rows.room))

    @cached_property
    def misfit(self) -> float:
        """Minus twice the held-out log-likelihood, on the scale of the user's target."""
        used, misses = self.case.sample.measures.used, self._held_out
        weights = np.ones(len(misses)) if used.weights is None else used.weights
        counts = np.ones(len(misses)) if used.counts is None else used.counts
        known = ~np.isnan(misses)
        if not known.any():
            return math.inf
        scale = np.abs(misses[known]).max() + 1e-300
        squares = (weights * np.square(misses / scale))[known] @ counts[known] / (counts @ known)
        each = math.log(squares + 1e-300) + 2 * math.log(scale) - np.log(weights)
        if self.rescaled:
            each += 2 * evaluate(self.case.spec.formula.target, used.chunk.values)
        return float(each @ counts + ROW_PRICE * counts[~known].sum())

    @property
    def cost(self) -> float:
        return self.misfit + self.price

    @property
    def added_terms(self) -> int:
        return self.case.model.rank - self.first.case.model.rank

    @property
    def price(self) -> float:
        model, before = self.case.model, self.first.case.model
        # Logs of both sides are one idea, a power law.
        logs = self.rescaled or model.design.bases != before.design.bases
        changes = self.added_terms + logs + any(step.weights for step in self.steps)
        return changes * (_PRICE + _PRICE_A_ROW * model.totals.observations)

    @cached_property
    def misses(self) -> Array:
        """Held-out, in the user's target and with the user's weights."""
        asked, chunk, misses = self.first.case.spec, self.case.sample.chunk, self._held_out
        if self.rescaled:
            misses = unlogged(misses, asked, chunk)
        weights = usable(asked, chunk, gapless=True).weights
        return misses if weights is None else misses * np.sqrt(weights)

    def predicts_no_worse(self, other: "Trial") -> bool:
        """A logged target predicts medians, so it is judged by the sizes of its misses."""
        ours, theirs = np.abs([self.misses, other.misses])
        known = ~np.isnan(ours + theirs)
        if self.rescaled:
            return bool(ours[known].sum() <= (1 + 2 * _NO_WORSE) * theirs[known].sum())
        model = other.case.model
        slack = _NO_WORSE * model.squares_in_target_units(model.total)
        return bool(np.square(ours[known]).sum() <= np.square(theirs[known]).sum() + slack)

    @property
    def held_out_r_squared(self) -> float:
        rows = self.case.sample.measures
        counts = 1 if rows.used.counts is None else rows.used.counts
        return self.case.model.share_of_total(np.nansum(rows.squares_of(rows.held_out) * counts))
