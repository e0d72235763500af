"""A category's adjusted means and their differences, with their words."""

import math
from dataclasses import dataclass

from slopewise import words
from slopewise.arrays import defined
from slopewise.inference.covariance import Covariance
from slopewise.inference.marginal import Marginal
from slopewise.model.model import Model
from slopewise.narrative.comparisons import Difference
from slopewise.narrative.parts import Interval
from slopewise.narrative.quantities import logged_target, target_unit, value_text
from slopewise.tables.columns import Key
from slopewise.units.labels import with_unit

# Beyond this, a log's exponential overflows.
_LARGEST_EXPONENT = 700


@dataclass(frozen=True)
class Mean:
    level: str
    estimate: float | None
    std_error: float | None
    interval: Interval | None
    unit: str | None
    reason: str | None
    """Why there is no estimate, or no interval."""
    sentence: str


@dataclass(frozen=True)
class PairDifference:
    levels: tuple[str, str]
    """The estimate is the first less the second."""
    estimate: float | None
    std_error: float | None
    interval: Interval | None
    p_value: float | None
    unit: str | None
    reason: str | None
    sentence: str


@dataclass(frozen=True, repr=False)
class LevelMeans:
    feature: str
    target: str
    percent: str
    """The level of every interval."""
    logged: bool
    means: tuple[Mean, ...]
    differences: tuple[PairDifference, ...]
    sentences: tuple[str, ...]
    """What was held fixed, and which levels differ."""

    @property
    def clearest_first(self) -> list[PairDifference]:
        return sorted(self.differences, key=lambda d: 2 if d.p_value is None else d.p_value)


def interval_of(value: float, margin: float) -> Interval | None:
    return (value - margin, value + margin) if math.isfinite(value + margin) else None


def level_means(model: Model, quoted: Covariance, key: Key) -> LevelMeans:
    design, marginal, teller = (
        model.design,
        Marginal(model, quoted, key),
        _Teller(model, quoted, key),
    )
    levels, (gaps, p_values) = design.levels[key], marginal.differences()
    means = map(teller.mean, levels, *(column.tolist() for column in marginal.means()))
    pairs = ((levels[later], levels[earlier]) for earlier, later in marginal.pairs)
    differences = tuple(map(teller.difference, pairs, *(c.tolist() for c in (*gaps, p_values))))
    sentences = (
        teller.held_fixed(),
        teller.crossed(),
        _which_differ(key, differences, 1 - quoted.level),
    )
    return LevelMeans(
        str(key),
        design.target_name,
        quoted.percent,
        logged_target(design) is not None,
        tuple(means),
        differences,
        tuple(filter(None, sentences)),
    )


class _Teller:
    def __init__(self, model: Model, quoted: Covariance, key: Key) -> None:
        self._model, self._design, self._percent = model, model.design, quoted.percent
        self._key, self._unit = key, target_unit(model.design)

    def mean(self, level: str, value: float, error: float, margin: float) -> Mean:
        reason = _why_missing(value, margin)
        if absorbed := self._design.formula.absorbed:
            reason = f"each {words.listed(absorbed)} has its own level, which is absorbed"
        said = f"there is no mean: {reason}" if math.isnan(value) else self._height(value, margin)
        sentence = f"Where {self._key} is {level}, {said}."
        interval = interval_of(value, margin)
        return Mean(level, defined(value), defined(error), interval, self._unit, reason, sentence)

    def _height(self, value: float, margin: float) -> str:
        subject, unit = f"{self._design.target_name} averages", self._unit
        interval, log = interval_of(value, margin), logged_target(self._design)
        if log and max(map(abs, interval or [value])) * log[1] < _LARGEST_EXPONENT:
            subject, unit = f"{log[0]} is typically", self._design.variables[log[0]].unit
            interval = interval and (math.exp(interval[0] * log[1]), math.exp(interval[1] * log[1]))
            value = math.exp(value * log[1])
        amount = words.measured(value, interval and (interval[1] - interval[0]) / 2)
        ends = f" ({self._percent} interval {words.span(*interval)})" if interval else ""
        return f"{subject} {with_unit(amount, unit)}{ends}"

    def difference(
        self, levels: tuple[str, str], value: float, error: float, margin: float, p_value: float
    ) -> PairDifference:
        reason = _why_missing(value, margin)
        said = f"there is no estimate: {reason}"
        if not math.isnan(value):
            said = Difference(self._design, value, defined(margin) or 0, self._percent).clause()
        sentence = f"Where {self._key} is {levels[0]} and not {levels[1]}, {said}."
        numbers = defined(value), defined(error), interval_of(value, margin), defined(p_value)
        return PairDifference(levels, *numbers, self._unit, reason, sentence)

    def held_fixed(self) -> str:
        model, design = self._model, self._design
        others = [key for key in design.features if key != self._key]
        numbers = [
            f"{key} at its mean of {value_text(model, key, model.means[key])}"
            for key in others
            if key not in design.levels
        ]
        factors = [key for key in others if key in design.levels]
        parts = [f"hold {words.listed(numbers, 4)}"] * bool(numbers)
        parts += [f"count the levels of {words.listed(factors, 4)} equally"] * bool(factors)
        return f"These {', and '.join(parts)}." if parts else ""

    def crossed(self) -> str:
        design = self._design
        read = (key for place in design.places[self._key] for key in design.columns[place].keys)
        others = words.listed(dict.fromkeys(key for key in read if key != self._key), 4)
        return others and f"The formula lets the differences change with {others}."


def _why_missing(value: float, margin: float) -> str | None:
    if math.isnan(value):
        return "the fitted rows do not cover every combination that it needs"
    return "the fit has no errors to give it an interval" if math.isnan(margin) else None


def _which_differ(key: Key, differences: tuple[PairDifference, ...], chance: float) -> str:
    tested = sorted(
        (d.p_value, d.levels, d.estimate or 0) for d in differences if d.p_value is not None
    )
    if not tested:
        return ""
    clear = [
        " is above ".join(words.level_of(key, level) for level in levels[:: 1 if gap > 0 else -1])
        for p_value, levels, gap in tested
        if p_value < chance
    ]
    if len(differences) == 1:
        return f"{clear[0]}." if clear else "The two levels do not clearly differ."
    lead = f"Allowing for {len(differences):,} pairs (Tukey),"
    untested = len(differences) - len(tested)
    rest = f" {words.counted(untested, 'pair')} could not be tested." * bool(untested)
    if not clear:
        return f"{lead} no two levels clearly differ.{rest}"
    verb = "differs" if len(clear) == 1 else "differ"
    return f"{lead} {len(clear):,} clearly {verb}: {words.listed(clear, 4)}.{rest}"
