"""Other curves through the same standards, judged by how well those read back."""

import math
from dataclasses import dataclass, replace

import numpy as np

from slopewise.calibration.inverse import Curve
from slopewise.calibration.sheet import Sheet
from slopewise.checks.case import attempt
from slopewise.errors import FitError
from slopewise.formula.expressions import backticked
from slopewise.formula.parser import parse_expression
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model
from slopewise.model.spec import Spec, usable

# In twice the log-likelihood: how much better than no weights a weighting must suit the scatter.
_WEIGHTS_PRICE = 2.0


@dataclass(frozen=True)
class Trial:
    model: Model
    failed: int
    worst: float

    def improves_on(self, other: "Trial", tolerance: float) -> bool:
        """Every standard passes, or fewer fail and none by much."""
        nearly = self.failed < other.failed and self.worst < min(other.worst, 2 * tolerance)
        return not self.failed or nearly


def usual_weights(feature: str) -> list[str | None]:
    return [None, f"1/{backticked(feature)}", f"1/{backticked(feature)}^2"]


def reweighted(spec: Spec, weights: str | None) -> Spec:
    return replace(spec, weights=parse_expression(weights) if weights else None)


def scatter_costs(sheet: Sheet, spec: Spec) -> dict[str | None, float]:
    """How badly each of the usual weights suits the scatter about this curve."""
    # Likelihoods compare only on the same rows, and a blank has no weight 1/x.
    rows = usable(reweighted(spec, None), sheet.rows.at(np.flatnonzero(~sheet.is_blank))).chunk
    logs, costs = np.log(np.abs(rows.values[sheet.feature])), {}
    for power, text in enumerate(usual_weights(sheet.feature)):
        model = attempt(sheet.standards(blanks=False), sheet.net(reweighted(spec, text)))
        if model is None:
            continue
        # The restricted likelihood, which allows for the fit following its heaviest rows.
        costs[text] = (
            model.df * math.log(model.squares_in_target_units(model.solution.residual) + 1e-300)
            + power * model.totals.observations * float(logs.mean())
            - 2 * float(np.linalg.slogdet(model.solution.inverse)[1])
            + _WEIGHTS_PRICE * bool(power)
        )
    return costs


def suits_scatter(sheet: Sheet, spec: Spec, weights: str) -> bool:
    costs = scatter_costs(sheet, spec)
    return costs.get(weights, math.inf) < costs.get(None, -math.inf)


def tried(sheet: Sheet, spec: Spec, tolerance: float, *, blanks: bool = True) -> Trial | None:
    """None for a curve that `calibrate` would refuse, or whose slope is unclear."""
    table = sheet.standards(blanks=blanks and not sheet.bars_blanks(spec))
    if (model := attempt(table, sheet.net(spec))) is None:
        return None
    try:
        curve = Curve(model)
    except FitError:
        return None
    if not curve.has_clear_slope(Covariance.classical(model)):
        return None
    values = usable(spec, sheet.rows.at(np.flatnonzero(~sheet.is_blank))).chunk.values
    misses = np.nan_to_num(np.abs(curve.back_calculated(values)[1]), nan=np.inf, posinf=np.inf)
    return Trial(model, int((misses > tolerance).sum()), float(misses.max()))
