"""Other tools' names for our functions, and what to write for those that we lack."""

from slopewise.formula.expressions import FUNCTIONS
from slopewise.words import quoted

_SYNONYMS = {
    "ln": "log",
    "absolute": "abs",
    "fabs": "abs",
    "factor": "C",
    "as.factor": "C",
}
_MODULES = ("np", "numpy", "math")
_INSTEAD = {
    "poly polym": "Write the powers out, as in x + x^2 + x^3.",
    "square power pow": "Write a power as x^2.",
    "bs ns cr cc s te rcs pspline lo": "Write spline(x), or spline(x, 6) for more bends.",
    "Treatment relevel contr.treatment": "Write C(g), and choose its baseline with "
    "--baseline g=LEVEL.",
    "Sum Helmert Diff Poly contr.sum contr.helmert contr.poly ordered as.ordered": "Write C(g), "
    "which compares each level with a baseline; --means g compares every pair.",
    "i as.character": "Write C(g) to take a column as categories.",
    "scale center standardize": "Write the column itself, or such as I((x - 50)/10); --details "
    "gives standardized coefficients.",
    "Q": "Put {braces} around a name with spaces or signs.",
    "offset": "Subtract it from the target, as in I(y - z) ~ x.",
    "cbind": "Fit each target on its own, or make one column of them with --stack.",
    "interaction": "Write a:b, or a*b for the features too.",
    "ifelse where cut": "Write a condition as I(x > 60), which is 1 or 0.",
    "pmax pmin maximum minimum": "Write a hinge as I((x - 60)*(x > 60)).",
    "as.numeric as.integer": "Write the column itself.",
    "tan": "Write I(sin(x)/cos(x)).",
    "expm1": "Write I(exp(x) - 1).",
    "logit qlogis": "Write log(p/(1 - p)).",
}


def _without_module(name: str) -> str:
    module, _, rest = name.partition(".")
    return rest if module in _MODULES else name


def our_name(function: str) -> str:
    name = _without_module(function)
    return _SYNONYMS.get(name, name)


def is_pi(name: str) -> bool:
    return _without_module(name) == "pi"


def foreign(function: str) -> str | None:
    """What to write in place of a known function of R or patsy."""
    name = _without_module(function)
    advice = next((text for names, text in _INSTEAD.items() if name in names.split()), None)
    return advice and f"{quoted(function)} is not a function here. {advice}"


def unknown(function: str) -> str:
    ours = ", ".join(name for name in FUNCTIONS if name != "-")
    return foreign(function) or (
        f"{quoted(function)} is not a function here. Use {ours}, I, C, spline, month, quarter, "
        "weekday, hour or season, or put {braces} around a whole column name."
    )
