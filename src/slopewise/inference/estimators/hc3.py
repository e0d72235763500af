"""Errors for an uneven spread: HC3 (MacKinnon and White), the sum of z zᵀ (e / (1 − h))²."""

import math

import numpy as np

from slopewise.arrays import Array
from slopewise.inference.covariance import Covariance
from slopewise.inference.estimator import Estimator
from slopewise.model.measures import Measures


class HC3(Estimator):
    name = "HC3"

    @staticmethod
    def summarise(rows: Measures) -> Array:
        """Two square matrices: that sum, and the cross-products of the pinned rows."""
        mass, squares = rows.used.mass, rows.held_out_squares
        parts = [squares]
        if math.isnan(rows.press):
            pinned = np.isnan(squares)
            parts = [np.where(pinned, 0, squares), pinned]
        sums = np.zeros((2, *[rows.coordinates.size] * 2))
        for place, weights in enumerate(parts):
            sums[place] = rows.coordinates.gram(weights if mass is None else weights * mass)
        return sums

    def finish(self, summary: Array) -> Covariance:
        model, whitener = self.measurer.model, self.measurer.whitener
        matrix = whitener.full_square(summary[0])
        if not summary[1].any():
            return Covariance(self.name, model.df, matrix)
        # A pinned row has no residual to go by, so it is given the common variance.
        pinned = whitener.full_square(summary[1])
        return Covariance(self.name, model.df, matrix + pinned * model.noise**2, pinned)


ESTIMATOR = HC3
