"""Standard errors, intervals and p-values: classical, HC3 or HAC."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from slopewise import special
from slopewise.arrays import Array, row_squares
from slopewise.model.model import Model

Method = Literal["classical", "HC3", "HAC"]
CONFIDENCE = 0.95


@lru_cache(maxsize=256)
def t_multiplier(df: float) -> float:
    return float(special.stdtrit(df, (1 + CONFIDENCE) / 2)) if df > 0 else math.nan


def two_sided(t: Any, df: float) -> Any:
    return 2 * special.stdtr(df, -np.abs(t))


@dataclass(frozen=True)
class Uncertainty:
    method: Method
    df: float
    meat: Array | None = None
    """The covariance of the orthonormal columns' coefficients; None for the classical one."""

    def errors(self, model: Model, loadings: Array) -> Array:
        """Standard errors of the quantities that the rows of `loadings` describe."""
        sizes: Array = np.hypot.reduce(loadings, axis=1, initial=0.0)
        if self.meat is None:
            return sizes * model.noise
        unit = loadings / np.where(sizes > 0, sizes, 1)[:, None]
        errors: Array = sizes * np.sqrt(np.maximum(0, ((unit @ self.meat) * unit).sum(axis=1)))
        return errors

    def against_classical(self, model: Model) -> Array:
        """These errors over the classical ones, for the coefficients that a reader looks at."""
        ratios: Array = (
            self.errors(model, model.loadings[model.telling]) / model.std_errors[model.telling]
        )
        return ratios

    def of_rows(self, model: Model, rows: Array) -> tuple[Array, Array]:
        """The values and margins of error of working rows, as differences in the target."""
        solution, scale = model.solution, model.design.target.scale
        errors = self.errors(model, rows[:, solution.kept] @ solution.inverse)
        return rows @ solution.high / scale, errors * t_multiplier(self.df) / scale


def rests_on(pinned: Array, loadings: Array) -> Array:
    """Which coefficients depend on a pinned row."""
    unit = loadings / np.sqrt(row_squares(loadings) + 1e-300)[:, None]
    return np.asarray(((unit @ pinned) * unit).sum(axis=1) > 1e-9)
