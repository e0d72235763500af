"""A whole result restated in other units, with no refit."""

from collections.abc import Mapping
from dataclasses import replace

from slopewise import words
from slopewise.checks.diagnosis import model_findings
from slopewise.checks.finding import Evidence, Part, Proposal, Refit, Value, mapped
from slopewise.errors import UnitError
from slopewise.model.conversion import converted
from slopewise.model.model import Model
from slopewise.pipeline.result import Result
from slopewise.tables.columns import Key
from slopewise.tables.names import aliases
from slopewise.units.changes import Change, change_of

Wanted = str | float | tuple[str, float]


def convert(result: Result, units: Mapping[str, Wanted]) -> Result:
    changes: dict[Key, Change] = {}
    for name, wanted in units.items():
        key = _numeric_column(result.model, name)
        changes[key] = change_of(key, result.model.design.variables[key].unit, wanted)
    model, diagnosis = converted(result.model, changes), result.diagnosis
    if diagnosis:
        kept = [_restated(found, changes) for found in diagnosis.from_rows]
        diagnosis = diagnosis.with_findings(kept + model_findings(model, result.quoted))
        remedy = diagnosis.remedy and _restated(diagnosis.remedy, changes)
        diagnosis = replace(diagnosis, remedy=remedy)
    setting = replace(result.setting, changes=(*result.setting.changes, *changes.values()))
    return replace(result, model=model, diagnosis=diagnosis, setting=setting)


def _numeric_column(model: Model, name: str) -> str:
    numeric = model.design.numeric
    for level, wanted in enumerate(aliases(name)):
        for key in numeric:
            if aliases(key)[level] == wanted:
                return key
    raise UnitError(
        f"{words.quoted(name)} is not a numeric column of this fit. "
        f"Convert {words.listed(numeric, 12, 'or')}."
    )


def _restated(found: Evidence, changes: Mapping[Key, Change]) -> Evidence:
    def restate(part: Part) -> Part:
        if isinstance(part, Value) and part.column in changes:
            return Value(part.column, changes[part.column].apply(part.value))
        return part

    phrase, outcome = mapped(found.phrase, restate), mapped(found.outcome, restate)
    refit, beside = (_converted_refit(each, changes) for each in (found.refit, found.beside))
    return replace(found, phrase=phrase, outcome=outcome, refit=refit, beside=beside)


def _converted_refit(refit: Proposal | None, changes: Mapping[Key, Change]) -> Proposal | None:
    if not isinstance(refit, Refit) or refit.unconverted:
        return refit
    try:
        return replace(refit, model=converted(refit.model, changes))
    except UnitError:
        return replace(refit, unconverted=True)
