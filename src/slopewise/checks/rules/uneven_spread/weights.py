"""Weights that may even out a spread: 1/x or 1/x², or failing those a fitted exponential."""

import math
from collections.abc import Iterator

import numpy as np

from slopewise import words
from slopewise.checks.case import Case
from slopewise.checks.rules.uneven_spread.proportional import blank_shift
from slopewise.checks.rules.uneven_spread.variance import VarianceModel, find_variance_model
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Step
from slopewise.checks.search.scene import scene_of
from slopewise.formula.expressions import Name, spelled
from slopewise.model.drivers import Base


def weightings(arbiter: Arbiter) -> Iterator[list[Step]]:
    case, design = arbiter.case, arbiter.case.model.design
    variance: VarianceModel = arbiter.search.admitted(VarianceModel.kind)[0]
    if not isinstance(variance.driver, Base) or variance.at_both_ends or case.spec.weights:
        return

    def step(weights: str) -> Step:
        return Step(VarianceModel.kind, case.spec.formula, weights, _is_even)

    base, axis = design.bases[variance.driver.place], design.axes[variance.driver.place]
    text = spelled(base, at=5)
    if isinstance(base, Name) and (low := case.ranges[base.name][0]) >= 0:
        shift = blank_shift(np.append(case.sample.chunk.values[base.name], low))
        size = f"({text} + {words.exact(shift)})" if shift else text
        powers = {0.5: step(f"1/{size}"), 1.0: step(f"1/{size}^2")}
        if variance.proportional:
            yield [powers.pop(variance.proportional)]
        if variance.proportional or not shift:
            yield list(powers.values())
    if case.origin and case.origin.spec.formula != case.spec.formula:
        return  # Too hard to read beside other changes, and the intervals allow for the spread.
    places = np.array([variance.wide[0], variance.narrow[0]])
    wide, narrow = axis.raw(arbiter.search.scene([]).working(variance.driver, places))
    rate = float(f"{-2 * math.log(variance.wide[1] / variance.narrow[1]) / (wide - narrow):.3g}")
    centre = float(words.measured((wide + narrow) / 2, abs(wide - narrow)).replace(",", ""))
    shifted = f"{text} {'-' if centre >= 0 else '+'} {words.exact(abs(centre))}"
    yield [step(f"exp({words.exact(rate)}*({shifted}))")]


def _is_even(trial: Case) -> bool:
    left = find_variance_model(scene_of(trial))
    return not (left and left.matters)
