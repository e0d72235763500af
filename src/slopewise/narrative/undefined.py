"""The reason behind each null in a result."""

import math

from slopewise.checks.diagnosis import Diagnosis
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model

_ERRORS = "std_error classical_std_error robust_std_error interval"


def why_undefined(
    model: Model, quoted: Covariance, diagnosis: Diagnosis | None, *, least_squares: bool
) -> dict[str, str]:
    reasons = {}
    if not least_squares:
        fields = f"{_ERRORS} p_value f_statistic wald_f held_out_r_squared"
        return dict.fromkeys(fields.split(), "the coefficients are not the least-squares ones")
    if model.redundant:
        reasons["estimate"] = "the term adds nothing to those before it"
    if not model.total:
        fields = "r_squared adjusted_r_squared held_out_r_squared standardized"
        reasons |= dict.fromkeys(fields.split(), "the target does not vary")
    if not model.df:
        fields = f"{_ERRORS} residual_sd adjusted_r_squared"
        reasons |= dict.fromkeys(fields.split(), "there are as many terms as rows")
    if not model.has_noise:
        fields = "p_value f_statistic wald_f most_influential"
        reasons |= dict.fromkeys(fields.split(), "an exact fit has no scatter to compare with")
    elif not model.slopes and model.design.formula.intercept:
        reasons["f_statistic"] = reasons["wald_f"] = "the model has no slope"
    elif math.isnan(quoted.wald_f(model)):
        reasons["wald_f"] = f"{quoted.method} errors have too little to go on for so many terms"
    if quoted.is_known:
        for field in ("std_error", "interval", "p_value"):
            reasons.pop(field, None)
    if diagnosis is None:
        fields = "robust_std_error held_out_r_squared most_influential"
        reasons |= dict.fromkeys(fields.split(), "the checks were turned off")
    elif diagnosis.hc3 and diagnosis.hc3.pinned is not None:
        reason = "some row alone decides a coefficient, so the others cannot predict it"
        reasons = dict.fromkeys(("held_out_r_squared", "robust_std_error"), reason) | reasons
    if diagnosis and diagnosis.influence and diagnosis.influence.pull is None:
        reason = "a saved model holds nothing that gives a row away"
        fields = "most_influential remedy" + ("" if diagnosis.hc3 else " robust_std_error")
        reasons |= dict.fromkeys(fields.split(), reason)
    return reasons
