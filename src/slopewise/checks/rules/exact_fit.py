"""`exact-fit`: the residuals are no more than rounding, so there is no scatter to judge."""

from slopewise import words
from slopewise.checks.finding import Evidence
from slopewise.checks.search.rule import Rule
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model


def _findings(model: Model, quoted: Covariance) -> list[Evidence]:
    if not model.solution.exact:
        return []
    target = model.design.target_name
    if not model.df:
        sentence = (
            f"With {words.counted(model.totals.rows, 'row')} and as many terms, the fit passes "
            "through every row whatever their values. Add rows to learn how good it is."
        )
        return [Evidence(RULE.kind, "note", "there are as many terms as rows", sentence)]
    if not model.total:
        headline = f"{target} is the same in every row"
        sentence = f"{headline}, so there is nothing to explain and no R². Check the column."
    else:
        headline = f"{target} is an exact formula of the features"
        so = "" if quoted.is_known else ", so there are no p-values and the intervals have no width"
        sentence = (
            f"Every row lies exactly on the fit{so}. "
            f"Measurements never do that: check whether {target} was calculated from the "
            "features, or one of them from it."
        )
    return [Evidence(RULE.kind, "warning", headline, sentence)]


RULE = Rule("exact-fit", from_model=_findings, figures=("data",), mild=True)
