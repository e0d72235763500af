"""The scatter, held against known error bars."""

import math
from dataclasses import dataclass

from slopewise import special
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model


@dataclass(frozen=True)
class ChiSquare:
    value: float
    df: int
    p_value: float | None
    """The chance of so much scatter or more, if the model and the error bars are right."""

    @property
    def ratio(self) -> float:
        """The scatter over what the error bars allow."""
        return math.sqrt(self.value / self.df) if self.df else math.nan


def chi_square(model: Model, quoted: Covariance) -> ChiSquare | None:
    if quoted.known_noise is None:
        return None
    value = model.residual / quoted.known_noise / quoted.known_noise
    return ChiSquare(value, model.df, float(special.chdtrc(model.df, value)) if model.df else None)
