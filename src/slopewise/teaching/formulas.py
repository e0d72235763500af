"""The formulas of a straight line in words, as the worked table and the summary card give them."""

from fractions import Fraction

from slopewise.teaching.arithmetic import Equation, Number, Word, equal, operation

ONE = Number(Fraction(1), "1")
R_SQUARED, TOTAL, REGRESSION, RESIDUAL = map(Word, ("R²", "total", "regression", "residual"))
SS_TOTAL, SS_REGRESSION, SS_RESIDUAL = (Word("SS", w.text) for w in (TOTAL, REGRESSION, RESIDUAL))
DX, DY, ROWS, MSE, R = map(Word, ("dx", "dy", "rows", "MSE", "r"))
SLOPE, INTERCEPT, COVARIANCE = map(Word, ("slope", "intercept", "covariance"))
PRODUCTS, SQUARES = operation("Σ", DX * DY), operation("Σ", operation("²", DX))


def mean_of(name: str) -> Word:
    return Word(f"mean {name}")


def variance_of(name: str) -> Word:
    return Word(f"variance of {name}")


def deviations(x: str, y: str) -> list[Equation]:
    return [equal(DX, Word(x) - mean_of(x)), equal(DY, Word(y) - mean_of(y))]


def intercept(x: str, y: str) -> Equation:
    return equal(INTERCEPT, mean_of(y) - SLOPE * mean_of(x))


def correlation(x: str, y: str) -> Equation:
    return equal(R, COVARIANCE / operation("√", variance_of(x) * variance_of(y)))


def residual(sign: int) -> Equation:
    first, second = (Word("observed"), Word("fitted"))[::sign]
    return equal(RESIDUAL, first - second)


def misses(y: str) -> list[Equation]:
    """One row's distances from the mean."""
    return [
        equal(TOTAL, Word("observed") - mean_of(y)),
        equal(REGRESSION, Word("fitted") - mean_of(y)),
    ]


def sums_of_squares() -> list[Equation]:
    return [
        equal(each, operation("Σ", operation("²", Word(each.subscript))))
        for each in (SS_TOTAL, SS_REGRESSION, SS_RESIDUAL)
    ]


def card(sign: int) -> dict[str, list[Equation]]:
    return {
        "The line": [
            equal(Word("fitted"), INTERCEPT + SLOPE * Word("x")),
            residual(sign),
            *deviations("x", "y"),
            equal(SLOPE, PRODUCTS / SQUARES),
            intercept("x", "y"),
        ],
        "Sums of squares (SS), over all the rows": [
            *misses("y"),
            *sums_of_squares(),
            equal(SS_TOTAL, SS_REGRESSION + SS_RESIDUAL),
            equal(R_SQUARED, ONE - SS_RESIDUAL / SS_TOTAL),
            equal(MSE, SS_RESIDUAL / ROWS),
            equal(variance_of("y"), SS_TOTAL / ROWS),
        ],
        "Correlation": [
            equal(COVARIANCE, PRODUCTS / ROWS),
            correlation("x", "y"),
            equal(R_SQUARED, operation("²", R)),
        ],
    }
