"""Any smooth function of the coefficients, with its error by the delta method."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise import special
from slopewise.arrays import Array
from slopewise.errors import FormulaError
from slopewise.formula.expressions import (
    COMPARISONS,
    LOG_BASES,
    Binary,
    Call,
    Expression,
    Name,
    Number,
    columns_of,
    evaluate,
)
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model

_DERIVATIVES: Mapping[str, Callable[[Any], Any]] = {
    **{name: lambda x, b=base: 1 / (x * math.log(b)) for name, base in LOG_BASES.items()},
    "log1p": lambda x: 1 / (1 + x),
    "exp": np.exp,
    "sqrt": lambda x: 0.5 / np.sqrt(x),
    "abs": np.sign,
    "sin": np.cos,
    "cos": lambda x: -np.sin(x),
    "-": lambda _: -1.0,
}


@dataclass(frozen=True)
class Estimated:
    """NaN stands for what is undefined."""

    value: float
    error: float
    margin: float
    df: float

    def p_value(self, against: float) -> float:
        score = abs(self.value - against) / self.error if self.error > 0 else math.nan
        return float(2 * special.stdtr(self.df, -score))


class Delta:
    def __init__(self, model: Model, quoted: Covariance, constants: Mapping[str, float]) -> None:
        self._model, self._quoted, self._constants = model, quoted, constants
        estimates = {term: model.estimates[place] for term, place in model.place_of.items()}
        self._values: dict[str, Any] = estimates | {k: np.float64(v) for k, v in constants.items()}

    def value(self, expression: Expression) -> Any:
        return evaluate(expression, self._values)

    def varies(self, expression: Expression) -> bool:
        return any(name not in self._constants for name in columns_of(expression))

    def estimated(self, expression: Expression) -> Estimated:
        model, quoted, value = self._model, self._quoted, float(self.value(expression))
        with np.errstate(all="ignore"):
            loadings = self._loadings(expression)[None]
        if not (quoted.df and math.isfinite(value) and np.isfinite(loadings).all()):
            return Estimated(value, math.nan, math.nan, math.nan)
        error, margin = quoted.errors(model, loadings)[0], quoted.margins(model, loadings)[0]
        return Estimated(value, float(error), float(margin), np.ravel(quoted.dfs(loadings))[0])

    def _loadings(self, expression: Expression) -> Array:
        """The gradient along the orthonormal columns' coefficients, by the chain rule."""
        if isinstance(expression, Name) and self.varies(expression):
            return np.asarray(self._model.loadings[self._model.place_of[expression.name]])
        total = np.zeros(self._model.loadings.shape[1])
        for part, rate in self._rates(expression):
            if self.varies(part):
                total = total + rate * self._loadings(part)
        return total

    def _rates(self, expression: Expression) -> Iterator[tuple[Expression, Any]]:
        match expression:
            case Call(function, argument):
                yield argument, _DERIVATIVES[function](self.value(argument))
            case Binary(operator, _, _) if operator in COMPARISONS:
                raise FormulaError('--ask takes no comparison. To test a value, write "x = 1".')
            case Binary(operator, left, right):
                a, b = self.value(left), self.value(right)
                rates = {
                    "+": (1, 1),
                    "-": (1, -1),
                    "*": (b, a),
                    "/": (1 / b, -a / b / b),
                    "^": (b * a ** (b - 1), a**b * np.log(a)),
                }
                yield from zip((left, right), rates[operator], strict=True)

    def poles(self, expression: Expression) -> Iterator[Expression]:
        """The parts at whose zero the whole has no bound: denominators, and what is logged."""
        match expression:
            case Call(function, argument):
                yield from self.poles(argument)
                if function in LOG_BASES:
                    yield from self._factors(argument)
                elif function == "log1p":
                    yield Binary("+", Number(1), argument)
            case Binary(operator, left, right):
                yield from (*self.poles(left), *self.poles(right))
                if operator == "/":
                    yield from self._factors(right)
                elif operator == "^" and self.value(right) < 0:
                    yield from self._factors(left)

    def _factors(self, expression: Expression) -> Iterator[Expression]:
        """A product is zero where a factor is, which its own error would misjudge."""
        match expression:
            case Binary("*", left, right):
                yield from (*self._factors(left), *self._factors(right))
            case Binary("/", part, _) | Call("-" | "sqrt" | "abs", part):
                yield from self._factors(part)
            case Binary("^", left, right):
                yield from self._factors(left) if self.value(right) > 0 else ()
            case _ if self.varies(expression):
                yield expression


def covariance_matrix(model: Model, quoted: Covariance) -> Array:
    """Of the listed coefficients; NaN for any that has no error."""
    loadings = model.loadings[model.design.first :]
    if quoted.matrix is None:
        loadings = loadings * model.noise
    middle = loadings if quoted.matrix is None else loadings @ quoted.matrix
    return np.asarray(middle @ loadings.T * (1 if quoted.df else math.nan))
