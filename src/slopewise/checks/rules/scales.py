"""Logs, which several rules offer as a change of scale."""

from collections.abc import Iterator
from dataclasses import replace

from slopewise.checks.case import Case
from slopewise.checks.search.arbiter import Arbiter
from slopewise.checks.search.rule import Step
from slopewise.formula.expressions import Call, Expression, Name
from slopewise.formula.terms import Formula

# Over a narrower range than this a log is all but straight, and changes nothing.
_LEAST_RATIO = 1.2


def _log_of(case: Case, expression: Expression) -> Call | None:
    """Judged on every row of the table, since the sample may lack its zeros."""
    if not isinstance(expression, Name) or case.table.columns[expression.name].kind != "number":
        return None
    low, high = case.ranges[expression.name]
    return Call("log", expression) if 0 < _LEAST_RATIO * low < high else None


def logged_feature(case: Case, base: Expression) -> Formula | None:
    log = _log_of(case, base)
    return case.spec.formula.replacing(base, log) if log else None


def logged_target(kind: str, _: Arbiter, trial: Case) -> Iterator[Step]:
    formula = trial.spec.formula
    if log := _log_of(trial, formula.target):
        yield Step(kind, replace(formula, target=log))
