"""Reading and checking a model that was fitted with statsmodels or scikit-learn."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.checks.finding import Estimate, Evidence, Part, Refit, mapped
from slopewise.errors import DataError
from slopewise.inference.covariance import Covariance
from slopewise.interop.arrays_as_table import fit_arrays, unused_name
from slopewise.interop.their_errors import groups_in, keeping_errors
from slopewise.model.model import Model
from slopewise.pipeline.fitting import fit_data
from slopewise.pipeline.result import Result
from slopewise.tables.sources.frames import is_pandas, require_one_index

# Coefficients count as the least-squares ones if they add less than this share to the error.
_SAME_ERROR = 1e-9


def from_statsmodels(fitted: Any, options: Mapping[str, Any]) -> Result:
    model = fitted.model
    if type(model).__name__ not in ("OLS", "WLS"):
        raise DataError(
            f"check reads statsmodels' OLS and WLS, not {type(model).__name__}. "
            "For any other model, use score(observed, predicted)."
        )
    exog, own = np.asarray(model.exog, np.float64), np.asarray(fitted.params, np.float64)
    weighted = type(model).__name__ == "WLS"
    if not weighted and (result := _by_formula(fitted, options)):
        return result
    weights = _asked_weights(model, options.get("weights"))
    if weights is None and weighted:
        weights = np.broadcast_to(model.weights, len(exog))
    constant = np.flatnonzero((np.ptp(exog, axis=0) == 0) & (exog[0] != 0))[:1]
    others = np.delete(np.arange(exog.shape[1]), constant)
    groups = groups_in(fitted)
    result = fit_arrays(
        exog[:, others],
        model.endog,
        {
            **keeping_errors(fitted, options, None if groups is None else "group"),
            "weights": weights,
        },
        intercept=bool(len(constant)),
        names=[model.exog_names[place] for place in others],
        target=model.endog_names,
        groups=groups,
        index=getattr(model.data, "row_labels", None),
    )
    return _with_own(result, np.r_[own[constant] @ exog[0, constant], own[others]])


def _asked_weights(model: Any, weights: Any) -> Any:
    """Values, or a column of the formula's frame, on the rows that the model kept."""
    frame, rows = getattr(model.data, "frame", None), getattr(model.data, "row_labels", None)
    if isinstance(weights, str) and frame is not None and weights in frame:
        weights = frame[weights]
    if not is_pandas(weights, "Series") or rows is None or weights.index.equals(rows):
        return weights
    if not (weights.index.is_unique and rows.isin(weights.index).all()):
        raise DataError("The weights and the model have different indexes. Align them first.")
    return weights.loc[rows]


def _by_formula(fitted: Any, options: Mapping[str, Any]) -> Result | None:
    """The same formula gives a better reading, where it gives the very same model."""
    model, own, column = fitted.model, np.asarray(fitted.params, np.float64), None
    formula, frame = getattr(model, "formula", None), getattr(model.data, "frame", None)
    if not isinstance(formula, str) or frame is None:
        return None
    formula = re.sub(r"""Q\((["'])(.+?)\1\)""", r"`\2`", re.sub(r"\b(?:np|numpy)\.", "", formula))
    try:
        if (groups := groups_in(fitted)) is not None:
            frame, column = _with_groups(frame, model.data.row_labels, groups)
        result = fit_data(frame, formula, keeping_errors(fitted, options, column))
    except (ValueError, LookupError):  # Ours reads it otherwise, or keeps other rows.
        return None
    ours = result.model.estimates[result.model.design.first :]
    same = len(ours) == len(own) and result.model.totals.rows == len(model.endog)
    return result if same and np.allclose(np.sort(ours), np.sort(own), rtol=1e-6, atol=0) else None


def _with_groups(frame: Any, rows: Any, groups: Array) -> tuple[Any, str]:
    """The frame and its column that has the groups, which statsmodels keeps without a name."""
    used, codes = frame if len(frame) == len(groups) else frame.loc[rows], _first_seen(groups)
    for name in used.columns:
        if np.array_equal(used[name].factorize()[0], codes):
            return frame, str(name)
    name = unused_name("group", frame.columns)
    return frame.join(used[[]].assign(**{name: codes})) if used is not frame else frame.assign(
        **{name: codes}
    ), name


def _first_seen(values: Array) -> Array:
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(firsts.argsort().argsort()[codes])


def from_sklearn(estimator: Any, x: Any, y: Any, options: Mapping[str, Any]) -> Result | None:
    """None if its predictions are not a straight function of `x`."""
    require_one_index({"X": x, "y": y})
    predicted = np.ravel(estimator.predict(x))
    if len(predicted) != len(y):
        raise DataError("check reads a model with one target. Fit one model for each.")
    intercept = bool(getattr(estimator, "fit_intercept", True))
    names = getattr(estimator, "feature_names_in_", None)
    if (own := _stated_coefficients(estimator, x, predicted)) is None:
        # A pipeline's coefficients, in the columns' own units, are those that give its predictions.
        echo = fit_arrays(x, predicted, {"checks": False}, intercept=True, names=names).model
        if not echo.r_squared > 1 - 1e-10:
            return None
        own = np.nan_to_num(echo.estimates)
    return _with_own(fit_arrays(x, y, options, intercept=intercept, names=names), own)


def _stated_coefficients(estimator: Any, x: Any, predicted: Array) -> Array | None:
    """`intercept_` and `coef_`, unless a link or a centring stands between them and `predict`."""
    own = np.r_[tuple(np.ravel(getattr(estimator, name, [])) for name in ("intercept_", "coef_"))]
    if len(own) != np.shape(x)[1] + 1 or predicted.dtype.kind != "f":
        return None
    values = np.asarray(x, np.float64)
    sizes = abs(own[0]) + np.abs(values) @ np.abs(own[1:])
    rounding = 4 * len(own) * np.finfo(predicted.dtype).eps * sizes
    return own if (np.abs(own[0] + values @ own[1:] - predicted) <= rounding).all() else None


def _with_own(result: Result, own: Array) -> Result:
    """`own` has a coefficient for every column, the constant's first."""
    best, design, solution = result.model, result.model.design, result.model.solution
    high = design.from_estimates(own)
    excess = float(np.square(solution.root[:, :-1] @ (high - solution.high)).sum())
    if excess <= _SAME_ERROR * best.residual + 1e-20 * best.working_sizes[-1] ** 2:
        return result
    if best.redundant:
        high = high - best.null_space @ high[best.redundant]
    moved = replace(solution, high=high, low=0 * high, residual=best.residual + excess, exact=False)
    model = Model(design, best.totals, moved)
    diagnosis = result.diagnosis
    if diagnosis:
        place = (
            int(np.nanargmax(np.abs(model.estimates - best.estimates)[1:] / best.unit_errors[1:]))
            + 1
        )
        name = design.columns[place].name
        phrase = (
            "This model's coefficients are not the least-squares ones, as happens with a penalty, "
            f"a robust loss, weights or other data. That of {name} is ",
            Estimate(name),
            " where least squares gives ",
            Estimate(name, refitted=True),
            f", and R² is {words.r_squared(model.r_squared)} against "
            f"{words.r_squared(best.r_squared)}. "
            "So no intervals or p-values are given, and the other checks are of the "
            "least-squares fit.",
        )
        refit = Refit(design.formula, model=best)
        note = Evidence("not-least-squares", "note", "", phrase, (name,), refit=refit)
        kept = [_of_least_squares(found, best) for found in diagnosis.from_rows]
        diagnosis = replace(diagnosis.with_findings([note, *kept]), press=np.nan, influence=None)
    setting = replace(result.setting, least_squares=False)
    # No degrees of freedom: theory gives no intervals for other than least squares.
    quoted = Covariance("classical", 0)
    return replace(result, model=model, quoted=quoted, diagnosis=diagnosis, setting=setting)


def _of_least_squares(found: Evidence, best: Model) -> Evidence:
    """A finding's "before" is the least-squares coefficient, not the adopted one."""

    def fixed(part: Part) -> Part:
        if isinstance(part, Estimate) and not part.refitted:
            return words.number(best.estimates[best.place_of[part.term]], zeros=True)
        return part

    return replace(found, phrase=mapped((found.phrase, found.outcome), fixed), outcome="")
