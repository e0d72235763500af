"""`error-bars`: the scatter is far more, or far less, than the known error bars allow."""

from slopewise import words
from slopewise.checks.finding import Evidence, Level
from slopewise.checks.search.rule import Rule
from slopewise.inference.chi_square import chi_square
from slopewise.inference.covariance import Covariance, t_multiplier
from slopewise.model.model import Model
from slopewise.shell import option

# Both tails together.
_FALSE_ALARMS = 0.01
# Many rows can prove a smaller mismatch, which changes no conclusion.
_FAR = 1.25


def _findings(model: Model, quoted: Covariance) -> list[Evidence]:
    test = chi_square(model, quoted)
    if test is None or test.p_value is None:
        return []
    if (chance := 2 * min(test.p_value, 1 - test.p_value)) >= _FALSE_ALARMS:
        return []
    more, far = test.ratio > 1, not 1 / _FAR < test.ratio < _FAR
    headline = (
        f"the rows scatter {'far' if far else 'a little'} {'more' if more else 'less'} than their "
        "error bars allow"
    )
    causes = (
        "Either the error bars are too small, or the model misses something."
        if more
        else "The error bars may be too large, or include an error that all rows share."
    )
    phrase = (
        f"The scatter is {words.number(test.ratio, 2 if far else 3)} times what the error bars "
        f"allow (two-sided χ² test, {words.chance(chance)}). {causes}"
    )
    level: Level = "warning" if far and quoted.is_known else "note"
    outcome = _from_scatter(model, quoted, test.ratio)
    return [Evidence(RULE.kind, level, headline, phrase, outcome=outcome)]


def _from_scatter(model: Model, quoted: Covariance, ratio: float) -> str:
    if not quoted.is_known:
        return f" The intervals come from the scatter ({quoted.method}), not from the error bars."
    if not model.has_noise:
        return ""
    times = ratio * t_multiplier(model.df, quoted.level) / quoted.multipliers()
    sentence = (
        f" From the scatter ({option('--errors', 'classical')}), the intervals would be "
        f"{words.number(times, 2)} times as wide"
    )
    for place in model.telling[:1].tolist():
        estimate = float(model.estimates[place])
        margin = times * float(quoted.margins(model, model.loadings[[place]])[0])
        name = model.named(model.design.columns[place].name)
        sentence += f": {words.span(estimate - margin, estimate + margin)} for {name}"
    return sentence + "."


RULE = Rule("error-bars", from_model=_findings, figures=("error-bars",), mild=True)
