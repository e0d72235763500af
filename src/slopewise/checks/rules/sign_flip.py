"""`sign-flip`: a slope that changes sign when the other features are held fixed."""

from collections.abc import Iterator

import numpy as np

from slopewise import words
from slopewise.checks.finding import Estimate, Evidence
from slopewise.checks.search.rule import Rule
from slopewise.inference.covariance import Covariance
from slopewise.model import submodels
from slopewise.model.model import Model
from slopewise.model.submodels import paths, responsible

# One of the two slopes must be this many standard errors from zero, and the other this many.
CLEARER, FAINTER = 2.0, 1.0
_MOST_REPORTED = 3


def _findings(model: Model, quoted: Covariance) -> Iterator[Evidence]:
    if len(model.design.features) < 2 or not model.df:
        return
    design, alone = model.design, submodels.alone(model)
    with np.errstate(all="ignore"):
        scores = np.abs([alone.estimates / alone.errors, model.estimates / model.std_errors])
        scores /= quoted.against_classical(model)
    flipped = np.sign(alone.estimates) * np.sign(model.estimates) < 0
    flipped &= [column.stands_alone for column in design.columns]
    flipped &= (scores.max(axis=0) >= CLEARER) & (scores.min(axis=0) >= FAINTER)
    places = np.flatnonzero(flipped)
    for place in places[np.argsort(-scores.min(axis=0)[places])][:_MOST_REPORTED].tolist():
        if not (found := paths(model, place)):
            continue  # The other features are all redundant, and only change its coding.
        name, feature = design.columns[place].name, responsible(found)
        margin = float(quoted.margins(model, model.loadings[[place]])[0])
        sentence = (
            f"The coefficient of {name} is {words.measured(alone.estimates[place], margin)} ",
            "alone but ",
            Estimate(name),
            f" with the other features held fixed. The sign turns mainly because {feature} goes "
            f"with both {name} and {model.design.target_name}. Both are right: they answer "
            "different questions.",
        )
        yield Evidence(RULE.kind, "note", f"{name} changes sign", sentence, (name, feature))


RULE = Rule("sign-flip", from_model=_findings, figures=("pooled", "held-fixed"))
