"""A scikit-learn regressor that carries the reading. It needs the `sklearn` extra."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from slopewise.api import fit_xy
from slopewise.arrays import Array
from slopewise.errors import FitError
from slopewise.results.fit import Fit
from slopewise.words import counted


class SlopewiseRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares, with `fit_` holding the reading and the verdict.

    Where slopewise would refuse the data (more terms than rows, or no feature that varies), a
    pipeline still needs predictions. They are then those of the smallest coefficients that fit,
    and `fit_` raises the reason. Likewise a row that redundant features leave without an estimate
    gets a number, and a warning.
    """

    def __init__(self, fit_intercept: bool = True, checks: bool = True) -> None:
        self.fit_intercept = fit_intercept
        self.checks = checks

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SlopewiseRegressor":
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        weights = None if sample_weight is None else _check_sample_weight(sample_weight, X)
        names = getattr(self, "feature_names_in_", None)
        self._outcome: Fit | FitError
        try:
            self._outcome = fit_xy(
                X, y, intercept=self.fit_intercept, names=names, weights=weights, checks=self.checks
            )
            estimates = np.nan_to_num(self._outcome.model.estimates)
        except FitError as error:
            self._outcome, estimates = error, self._smallest(X, y, weights)
        self.intercept_, self.coef_ = float(estimates[0]), estimates[1:]
        return self

    def _smallest(self, X: Array, y: Array, weights: Array | None) -> Array:
        from sklearn.linear_model import LinearRegression

        line = LinearRegression(fit_intercept=self.fit_intercept).fit(X, y, weights)
        return np.append(line.intercept_, line.coef_)

    @property
    def fit_(self) -> Fit:
        check_is_fitted(self)
        if isinstance(self._outcome, FitError):
            raise AttributeError(f"There is no reading. {self._outcome}")
        return self._outcome

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        if isinstance(self._outcome, Fit) and self._outcome.model.redundant:
            _warn_of_guesses(self._outcome.predict(X).to_frame()["reason"].drop_nulls().to_list())
        return np.asarray(X @ self.coef_ + self.intercept_)


def _warn_of_guesses(reasons: list[str]) -> None:
    if reasons:
        warnings.warn(
            f"The prediction is arbitrary in {counted(len(reasons), 'row')}: {reasons[0]}. "
            "fit_.predict(X) leaves such rows empty.",
            stacklevel=3,
        )
