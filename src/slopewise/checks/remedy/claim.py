"""Whether what the fit says of the terms in focus still stands under its refit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.checks.case import Case, both_estimates
from slopewise.checks.finding import Gap, Phrase, Private, Refit, Value
from slopewise.formula.expressions import evaluate
from slopewise.inference.covariance import Covariance
from slopewise.model.encoding import Encoder
from slopewise.model.focus import focused
from slopewise.model.model import Model
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import AsCategory, Key

# An effect keeps its rough size within this share of the larger, or within a standard error.
ROUGHLY, CLEAR = 0.3, 2.0
# It has no single sign when this share of it, over rows and stretches, runs the other way.
_AGAINST = 0.2
# Predictions are far off when they part by these shares of the target's SD and of the scatter.
FAR_OF_SPREAD, FAR_OF_SCATTER = 0.3, 0.6
# Figures this close could round to the same two digits.
_ALIKE = 0.11
# Terms that nearly repeat each other make a difference at least this many times as unsure.
_BLURRED, _UNTOLD = 10, "too uncertain to state"
_MOST_ROWS, _MOST_EFFECTS = 500, 8
_Corners = Sequence[tuple[int, Mapping[Key, float]]]


@dataclass(frozen=True)
class Claim:
    keeps_effects: bool
    about_effects: Phrase
    """A clause that follows the refit's changes."""
    about_predictions: Phrase
    """A further clause, if only they are far off."""

    @property
    def holds(self) -> bool:
        return self.keeps_effects and not self.about_predictions


@dataclass(frozen=True)
class _Effect:
    """A coefficient, or a difference in fitted values, before and after."""

    subject: str
    before: float
    after: float
    errors: tuple[float, float]
    figures: Phrase
    mixed: str = ""
    """What is said instead, if no one figure stands for it."""

    @property
    def unclear(self) -> bool:
        sizes = np.abs([self.before, self.after])
        return not self.mixed and bool((sizes < CLEAR * np.array(self.errors)).all())

    @property
    def move(self) -> float:
        """Above 1, it has not kept its rough size."""
        if self.mixed or self.unclear:
            return math.inf if self.mixed else 0.0
        enough = max(ROUGHLY * max(abs(self.before), abs(self.after)), min(self.errors))
        return abs(self.after - self.before) / (enough or 1)

    @property
    def phrase(self) -> Phrase:
        if self.mixed:
            return f"{self.subject} is {self.mixed}"
        if self.unclear:
            return f"{self.subject} is still not clearly above or below zero"
        if self.move <= 1:
            same = (
                "keeps its sign and rough size" if self.before * self.after > 0 else "stays small"
            )
            return f"{self.subject} {same}", self.figures
        size = "grows" if abs(self.after) > abs(self.before) else "shrinks"
        turned = self.before * self.after < 0
        return f"{self.subject} {'changes sign' if turned else size}", self.figures


def claim_under(case: Case, quoted: Covariance, refit: Refit) -> Claim:
    pair = _Pair(case, quoted, refit)
    worst = max(pair.effects(), key=lambda effect: (effect.move, not effect.unclear), default=None)
    phrase = worst.phrase if worst else "the fit changes"
    if worst and worst.move > 1:
        return Claim(False, phrase, "")
    if gap := pair.far_off:
        off = f", but this {case.model.noun}'s predictions are typically off by ", Gap(gap)
        return Claim(True, phrase, off)
    return Claim(True, phrase, "")


@dataclass(frozen=True)
class _Pair:
    case: Case
    quoted: Covariance
    refit: Refit

    @cached_property
    def _rows(self) -> Chunk:
        """Ordinary rows that both fits use."""
        sample = self.case.for_spec(self.case.changed(self.refit.formula)).sample
        gone = np.isin(sample.chunk.numbers(), self.refit.without) | sample.standout
        places = np.flatnonzero(~gone)
        # By their fitted values, so that the choice does not depend on the table's order.
        places = places[sample.measures.fitted[places].argsort(kind="stable")]
        return sample.chunk.at(np.sort(places[:: -(-len(places) // _MOST_ROWS) or 1]))

    @property
    def _rescaled(self) -> bool:
        return self.refit.formula.target != self.case.spec.formula.target

    def _columns(self, model: Model, change: Mapping[Key, float]) -> Array:
        rows = self._rows
        values = {key: np.full(len(rows), v, rows.values[key].dtype) for key, v in change.items()}
        table = self.case.for_spec(self.case.changed(self.refit.formula)).table
        for key, value in change.items():
            if AsCategory(str(key)) in model.design.levels and isinstance(key, str):
                # The refit takes this number as levels, so use the code of a row that has it.
                like = (rows.values[key] == value).argmax()
                values[AsCategory(key)] = np.full(len(rows), rows.values[AsCategory(key)][like])
        encoder = Encoder(model.design, table.columns)
        block = encoder.encode(Chunk({**rows.values, **values}, rows.rows), target=False)
        return encoder.full_columns(block)

    def _fitted(self, model: Model, change: Mapping[Key, float]) -> Array:
        columns = self._columns(model, change)
        return np.asarray(model.design.target.raw(model.solution.high @ columns[:-1] - columns[-1]))

    @cached_property
    def _observed(self) -> Array:
        return np.asarray(evaluate(self.case.spec.formula.target, self._rows.values))

    @cached_property
    def _smearing(self) -> float:
        """From the medians that a logged target predicts to means (Duan)."""
        return float(np.mean(self._observed / np.exp(self._fitted(self.refit.model, {}))))

    def _refitted(self, change: Mapping[Key, float]) -> Array:
        """On the scale of the user's target."""
        fitted = self._fitted(self.refit.model, change)
        if not self._rescaled:
            return fitted
        # Rows changed to unusual values can send an exponential anywhere.
        logs = fitted.clip(max=math.log(2 * self._observed.max()))
        return np.asarray(np.exp(logs) * self._smearing)

    @cached_property
    def far_off(self) -> float:
        """The root mean square between the two fits' predictions, in working units, if large."""
        ours, theirs = self._fitted(self.case.model, {}), self._refitted({})
        scale = self.case.model.design.target.working_size
        apart, scatter = (np.hypot.reduce(scale(v - theirs)) for v in (ours, self._observed))
        spread = np.hypot.reduce(scale(self._observed - self._observed.mean()))
        far = apart > max(FAR_OF_SPREAD * spread, FAR_OF_SCATTER * scatter)
        return float(apart / math.sqrt(len(ours))) if far else 0.0

    def effects(self) -> Iterator[_Effect]:
        before, after = self.case.model.design, self.refit.model.design
        places = [p for p in focused(self.case.model) if p not in self.case.model.redundant]
        reshaped: dict[tuple[Key, ...], int] = {}
        for place in places[:_MOST_EFFECTS]:
            keys = before.columns[place].keys
            ours, theirs = (
                {design.columns[p].name for key in keys for p in design.places.get(key, ())}
                for design in (before, after)
            )
            bends = len(keys) == 1 and keys[0] not in before.levels and len(ours) > 1
            if ours == theirs and not (self._rescaled or bends):
                yield self._of_coefficient(place)
            else:
                reshaped.setdefault(keys if len(keys) == 2 else keys[:1], place)
        for keys, place in reshaped.items():
            if len(keys) == 2:
                yield self._of_interaction(place)
            elif keys[0] in before.levels:
                yield from self._of_levels(keys[0])
            else:
                yield from self._of_stretch(keys[0])

    def _of_coefficient(self, place: int) -> _Effect:
        model, other = self.case.model, self.refit.model
        name = model.design.columns[place].name
        theirs = other.place_of[name]
        error = self.quoted.errors(model, model.loadings[[place]])[0]
        errors = (
            error,
            self._widened(other.std_errors[theirs], error / (model.std_errors[place] or 1)),
        )
        estimates = model.estimates[place], np.nan_to_num(other.estimates[theirs])
        figures = both_estimates(name)
        return _Effect(model.named(name), *estimates, errors, self._guarded((" (", figures, ")")))

    def _guarded(self, figures: Phrase) -> Phrase:
        """The difference between the fits with and without a row is that row."""
        fewer = self.refit.model.totals.rows != self.case.model.totals.rows
        return Private(figures) if fewer else figures

    def _widened(self, error: float, ratio: float) -> float:
        """The refit's rows are as dependent as the fit's, though its spread may be more even."""
        return error * (1 if self.quoted.method == "HC3" else max(1, ratio))

    def _contrast(self, corners: _Corners, subject: str, where: Phrase) -> _Effect:
        """A sum of fitted values, each with some features set alike in every row."""
        model = self.case.model
        row, theirs = (
            np.sum([sign * self._columns(each, at)[:-1].mean(axis=1) for sign, at in corners], 0)
            for each in (model, self.refit.model)
        )
        before, error = (float(v[0]) for v in self.quoted.of_rows(model, row[None]))
        error /= self.quoted.multipliers()
        after, other = (
            float(self._moves(corners).mean()),
            _classical_error(self.refit.model, theirs),
        )
        other *= self._observed.mean() if self._rescaled else 1
        errors = error, self._widened(other, error / (_classical_error(model, row) or 1))
        if other > max(self._observed.std(), _BLURRED * error):
            return _Effect(subject, before, after, errors, "", _UNTOLD)
        sizes = [Gap(abs(model.design.target.working_size(v))) for v in (after, before)]
        ways = ["a rise of " if v > 0 else "a fall of " for v in (after, before)]
        now = ", not ", ways[1] * (ways[0] != ways[1]), sizes[1]
        alike = abs(after - before) < _ALIKE * abs(before)
        figures = " (", ways[0], sizes[0], where, ", about as now" if alike else now, ")"
        return _Effect(subject, before, after, errors, self._guarded(figures))

    def _moves(self, corners: _Corners) -> Array:
        return np.asarray(np.sum([sign * self._refitted(at) for sign, at in corners], axis=0))

    def _difference(self, key: Key, marks: Sequence[float], subject: str, where: Phrase) -> _Effect:
        """From the first mark to the last. Those between them show a turn."""
        effect = self._contrast([(1, {key: marks[-1]}), (-1, {key: marks[0]})], subject, where)
        if effect.mixed:
            return effect
        parts = np.diff([self._refitted({key: mark}) for mark in marks], axis=0)
        against = min(parts.clip(0).mean(), (-parts).clip(0).mean()) * len(parts)
        if against > max(_AGAINST * np.abs(parts).mean() * len(parts), effect.errors[1]):
            return replace(effect, mixed="positive in places and negative in others")
        varies = np.ptp(np.quantile(parts.sum(axis=0), [0.1, 0.9]))
        partners = self._new_partners(key)
        if partners and varies > max(abs(effect.before), CLEAR * effect.errors[1]):
            return replace(effect, mixed=f"of very different sizes, depending on {partners}")
        return effect

    def _new_partners(self, key: Key) -> str:
        before, after = (
            {str(other) for p in d.places.get(key, ()) for other in d.columns[p].keys}
            for d in (self.case.model.design, self.refit.model.design)
        )
        return words.listed(sorted(after - before))

    def _code(self, key: Key, level: int) -> int:
        return self.case.table.columns[key].levels.index(self.case.model.design.levels[key][level])

    def _marks(self, key: Key) -> list[float]:
        """The 10th, 50th and 90th percentiles, or the ends where those are all one value."""
        values = self._rows.values[key]
        marks = np.unique(np.quantile(values, [0.1, 0.5, 0.9], method="inverted_cdf"))
        return list(marks if len(marks) > 1 else np.unique([values.min(), values.max()]))

    def _of_levels(self, key: Key) -> Iterator[_Effect]:
        levels = self.case.model.design.levels[key]
        for place, level in enumerate(levels[1:_MOST_EFFECTS], 1):
            subject = f"the difference between {key} {level} and {levels[0]}"
            codes = self._code(key, 0), self._code(key, place)
            yield self._difference(key, codes, subject, f" from {levels[0]} to {level}")

    def _of_stretch(self, key: Key) -> Iterator[_Effect]:
        marks = self._marks(key)
        low, high = (Value(str(key), float(marks[end])) for end in (0, -1))
        subject = "the slope" if self.case.model.noun == "line" else f"the slope of {key}"
        if len(marks) > 1:
            yield self._difference(
                key, marks, subject, (f" as {key} goes from ", low, " to ", high)
            )

    def _of_interaction(self, place: int) -> _Effect:
        """The difference in differences."""
        column = self.case.model.design.columns[place]
        own = dict(column.levels)
        ends = [
            [self._code(key, 0), self._code(key, own[key])] if key in own else self._marks(key)
            for key in column.keys
        ]
        one, other = column.keys
        corners = [
            (1 if first == second else -1, {one: ends[0][first], other: ends[1][second]})
            for first, second in product((0, -1), repeat=2)
        ]
        return self._contrast(corners, f"the interaction {column.label}", "")


def _classical_error(model: Model, row: Array) -> float:
    classical = Covariance.classical(model)
    return float(classical.of_rows(model, row[None])[1][0] / classical.multipliers())
