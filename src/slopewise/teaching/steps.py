"""A worked fit as the steps that one would write down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from slopewise.teaching import formulas
from slopewise.teaching.arithmetic import (
    Equation,
    Node,
    Number,
    Word,
    added,
    operation,
    value_of,
)
from slopewise.teaching.formulas import (
    COVARIANCE,
    MSE,
    ONE,
    PRODUCTS,
    R_SQUARED,
    RESIDUAL,
    ROWS,
    SLOPE,
    SQUARES,
    SS_REGRESSION,
    SS_RESIDUAL,
    SS_TOTAL,
    R,
)
from slopewise.teaching.notation import Notation
from slopewise.teaching.working import Vector, Working, dot, mean


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]


Part = str | Equation | Table


@dataclass(frozen=True)
class Step:
    title: str
    parts: Sequence[Part]


def steps(working: Working) -> list[Step]:
    return list(_Writer(working).steps())


def _squares(values: Vector) -> Vector:
    return [value * value for value in values]


def _deviations(values: Vector) -> Vector:
    centre = mean(values)
    return [value - centre for value in values]


class _Writer:
    def __init__(self, working: Working) -> None:
        self.working, self.notation = working, Notation(working.fractions)
        self.y, self.rows = working.fit.model.design.target_name, len(working.rows)
        self.mean_y, self.variance_y = formulas.mean_of(self.y), formulas.variance_of(self.y)

    def steps(self) -> Iterator[Step]:
        working, model = self.working, self.working.fit.model
        simple = model.noun == "line" and model.design.formula.intercept
        name, x = list(working.columns.items())[-1]
        yield from self._by_deviations(name, x) if simple else self._by_normal_equations()
        yield self._each_row()
        yield self._sums()
        if working.total:
            yield self._mean_squares()
            if simple and not working.line:
                yield self._correlation(name, x)
        yield self._balance()

    def _table(self, head: Sequence[str], *groups: Sequence[Vector]) -> Table:
        """The columns of one group are rounded alike."""
        columns = [column for group in groups for column in self.notation.columns(*group)]
        rows = zip(map(str, self.working.rows), *(column.cells for column in columns), strict=True)
        return Table(["row", *head], [*rows, ["sum", *(column.total for column in columns)]])

    def _mean(self, name: Node, values: Vector) -> Equation:
        return self.notation.working(name, Number(sum(values, Fraction(0))) / self.rows)

    def _by_deviations(self, name: str, x: Vector) -> Iterator[Step]:
        y, mean_x = self.working.observed, formulas.mean_of(name)
        yield Step("The means", [self._mean(mean_x, x), self._mean(self.mean_y, y)])
        dx, dy = _deviations(x), _deviations(y)
        products = [a * b for a, b in zip(dx, dy, strict=True)]
        head = [name, "dx", self.y, "dy", "dx²", "dx × dy"]
        table = self._table(head, [x, dx], [y, dy], [_squares(dx)], [products])
        yield Step("Deviations from the means", [*formulas.deviations(name, self.y), table])
        slope = Number(dot(dx, dy)) / dot(dx, dx)
        intercept = Number(mean(y)) - Number(self.working.estimates[1]) * mean(x)
        solved = [
            self.notation.working(SLOPE, PRODUCTS / SQUARES, slope),
            self.notation.working(*formulas.intercept(name, self.y).sides, intercept),
        ]
        yield Step("The least-squares slope and intercept", solved)

    def _by_normal_equations(self) -> Iterator[Step]:
        working, notation = self.working, self.notation
        terms, columns = list(working.columns), [*working.columns.values(), working.observed]
        table = self._table([*terms, self.y], *([column] for column in columns))
        yield Step("The columns", [table, self._mean(self.mean_y, working.observed)])
        sums = notation.sums(
            *(
                added(Number(a) * b for a, b in zip(row[:-1], working.estimates, strict=True))
                for row in working.normal_equations
            )
        )
        rows = [
            [term, *(n.text for n in s.given[::2]), s.answer.text]
            for term, s in zip(terms, sums, strict=True)
        ]
        meaning = (
            "Each entry is the sum of the products of two columns. In each line, the entries times "
            "the coefficients must add up to the last entry."
        )
        yield Step("The normal equations", [meaning, Table(["", *terms, self.y], rows)])
        solution = zip(terms, working.estimates, sums[0].given[1::2], strict=True)
        stated = [notation.stating(Word(term), value, shown) for term, value, shown in solution]
        yield Step("Their solution", stated)

    def _each_row(self) -> Step:
        working = self.working
        keys = [formulas.residual(working.sign), *formulas.misses(self.y)]
        misses = [*map(working.about_mean, (working.observed, working.fitted)), working.residuals]
        table = self._table(
            ["observed", "fitted", "residual", "total²", "regression²", "residual²"],
            [working.observed, working.fitted, working.residuals],
            list(map(_squares, misses)),
        )
        whose = f" under your line, {self.y} = {working.line}" if working.line else ""
        return Step(f"Each row{whose}", [*keys, table])

    def _sums(self) -> Step:
        working, notation = self.working, self.notation
        regression, residual = Number(working.regression), Number(working.residual)
        names, numbers = SS_REGRESSION + SS_RESIDUAL, regression + residual
        parts: list[Part] = [notation.split(SS_TOTAL, names, numbers)]
        if cross := working.cross_term:
            parts = [
                notation.split(SS_TOTAL, names + Word("cross term"), numbers + cross),
                "The cross term is 2 × Σ(observed - fitted) × (fitted - mean). For a least-squares "
                "fit with an intercept it is 0.",
            ]
        parts = [*formulas.sums_of_squares(), *parts]
        if working.r_squared is None:
            return Step("The sums of squares", [*parts, "No value differs, so there is no R²."])
        left = ONE - residual / working.total
        parts.append(notation.working(R_SQUARED, ONE - SS_RESIDUAL / SS_TOTAL, left))
        explained = SS_REGRESSION / SS_TOTAL, regression / working.total
        if cross:
            parts += [notation.working(*explained), "That is not R², because of the cross term."]
        else:
            parts.append(notation.working(R_SQUARED, *explained))
        if working.r_squared < 0:
            parts.append("R² is negative: this line does worse than always guessing the mean.")
        return Step("The sums of squares and R²", parts)

    def _mean_squares(self) -> Step:
        total, residual, write = self.working.total, self.working.residual, self.notation.working
        share = ONE - Number(residual / self.rows) / (total / self.rows)
        parts: list[Part] = [
            "The mean squared error (MSE) is the average squared miss of the fit. The variance is "
            "the average squared miss of the mean.",
            write(MSE, SS_RESIDUAL / ROWS, Number(residual) / self.rows),
            write(self.variance_y, SS_TOTAL / ROWS, Number(total) / self.rows),
            write(R_SQUARED, ONE - MSE / self.variance_y, share),
            "To estimate them for a population, change the divisors: for the MSE, the rows less "
            "the number of coefficients; for the variance, the rows less 1.",
        ]
        return Step("The mean squared error and the variance", parts)

    def _correlation(self, name: str, x: Vector) -> Step:
        dx, dy, write = _deviations(x), _deviations(self.working.observed), self.notation.working
        spreads = Number(dot(dx, dx) / self.rows) * (dot(dy, dy) / self.rows)
        correlation = Number(dot(dx, dy) / self.rows) / operation("√", spreads)
        parts: list[Part] = [
            "The covariance is positive where the two columns rise together. Divided by their "
            "spreads, it becomes the correlation r, which has no units and lies between -1 and 1.",
            write(COVARIANCE, PRODUCTS / ROWS, Number(dot(dx, dy)) / self.rows),
            write(formulas.variance_of(name), SQUARES / ROWS, Number(dot(dx, dx)) / self.rows),
            write(*formulas.correlation(name, self.y).sides, correlation),
            write(
                R_SQUARED,
                operation("²", R),
                operation("²", value_of(correlation)),
                exact=self.working.r_squared,
            ),
        ]
        return Step("R² as the squared correlation", parts)

    def _balance(self) -> Step:
        products = self.working.residual_products
        parts = [
            self.notation.stating(
                operation("Σ", RESIDUAL if term == "Intercept" else RESIDUAL * Word(term)), value
            )
            for term, value in products.items()
        ]
        if any(products.values()):
            verdict = "These are not all 0, so another line has a smaller residual sum of squares."
        elif "Intercept" in products:
            verdict = "The residuals sum to zero and are perpendicular to each column: "
            verdict += "no line does better."
        else:
            verdict = "The residuals are perpendicular to each column. "
            verdict += "With no intercept they need not sum to zero."
        return Step("A check on the residuals", [*parts, verdict])
