"""Whether a calibration's scatter calls for weights 1/x or 1/x²."""

import math
from dataclasses import dataclass, replace

import numpy as np

from slopewise import words
from slopewise.calibration.inverse import Curve
from slopewise.checks.case import attempt
from slopewise.errors import FitError
from slopewise.formula.expressions import backticked, braced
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


def recommended_weights(result: Result) -> Weighting:
    data = result.require_data()
    feature, standards = data.model.design.formula.features[0], data.case.sample.chunk.values
    x = backticked(feature)
    if data.model.df < 2 or not data.model.has_noise:
        return Weighting(None, "There is too little scatter to recommend weights.")
    if standards[feature].min() <= 0:
        need = f"Weights 1/{x} and 1/{x}^2 need every standard above zero"
        return Weighting(None, f"{need}; to try them, leave out the blank with --without.")
    costs, worst = {}, {}
    for power, text in enumerate([None, f"1/{x}", f"1/{x}^2"]):
        weights = parse_expression(text) if text else None
        model = attempt(data.table, replace(data.spec, weights=weights))
        if model is None:
            continue
        try:
            _, misses = Curve(model).back_calculated(standards)
        except FitError:
            continue
        worst[text] = float(np.nan_to_num(np.abs(misses), nan=np.inf).max())
        # The restricted likelihood, which allows for the fit following its heaviest rows.
        costs[text] = (
            model.df * math.log(model.squares_in_target_units(model.solution.residual) + 1e-300)
            + power * model.totals.observations * float(np.log(standards[feature]).mean())
            - 2 * float(np.linalg.slogdet(model.solution.inverse)[1])
            + _WEIGHTS_PRICE * bool(power)
        )
    best = min(costs, key=costs.__getitem__, default=None)
    errors = words.listed(
        f"{words.percent(e)} with {text or 'no weights'}" for text, e in worst.items()
    )
    if best is None:
        advice = f"The scatter does not clearly grow with {feature}, so no weights are needed"
    elif result.setting.weights == best:
        advice = f"The scatter grows with {feature}, and the weights {best} suit it best"
    else:
        remedy = option("--weights", braced(best))
        advice = f"The scatter grows with {feature}, and {remedy} suits it best"
    return Weighting(best, f"{advice}. The worst standard is off by {errors}.")
