"""A small fit in exact fractions, as one would do it by hand."""

import math
import re
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from slopewise import limits
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.errors import FitError, FormulaError, LimitError
from slopewise.formula.expressions import Expression, columns_of, evaluate, renamed
from slopewise.formula.parser import parse_expression
from slopewise.model.encoding import refuse_undefined
from slopewise.pipeline.result import Result
from slopewise.tables.names import Headers

Vector = list[Fraction]
# A number that multiplies what follows it, as people write a line: "y = 1 + 2x".
_MULTIPLIER = re.compile(r"(?<![\w.`])(\d+\.?\d*|\.\d+) ?(?![eE][+-]?\d)(?=[^\W\d]|[`(])")


def dot(left: Vector, right: Vector) -> Fraction:
    return sum((a * b for a, b in zip(left, right, strict=True)), Fraction(0))


def minus(left: Vector, right: Vector) -> Vector:
    return [a - b for a, b in zip(left, right, strict=True)]


def mean(values: Vector) -> Fraction:
    return sum(values, Fraction(0)) / len(values)


def _fraction(value: float) -> Fraction:
    """The short decimal or fraction that a float stands for."""
    decimal = Fraction(f"{value:.15g}")
    simple = Fraction(value).limit_denominator(1000)
    return simple if math.isclose(simple, value, rel_tol=1e-15) else decimal


@dataclass(frozen=True, repr=False, eq=False)
class Working:
    fit: Result
    rows: list[int]
    observed: Vector
    columns: dict[str, Vector]
    """By term, the intercept's included."""
    line: str | None = None
    """Another line to judge instead of the best one."""
    line_values: Vector | None = None
    sign: int = 1
    """1 for observed minus fitted; -1 for fitted minus observed."""
    fractions: bool = False
    """Whether it is shown in fractions, not decimals."""

    @cached_property
    def normal_equations(self) -> list[Vector]:
        everything = [*self.columns.values(), self.observed]
        return [[dot(row, column) for column in everything] for row in self.columns.values()]

    @cached_property
    def estimates(self) -> Vector:
        rows = [list(row) for row in self.normal_equations]
        for pivot, chosen in enumerate(rows):
            chosen[:] = [value / chosen[pivot] for value in chosen]
            for row in rows:
                if row is not chosen:
                    row[:] = minus(row, [row[pivot] * value for value in chosen])
        return [row[-1] for row in rows]

    @cached_property
    def fitted(self) -> Vector:
        rows = zip(*self.columns.values(), strict=True)
        return self.line_values or [dot(list(row), self.estimates) for row in rows]

    @property
    def residuals(self) -> Vector:
        return [self.sign * miss for miss in minus(self.observed, self.fitted)]

    def about_mean(self, values: Vector) -> Vector:
        """`values` less the mean of the observed ones."""
        return [value - mean(self.observed) for value in values]

    @property
    def total(self) -> Fraction:
        return dot(*[self.about_mean(self.observed)] * 2)

    @property
    def regression(self) -> Fraction:
        return dot(*[self.about_mean(self.fitted)] * 2)

    @property
    def residual(self) -> Fraction:
        return dot(self.residuals, self.residuals)

    @property
    def cross_term(self) -> Fraction:
        return 2 * dot(minus(self.observed, self.fitted), self.about_mean(self.fitted))

    @property
    def residual_products(self) -> dict[str, Fraction]:
        """All zero for the least-squares line, and for no other."""
        return {term: dot(values, self.residuals) for term, values in self.columns.items()}

    @property
    def r_squared(self) -> Fraction | None:
        return 1 - self.residual / self.total if self.total else None


def work(
    fit: Result, line: str | None = None, *, flip: bool = False, fractions: bool = False
) -> Working:
    model, data = fit.model, fit.require_data()
    if model.totals.rows > limits.WORKED_ROWS or len(model.names) > limits.WORKED_TERMS:
        raise LimitError(
            f"A worked table takes up to {limits.WORKED_ROWS} rows and "
            f"{limits.WORKED_TERMS} terms; this has {model.totals.rows:,} and "
            f"{len(model.names):,}. Use fit, or a smaller table."
        )
    if model.redundant:
        name = model.design.columns[model.redundant[0]].name
        raise FitError(f"{name} only repeats the other terms. Remove it from the formula.")
    if model.design.absorbed:
        raise FitError("A worked table shows every term. Write C(name) for an absorbed column.")
    if model.design.splines:
        raise FitError("A spline is too long to work by hand. Use a square, as in x + x^2.")
    if data.spec.weights or data.spec.counts:
        raise FitError(
            "A worked table counts every row once. Leave out the weights, error bars or counts."
        )
    sample, design = data.case.sample, model.design
    restated = {key: fit.setting.restated(key, held) for key, held in sample.chunk.values.items()}
    chunk = replace(sample.chunk, values=restated)

    def exact(expression: Expression) -> Vector:
        values: Array = np.broadcast_to(evaluate(expression, chunk.values), len(chunk))
        return list(map(_fraction, values.tolist()))

    bases, codes = [exact(base) for base in design.bases], sample.measures.block.codes
    columns: dict[str, Vector] = {}
    for column in design.columns[design.first :]:
        columns[column.name] = []
        for row in range(len(chunk)):
            powers = (bases[base][row] ** power for base, power in column.powers)
            applies = all(codes[key][row] == level for key, level in column.levels)
            columns[column.name].append(math.prod(powers, start=Fraction(applies)))
    observed = exact(design.formula.target)
    working = Working(
        fit,
        chunk.numbers().tolist(),
        observed,
        columns,
        sign=-1 if flip else 1,
        fractions=fractions,
    )
    if line is None:
        return working
    text = _MULTIPLIER.sub(r"\1*", str(line).rpartition("=")[2].strip())
    features = [str(key) for key in model.design.features if key in model.ranges]
    expression = renamed(parse_expression(text), Headers(features).find)
    if not np.isfinite(evaluate(expression, chunk.values)).all() and not columns_of(expression):
        raise FormulaError(f"The line {text} has no value. Write one such as 1 + 2*x.")
    refuse_undefined([expression], chunk, "Give a line that has a value in every row.")
    return replace(working, line=text, line_values=exact(expression))
