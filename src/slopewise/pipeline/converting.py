"""A whole result restated in other units. Only a misread temperature takes a refit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from slopewise import words
from slopewise.checks.diagnosis import model_findings
from slopewise.checks.finding import Estimate, Evidence, Part, Proposal, Refit, Value, mapped
from slopewise.errors import UnitError
from slopewise.model.conversion import Thresholds, converted, misread_temperatures
from slopewise.narrative.asking import holds_value
from slopewise.pipeline.binding import Bound
from slopewise.pipeline.blank import converted_with_blank
from slopewise.pipeline.fitting import fit_spec
from slopewise.pipeline.result import Result
from slopewise.shell import option
from slopewise.tables.columns import Key
from slopewise.tables.names import aliases
from slopewise.units.changes import Change, change_of

Wanted = str | float | tuple[str, float]


def convert(result: Result, units: Mapping[str, Wanted]) -> Result:
    design = result.model.design
    changes: dict[Key, Change] = {}
    for name, wanted in units.items():
        if (key := _column_called(name, design.numeric)) is None:
            raise UnitError(
                f"{words.quoted(name)} is not a numeric column of this fit. "
                f"Convert {words.listed(design.numeric, 12, 'or')}."
            )
        changes[key] = change_of(key, design.variables[key].unit, wanted)
    misread = misread_temperatures(design.formula, design.variables)
    if shifted := next((key for key in misread if key in changes and changes[key].offset), None):
        rest = {str(key): change.asked for key, change in changes.items() if key != shifted}
        return convert(_refitted(result, changes[shifted]), rest)
    model, notes = converted_with_blank(result.model, result.setting.notes, changes)
    diagnosis = result.diagnosis
    respelt = Thresholds(design.formula, changes).respelt
    if diagnosis:
        kept = [_restated(found, changes, respelt) for found in diagnosis.from_rows]
        diagnosis = diagnosis.with_findings(kept + model_findings(model, result.quoted))
        remedy = diagnosis.remedy and _restated(diagnosis.remedy, changes, respelt)
        diagnosis = replace(diagnosis, remedy=remedy)
    before = len(result.setting.changes)
    # A question that holds a value stays in its units, so that its conclusion cannot change.
    setting = result.setting.with_asks(
        (text, stage)
        if stage <= before and holds_value(result.model, text)
        else (respelt(text), max(stage, before + len(changes)))
        for text, stage in result.setting.staged_asks
    )
    setting = replace(setting, notes=notes, changes=(*setting.changes, *changes.values()))
    return replace(result, model=model, diagnosis=diagnosis, setting=setting)


def _refitted(result: Result, change: Change) -> Result:
    if (data := result.data) is None:
        remedy = option("--convert", f"{change.column}={change.asked}")
        raise UnitError(
            f"With {change.column} in {change.new} this is another model, and a saved one holds no "
            f"rows to fit again. Fit the data with {remedy} instead."
        )
    setting = result.setting.before_replaying(lambda step: step.column != change.column)
    choice = replace(data.choice, adopted=None)
    bound = Bound(data.table, (data.spec,), setting, data.labels, data.spares, choice)
    for step in (*result.setting.changes, change):
        bound = bound.rescaled(step) if step.column == change.column else bound
    refitted = fit_spec(bound, data.spec, checks=result.diagnosis is not None)
    for step in result.setting.changes:
        if step.column != change.column:
            refitted = convert(refitted, {step.column: step.asked})
    return refitted


def before_fitting(bound: Bound, units: Mapping[str, Wanted]) -> tuple[Bound, dict[str, Wanted]]:
    """Convert misread temperatures at once, since 1/T has no value at 0 °C; and give the rest."""
    columns, rest = bound.table.columns, dict(units)
    misread = list(misread_temperatures(bound.specs[0].formula, columns))
    for name, wanted in units.items():
        key = _column_called(name, misread)
        if key and (change := change_of(key, columns[key].unit, wanted)).offset:
            bound = bound.rescaled(change)
            del rest[name]
    return bound, rest


def _column_called(name: str, columns: Sequence[str]) -> str | None:
    spellings = enumerate(aliases(name))
    return next((c for n, text in spellings for c in columns if aliases(c)[n] == text), None)


def _restated(
    found: Evidence, changes: Mapping[Key, Change], respelt: Callable[[str], str]
) -> Evidence:
    def restate(part: Part) -> Part:
        if isinstance(part, Value) and part.column in changes:
            return Value(part.column, changes[part.column].apply(part.value))
        if isinstance(part, Estimate):
            return replace(part, term=respelt(part.term))
        return respelt(part) if isinstance(part, str) else part

    phrase, outcome = mapped(found.phrase, restate), mapped(found.outcome, restate)
    refit, beside = (_converted_refit(each, changes) for each in (found.refit, found.beside))
    headline, terms = mapped(found.headline, restate), tuple(map(respelt, found.terms))
    found = replace(found, headline=headline, terms=terms)
    return replace(found, phrase=phrase, outcome=outcome, refit=refit, beside=beside)


def _converted_refit(refit: Proposal | None, changes: Mapping[Key, Change]) -> Proposal | None:
    if not isinstance(refit, Refit) or refit.unconverted:
        return refit
    try:
        return replace(refit, model=converted(refit.model, changes))
    except UnitError:
        return replace(refit, unconverted=True)
