"""Where the size of a weighted fit's intervals comes from, and χ², in words."""

from slopewise import words
from slopewise.inference.chi_square import ChiSquare
from slopewise.inference.covariance import Covariance


def weighting_sentence(quoted: Covariance, *, weighted: bool) -> str:
    if quoted.is_known:
        return "The error bars set the intervals, whatever the scatter."
    if quoted.known_noise is not None:
        return "The error bars set only the weights, and the scatter sets the intervals."
    return "Weights are only relative: the scatter sets the intervals' size." if weighted else ""


def chi_square_clause(test: ChiSquare) -> str:
    if test.p_value is None:
        return "no row to spare for χ²"
    value = words.number(test.value, 4 if test.value >= 1000 else 3)
    freedom = f"{words.counted(test.df, 'degree')} of freedom"
    return f"χ² {value} on {freedom} ({words.chance(test.p_value)})"
