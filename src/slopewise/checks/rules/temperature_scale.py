"""`temperature-scale`: a log or reciprocal of °C or °F, whose zero is a mere convention."""

from collections.abc import Iterator

from slopewise.checks.finding import Evidence
from slopewise.checks.search.rule import Rule
from slopewise.formula.expressions import spelled
from slopewise.inference.covariance import Covariance
from slopewise.model.conversion import misread_temperatures
from slopewise.model.model import Model
from slopewise.shell import option


def _findings(model: Model, _: Covariance) -> Iterator[Evidence]:
    for name, expression in misread_temperatures(
        model.design.formula, model.design.variables
    ).items():
        unit, term = model.design.variables[name].unit, spelled(expression, str)
        remedy = option("--convert", f"{name}=K")
        sentence = (
            f"{name} is in {unit}, whose zero is only a convention, so {term} would give another "
            f"fit in any other scale. Laws such as Arrhenius's need kelvin: {remedy} "
            "fits it again that way."
        )
        headline = f"{term} needs {name} in kelvin, not {unit} ({remedy})"
        yield Evidence(RULE.kind, "warning", headline, sentence, (name,))


RULE = Rule("temperature-scale", from_model=_findings, comes_first=True, figures=("kelvin",))
