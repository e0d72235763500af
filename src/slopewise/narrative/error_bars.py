"""Where the size of a weighted fit's intervals comes from, in words."""

from slopewise import words
from slopewise.inference.chi_square import ChiSquare
from slopewise.inference.covariance import Covariance

RELATIVE = "Weights are only relative: the scatter sets the intervals' size."


def weighting_sentence(test: ChiSquare | None, quoted: Covariance, *, weighted: bool) -> str:
    if test is None:
        return RELATIVE if weighted else ""
    source = "The error bars set the intervals, whatever the scatter"
    if not quoted.is_known:
        source = "The error bars set only the weights, and the scatter sets the intervals"
    if test.p_value is None:
        return f"{source}. No row is left over to test them."
    return (
        f"{source}. χ² is {words.number(test.value, 4 if test.value >= 1000 else 3)} on "
        f"{words.counted(test.df, 'degree')} of freedom ({words.chance(test.p_value)})."
    )
