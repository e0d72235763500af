"""The columns of a natural cubic spline: B-splines, which skew in x leaves between 0 and 1."""

from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array
from slopewise.caching import cached_property

_DEGREE = 3


@dataclass(frozen=True)
class Spline:
    """It has one column fewer than knots. Each has no unit, and is 0 at the first knot."""

    knots: tuple[float, ...]
    """Rising, in the argument's own units."""

    @cached_property
    def starts(self) -> Array:
        """Where each stretch is measured from. The first and last lie beyond the knots."""
        return np.array([self.knots[0], *self.knots])

    @cached_property
    def widths(self) -> Array:
        gaps = np.diff(self.knots)
        return np.concatenate([gaps[:1], gaps, gaps[-1:]])

    @cached_property
    def cubics(self) -> Array:
        """By power, column and stretch: the coefficients of (x − start) / width."""
        knots = np.array(self.knots)
        inside = _straight_at_the_ends(knots, _b_splines(knots))[:, 1:]
        cubics = np.zeros((*inside.shape[:2], len(knots) + 1))
        cubics[..., 1:-1] = inside
        cubics[2, :, 1] = 0  # It has no bend at the first knot, but for rounding.
        cubics[:2, :, 0] = inside[:2, :, 0]
        cubics[0, :, -1] = inside[:, :, -1].sum(axis=0)
        cubics[1, :, -1] = np.arange(_DEGREE + 1) @ inside[:, :, -1]
        return cubics

    def columns(self, values: Array) -> Array:
        stretch, along = self._placed(values)
        columns: Array = self.cubics[-1].take(stretch, axis=1)
        for coefficients in self.cubics[-2::-1]:
            columns *= along
            columns += coefficients.take(stretch, axis=1)
        return columns

    def slopes(self, values: Array) -> Array:
        """Each column's rate of change."""
        stretch, along = self._placed(values)
        _, linear, square, cube = self.cubics.take(stretch, axis=2)
        return np.asarray((linear + along * (2 * square + 3 * along * cube)) / self.widths[stretch])

    def _placed(self, values: Array) -> tuple[Array, Array]:
        stretch = self.starts[1:].searchsorted(values, "right")
        return stretch, (values - self.starts[stretch]) / self.widths[stretch]


def _b_splines(knots: Array) -> Array:
    """Cox and de Boor's recursion, on each stretch's polynomial: by power, spline and stretch."""
    padded = knots.take(np.arange(-_DEGREE, len(knots) + _DEGREE), mode="clip")
    widths = knots[1:] - knots[:-1]
    splines = np.zeros((_DEGREE + 1, len(padded) - 1, len(widths)))
    splines[0] = np.eye(len(padded) - 1, len(widths), -_DEGREE)
    for degree in range(1, _DEGREE + 1):
        firsts = padded[:-degree, None]
        spans = padded[degree:, None] - firsts
        spans[spans == 0] = np.inf
        rising = splines * ((knots[:-1] - firsts) / spans)
        rising[1:] += splines[:-1] * (widths / spans)
        splines = rising[:, :-1] + (splines - rising)[:, 1:]
    return splines


def _straight_at_the_ends(knots: Array, splines: Array) -> Array:
    """Shares the second spline from each end between its neighbours, so that no bend is left."""
    for end, inward in ((0, 1), (-1, -1)):
        near, far = knots[end + inward] - knots[end], knots[end + 2 * inward] - knots[end]
        splines[:, end] += splines[:, end + inward] * (far / (near + far))
        splines[:, end + 2 * inward] += splines[:, end + inward] * (near / (near + far))
    return splines.take([0, *range(2, splines.shape[1] - 2), -1], axis=1)
