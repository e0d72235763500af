"""Calibration: unknowns with their intervals, and the detection limits."""

import math
from dataclasses import dataclass

import numpy as np

from slopewise import words
from slopewise.arrays import Array, defined
from slopewise.caching import cached_property
from slopewise.calibration import replicates
from slopewise.calibration.judging import Judged
from slopewise.calibration.readings import as_target, bars_as_target, reading_of
from slopewise.calibration.unknowns import Specimen
from slopewise.errors import DataError
from slopewise.formula.expressions import Name, inverted
from slopewise.inference.covariance import CERTAIN
from slopewise.narrative.parts import Interval
from slopewise.prediction.new_rows import weight_columns
from slopewise.prediction.predicting import Batch, Predictor
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Key
from slopewise.units.labels import axis_label

DETECTION, QUANTIFICATION = 3.3, 10.0


@dataclass(frozen=True)
class Unknown:
    sample: str
    readings: tuple[float, ...]
    reading: float | None
    dilution: float
    estimate: float | None
    """Times the dilution, as are the standard error and the interval."""
    std_error: float | None
    interval: Interval | None
    extrapolation: str | None
    below: str | None
    """ "detection" or "quantification", if it is below that limit before any dilution."""
    sentence: str
    cv: float | None = None
    """The readings' SD over their mean."""
    disagrees: bool = False
    """Whether its replicates differ by more than the standards' scatter, or error bars, allow."""


@dataclass(frozen=True, repr=False, eq=False)
class Calibrated(Judged):
    def __post_init__(self) -> None:
        if not 0 < self.tolerance < 1:
            raise DataError("The tolerance lies between 0 and 100%, such as 15% or 0.15.")
        if self.recovery and self.recovery.tolerance != self.tolerance:
            raise DataError(
                f"This calibration was saved with a tolerance of "
                f"{words.percent(self.recovery.tolerance)}. Another needs the standards."
            )
        self.unknowns  # noqa: B018 - so that a bad curve or reading is refused at once

    @property
    def feature_label(self) -> str:
        return axis_label(self.feature, self.fit.model.design.variables[self.feature].unit)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.samples.notes

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.samples.inputs

    @property
    def sentences(self) -> list[str]:
        advice = [self.weighting.sentence] if self.weighting else []
        return [self.standards_sentence, self.limits_sentence, *advice, self.fit.r_squared_sentence]

    def _at(self, values: Array) -> Batch:
        columns = self.fit.model.design.variables
        given: dict[Key, Array] = {self.feature: values}
        for name in weight_columns(self.fit):
            if Name(name) == reading_of(self.fit.model.design.formula.target):
                given[name] = self._readings_at(values)
            elif name != self.feature and self.fit.data:
                # A column of weights is known only at the standards, and is interpolated.
                x, weights = self._standard_values(self.feature), self._standard_values(name)
                given[name] = np.interp(values, np.sort(x), weights[x.argsort()])
        predictor = Predictor(self.fit, {key: columns[key] for key in given})
        return predictor.predict(Chunk(given, range(len(values))))

    def _readings_at(self, values: Array) -> Array:
        design = self.fit.model.design
        plain = Predictor(self.fit, {self.feature: design.variables[self.feature]})
        fitted = plain.predict(Chunk({self.feature: values}, range(len(values)))).estimates
        return np.asarray(inverted(design.formula.target, fitted))

    def _own_slope(self, working: Array) -> Array:
        """The target's change for one working step of x."""
        return np.asarray(self.fit.model.design.target.size(np.abs(self._curve.slope(working))))

    @cached_property
    def _limit_unit(self) -> float:
        """A reading's SD over the slope, both at the lowest standard."""
        model = self.fit.model
        if model.design.bases[0] != Name(self.feature) or not self.is_bounded:
            return math.nan
        lowest = np.array([model.ranges[self.feature][0]])
        slope = model.design.axes[0].working_size(self._own_slope(self._curve.ends[:1])[0])
        return float(self._at(lowest).noise[0] / slope) if slope else math.nan

    @property
    def detection_limit(self) -> float | None:
        return defined(DETECTION * self._limit_unit)

    @property
    def quantification_limit(self) -> float | None:
        return defined(QUANTIFICATION * self._limit_unit)

    @property
    def limits_sentence(self) -> str:
        if not self.is_bounded:
            return (
                "The slope cannot be told from zero, so no bounded interval exists for an "
                "unknown, and there are no detection or quantification limits."
            )
        if self.detection_limit is None:
            return f"Detection limits are given only where {self.feature} is not transformed."
        profile = self.fit.diagnosis and self.fit.diagnosis.profile
        varies = weight_columns(self.fit) or self.fit.model.slopes > 1 or profile
        noise = "error bar" if self.fit.quoted.is_known else "residual SD"
        return (
            f"The detection limit is {self.amount(self.detection_limit)} and the quantification "
            f"limit {self.amount(self.quantification_limit)}: 3.3 and 10 times the {noise} "
            f"over the slope{', both at the lowest standard' if varies else ''}."
        )

    @cached_property
    def unknowns(self) -> tuple[Unknown, ...]:
        curve, model = self._curve, self.fit.model
        specimens, quoted = self.samples.specimens, self.fit.quoted
        target = model.design.formula.target
        targets = [as_target(target, np.array(each.readings or [math.nan])) for each in specimens]
        with np.errstate(all="ignore"):
            solved = curve.solve(np.array([each.mean() for each in targets]))
            spreads = np.array([replicates.spread(each) for each in targets])
        values = curve.raw(solved)
        low, high = model.ranges[self.feature]
        usable_values = np.where(np.isfinite(values), values, np.nan)
        # Weights such as 1/x promise no noise at zero, so the lowest standard's is the floor.
        noise = self._at(np.maximum(usable_values, low)).noise
        counts = np.array([len(each) for each in targets])
        barred = np.array([bool(each.bars) for each in specimens], bool)
        for place in np.flatnonzero(barred):
            given = np.array(specimens[place].readings), np.array(specimens[place].bars)
            noise[place] = replicates.expected(bars_as_target(target, *given), noise[place])
        known = barred | quoted.is_known
        with np.errstate(all="ignore"):
            apart = replicates.disagree(spreads, counts, noise, np.where(known, CERTAIN, model.df))
            apart &= known | model.has_noise
            own = np.where(apart, spreads, noise) / np.sqrt(counts)
            shared = self._at(usable_values).mean_errors
            errors = np.hypot(own, shared) / self._own_slope(solved)
            wider = replicates.own_multipliers(own, counts, shared, quoted.df, quoted.level)
            margins = errors * np.where(apart, wider, quoted.multipliers())
            ends = np.sort([curve.raw(solved - margins), curve.raw(solved + margins)], axis=0)
            step = 1e-3 * errors
            own_errors = np.abs(curve.raw(solved + step) - curve.raw(solved - step)) * 500
        if model.design.bases[0] == Name(self.feature):
            own_errors = model.design.axes[0].size(errors)
        slack = 1e-9 * (high - low)
        outside = ~((values >= low - slack) & (values <= high + slack))
        rows = zip(
            specimens, values, own_errors, ends.T, outside.tolist(), apart.tolist(), strict=True
        )
        return tuple(self._unknown(*row) for row in rows)

    def _unknown(
        self,
        specimen: Specimen,
        value: float,
        error: float,
        ends: Array,
        outside: bool,
        apart: bool,
    ) -> Unknown:
        name, readings, factor = specimen.name, specimen.readings, specimen.dilution
        if not readings:
            sentence = "There is no reading."
            return Unknown(name, (), None, factor, None, None, None, None, None, sentence)
        reading, estimate = sum(readings) / len(readings), defined(value * factor)
        bounded = self.is_bounded and bool(np.isfinite(ends).all())
        interval = (float(ends[0] * factor), float(ends[1] * factor)) if bounded else None
        limits = {"detection": self.detection_limit, "quantification": self.quantification_limit}
        below = next((kind for kind, limit in limits.items() if limit and value < limit), None)
        sentence = f"A {'mean ' * (len(readings) > 1)}reading of {words.number(reading, 6)} "
        if estimate is None:
            sentence += "is one that the curve never reaches."
        else:
            margin = interval and (interval[1] - interval[0]) / 2
            sentence += f"gives {self.feature} = {self.amount(estimate, margin)}"
            if interval:
                sentence += f" ({self.fit.quoted.percent} interval {words.span(*interval)})"
            else:
                sentence += ", but no bounded interval exists"
            if factor != 1:
                sentence += f", allowing for a {words.number(factor)}-fold dilution"
            sentence += "."
            if outside and value > self.fit.model.ranges[self.feature][1]:
                sentence += " It is above the standards' range: dilute it and measure again."
            elif outside:
                sentence += " It is below the standards' range."
            sentence += f" It is below the {below} limit." if below else ""
        cv = replicates.variation(readings)
        if apart:
            known = specimen.bars or self.fit.quoted.is_known
            limit = "the error bars allow" if known else "the standards do"
            sentence += f" Its replicates disagree by more than {limit}"
            sentence += f" (CV {words.percent(cv)})." if cv else "."
        elif cv is not None:
            sentence += f" Its replicates have a CV of {words.percent(cv)}."
        std_error = defined(error * factor) if bounded else None
        result = estimate, std_error, interval, "range" if outside else None, below
        return Unknown(name, readings, reading, factor, *result, sentence, cv, apart)
