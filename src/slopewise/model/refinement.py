"""A correcting pass in doubled precision, for coefficients whose last digits are at risk."""

from dataclasses import dataclass, replace

import numpy as np

from slopewise.arrays import Array
from slopewise.formula.expressions import Expression, evaluate
from slopewise.model import doubled
from slopewise.model.design import Axis
from slopewise.model.encoding import Encoder
from slopewise.model.solution import Solution
from slopewise.model.spec import Spec, usable
from slopewise.tables.chunks import Chunk


@dataclass(frozen=True)
class Gradient:
    """The columns' cross-products with the residuals, which are zero at the true solution."""

    high: Array
    low: Array
    residual: float

    def merge(self, other: "Gradient") -> "Gradient":
        high, lost = doubled.add(self.high, other.high)
        return Gradient(high, lost + self.low + other.low, self.residual + other.residual)

    def correct(self, solution: Solution) -> Solution:
        along = (self.high + self.low)[solution.kept] @ solution.inverse
        step = np.zeros_like(solution.high)
        step[solution.kept] = solution.inverse @ along
        high, low = doubled.add(solution.high, solution.low + step)
        return replace(
            solution, high=high, low=low, residual=max(0.0, self.residual - along @ along)
        )


def gradient(
    spec: Spec, encoder: Encoder, solution: Solution, slices: int, chunk: Chunk, *, gapless: bool
) -> Gradient:
    used = usable(spec, chunk, gapless=gapless)
    high, low = _exact_columns(encoder, used.chunk)
    bits = doubled.slice_bits(max(high.shape))
    tops = np.maximum(high.max(axis=1, initial=0), -high.min(axis=1, initial=0))
    columns = doubled.sliced((high, low), _exponent(tops)[:, None], bits, slices)
    weights = np.append(-solution.high, 1), np.append(-solution.low, 0)
    # Each weight's grid offsets its column's, so that all their products share one.
    exponents = _exponent(np.abs(weights[0] * tops).max()) + 1 - _exponent(tops)
    residuals = doubled.product(doubled.sliced(weights, exponents, bits, slices), columns)
    weighted = residuals if used.mass is None else doubled.multiply(residuals, (used.mass, 0.0))
    forces = doubled.sliced(weighted, _exponent(np.abs(weighted[0]).max(initial=0)), bits, slices)
    sums = doubled.product(forces, columns[:, :-1].transpose(0, 2, 1))
    return Gradient(*sums, float(weighted[0] @ residuals[0]))


def _exponent(sizes: Array) -> Array:
    return np.asarray(np.frexp(sizes)[1])


def _exact_columns(encoder: Encoder, chunk: Chunk) -> tuple[Array, Array]:
    design, coding = encoder.design, encoder.design.coding

    def working(expression: Expression, axis: Axis) -> doubled.Pair:
        high, low = doubled.add(evaluate(expression, chunk.values), -axis.centre)
        return (high, low) if axis.scale == 1 else (high * axis.scale, low * axis.scale)

    bases = [working(base, axis) for base, axis in zip(coding.bases, design.axes, strict=True)]
    codes, splines = encoder.codes(chunk), design.spline_columns(chunk.values)
    high, low = np.empty((2, len(coding.all) + 1, len(chunk)))
    for place, column in enumerate(coding.all):
        factors = [bases[base] for base, power in column.powers for _ in range(power)]
        factors += [(splines[spline][piece], 0.0) for spline, piece in column.pieces]
        product = factors[0] if factors else (1.0, 0.0)
        for factor in factors[1:]:
            product = doubled.multiply(product, factor)
        high[place], low[place] = product
        for key, level in column.levels:
            elsewhere = codes[key] != level
            high[place, elsewhere] = low[place, elsewhere] = 0
    high[-1], low[-1] = working(design.formula.target, design.target)
    return high, low
