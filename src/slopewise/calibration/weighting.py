"""Whether a calibration's scatter calls for weights 1/x or 1/x²."""

import math
from dataclasses import dataclass, replace

from slopewise import words
from slopewise.calibration.refit import Offer
from slopewise.calibration.sheet import Sheet
from slopewise.calibration.trials import reweighted, scatter_costs, tried
from slopewise.formula.expressions import braced
from slopewise.pipeline.result import Result
from slopewise.shell import option


@dataclass(frozen=True)
class Weighting:
    recommended: str | None
    """A value for `--weights`; None for no weights."""
    sentence: str


def recommended_weights(
    result: Result, sheet: Sheet, tolerance: float, refit: Offer | None
) -> Weighting:
    if result.setting.sigma:
        return Weighting(None, "The error bars set the weights, so no others are recommended.")
    data, feature, current = result.require_data(), sheet.feature, result.setting.weights
    spec = replace(sheet.spec, without=data.spec.without)
    own = tried(sheet, spec, tolerance)
    if data.model.df < 2 or not data.model.has_noise:
        return Weighting(None, "There is too little scatter to recommend weights.")
    if own is None:
        return Weighting(None, "Without a clear slope, no weights are recommended.")
    levels = data.case.sample.chunk.values[feature]
    if levels.min() < 0:
        return Weighting(None, f"No weights are tried, since {feature} is negative in places.")
    costs = scatter_costs(sheet, spec)
    trials = {w: trial for w in costs if (trial := tried(sheet, reweighted(spec, w), tolerance))}
    if not trials:
        return Weighting(None, "There are too few standards above zero to recommend weights.")
    best = min(trials, key=costs.__getitem__)
    errors = words.listed(
        f"{words.percent(trial.worst) if math.isfinite(trial.worst) else 'more than any amount'} "
        f"with {text or 'no weights'}"
        for text, trial in trials.items()
    )
    if refit and refit.proposal.weights != best:
        best, advice = refit.proposal.weights, "The refit is chosen by how the standards read back"
    elif best != current and not trials[best].improves_on(own, tolerance):
        best, advice = current, "No change of weights both suits the scatter and helps enough"
    elif best is None:
        advice = f"The scatter does not clearly grow with {feature}, so no weights are needed"
    elif best == current:
        advice = f"The scatter grows with {feature}, and the weights {best} suit it best"
    else:
        remedy = option("--weights", braced(best))
        advice = f"The scatter grows with {feature}, and {remedy} suits it best"
    return Weighting(best, f"{advice}. The worst standard is off by {errors}.")
