"""A remedy as a whole new fit."""

from dataclasses import replace
from functools import reduce

import numpy as np

from slopewise import words
from slopewise.checks.finding import Proposal
from slopewise.errors import FitError
from slopewise.formula.expressions import columns_of
from slopewise.formula.parser import parse_expression
from slopewise.narrative.asking import kept_by
from slopewise.pipeline.binding import Bound
from slopewise.pipeline.converting import convert
from slopewise.pipeline.fitting import fit_spec
from slopewise.pipeline.result import Result


def refit(result: Result, kind: str | None) -> Result:
    data = result.require_data()
    remedy = _proposal(result, kind)
    formula = remedy.formula
    weights = remedy.weights or result.setting.weights
    without, weighted = np.array(remedy.without, np.int64), weights and parse_expression(weights)
    spec = replace(data.spec, formula=formula, without=without, weights=weighted or None)
    columns = () if remedy.unconverted else (*formula.features, *columns_of(formula.target))
    setting = replace(kept_by(remedy, result.model, result.setting), weights=weights)
    setting = setting.before_replaying(lambda change: change.column in columns)
    table, choice = (
        reduce(data.spares.add, spec.keys, data.table),
        replace(data.choice, adopted=None),
    )
    bound = Bound(table, (spec,), setting, data.labels, data.spares, choice)
    refitted = fit_spec(bound, spec, checks=True)
    return refitted if remedy.unconverted else in_units_of(result, refitted)


def in_units_of(result: Result, refitted: Result) -> Result:
    for change in result.setting.changes:
        if change.column in refitted.model.ranges:
            refitted = convert(refitted, {change.column: change.asked})
    return refitted


def _proposal(result: Result, kind: str | None) -> Proposal:
    diagnosis = result.diagnosis
    findings = diagnosis.findings if diagnosis else ()
    remedies = {found.kind: found.refit for found in reversed(findings) if found.refit}
    if kind is None and diagnosis and diagnosis.remedy and diagnosis.remedy.refit:
        return diagnosis.remedy.refit
    if kind in remedies:
        return remedies[kind]
    lack = "The verdict offers no refit." if kind is None else "No such finding has a remedy."
    others = words.listed((f'refit("{other}")' for other in remedies), last="or")
    raise FitError(f"{lack} You can ask for {others}." if others else lack)
