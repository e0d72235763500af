"""`far-intercept`: the intercept describes a row that is far from all the data."""

import math

import numpy as np

from slopewise import words
from slopewise.checks.finding import Evidence, Part, Value
from slopewise.checks.search.rule import Rule
from slopewise.formula.expressions import Name, columns_of, inverted, spelled
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model

# Zero is far when it lies beyond the data by more than this share of their range.
FAR = 0.5
_NAMED = 3


def _findings(model: Model, _: Covariance) -> list[Evidence]:
    design = model.design
    if not design.has_intercept:
        return []
    far = {}
    for place, base in enumerate(design.bases):
        zero = inverted(base, design.origin(place))
        if zero is not None:
            name = columns_of(base)[0]
            low, high = model.ranges[name]
            if high > low and max(low - zero, zero - high) > FAR * (high - low):
                at = f"{name} = {words.number(float(zero))}"
                far[name] = at if math.isfinite(zero) else f"{spelled(base, str)} = 0"
    if not far:
        return []
    first = next(iter(far))
    low, high = model.ranges[first]
    whose = "" if far[first].startswith(f"{first} = ") else f"{first} is "
    phrase: list[Part] = [f"The intercept is for {far[first]}, far from the data ({whose}"]
    phrase += [Value(first, low), " to ", Value(first, high), ")"]
    if len(far) > 1:
        phrase.append(f", and likewise for {words.listed(list(far)[1:], _NAMED)}")
    phrase.append(", so it only anchors the fit.")
    bases = model.bases_at(model.means)
    if all(map(math.isfinite, bases.values())):
        numeric = [key for key in design.features if key in model.means]
        fitted = float(design.row(bases, {}) @ model.solution.high)
        where: list[Part] = [f"the mean {first}, ", Value(first, model.means[first])]
        phrase += [" At ", *(where if len(numeric) == 1 else ["the means of the features"])]
        baselines = [f"{key} = {levels[0]}" for key, levels in design.levels.items()]
        phrase.append(f", with {words.listed(baselines, _NAMED)}" if baselines else "")
        target, raw = design.formula.target, design.target.raw(fitted)
        # A centred target's mean is zero, but for rounding.
        raw *= abs(raw) > 1e-12 * design.target.size(math.sqrt(model.total / model.mass))
        own = inverted(target, np.float64(raw))
        if own is None:
            phrase.append(f", the fitted {design.target_name} is {words.number(raw)}.")
        else:
            name = columns_of(target)[0]
            typical = "fitted" if isinstance(target, Name) else "typical"
            phrase += [f", the {typical} {name} is ", Value(name, float(own)), "."]
    return [Evidence(RULE.kind, "note", "the intercept is far from the data", phrase, tuple(far))]


RULE = Rule("far-intercept", from_model=_findings, figures=("to-zero",))
