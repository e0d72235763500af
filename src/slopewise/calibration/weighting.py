"""Whether a calibration's scatter calls for weights 1/x or 1/x²."""

import math
from dataclasses import dataclass, replace

import numpy as np

from slopewise import words
from slopewise.calibration.refit import Offer
from slopewise.calibration.sheet import Sheet
from slopewise.calibration.trials import tried, usual_weights
from slopewise.formula.expressions import braced
from slopewise.formula.parser import parse_expression
from slopewise.pipeline.result import Result
from slopewise.shell import option

# In twice the log-likelihood: how much better than no weights a weighting must suit the scatter.
_WEIGHTS_PRICE = 2.0


@dataclass(frozen=True)
class Weighting:
    recommended: str | None
    """A value for `--weights`; None for no weights."""
    sentence: str


def recommended_weights(
    result: Result, sheet: Sheet, tolerance: float, refit: Offer | None
) -> Weighting:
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
    costs, trials = {}, {}
    for power, text in enumerate(usual_weights(feature)):
        weighted = replace(spec, weights=parse_expression(text) if text else None)
        # Likelihoods compare only on the same rows, and a blank has no weight 1/x.
        alike, trial = (tried(sheet, weighted, tolerance, blanks=kept) for kept in (False, True))
        if alike is None or trial is None:
            continue
        model, trials[text] = alike.model, trial
        # The restricted likelihood, which allows for the fit following its heaviest rows.
        costs[text] = (
            model.df * math.log(model.squares_in_target_units(model.solution.residual) + 1e-300)
            + power * model.totals.observations * float(np.log(levels[levels > 0]).mean())
            - 2 * float(np.linalg.slogdet(model.solution.inverse)[1])
            + _WEIGHTS_PRICE * bool(power)
        )
    if not costs:
        return Weighting(None, "There are too few standards above zero to recommend weights.")
    best = min(costs, key=costs.__getitem__)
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
