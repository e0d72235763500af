"""New rows, read as the fitted ones were: their marks, missing codes, levels and units."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile
from typing import Any

import numpy as np

from slopewise import words
from slopewise.errors import DataError, UnitError
from slopewise.formula.expressions import columns_of
from slopewise.formula.parser import parse_expression
from slopewise.pipeline.result import Result
from slopewise.tables.columns import AsCategory, Column, Key, name_of
from slopewise.tables.loading import converted, load
from slopewise.tables.names import Headers
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.opening import open_source
from slopewise.tables.sources.plus_minus import PlusMinusSource
from slopewise.tables.sources.source import Source
from slopewise.tables.table import TypedTable
from slopewise.tables.typing.notation import Want
from slopewise.units.changes import Change, change_of
from slopewise.units.labels import split_header


def weight_columns(result: Result) -> tuple[str, ...]:
    weights = result.setting.weights
    return columns_of(parse_expression(weights)) if weights else ()


def fitted_name(result: Result, name: str) -> str:
    """A value typed for a column that the model does not use is a slip, and is not ignored."""
    features = map(name_of, result.model.design.inputs)
    known = Headers(list(dict.fromkeys((*features, *weight_columns(result)))))
    return known.find(name if name in known else split_header(name)[0])


def new_table(
    result: Result, data: Any, options: ReadOptions, also: tuple[Key, ...] = ()
) -> TypedTable:
    """New rows, read as the fitted columns were. `also` are further columns of the fit."""
    design = result.model.design
    keys = (*design.inputs, *also)
    names = list(dict.fromkeys(map(name_of, design.inputs)))
    if isinstance(data, np.ndarray):
        columns = data.T if data.ndim == 2 else [data]
        if len(columns) != len(names):
            raise DataError(f"Give an array with one column for each of {words.listed(names)}.")
        data = dict(zip(names, columns, strict=True))
    if isinstance(data, Mapping):
        data = _broadcast(data)
    source = open_source(data, list(map(name_of, keys)), as_fitted(result, options))
    keys += tuple(key.name for key in keys if isinstance(key, AsCategory) and key.season)
    weights = [name for name in weight_columns(result) if name in source.headers]
    fitted: dict[Key, Column] = {name: Column("number") for name in weights}
    fitted |= design.variables
    stated = "--decimal" in result.setting.flags
    wants = {
        key: Want(_header_for(name_of(key), source.headers), like=fitted.get(key), stated=stated)
        for key in (*keys, *weights)
    }
    if not wants:
        wants = {"": Want(source.headers.names[0], as_category=True, most_levels=10**6)}
    return in_fitted_units(result, _every_row(source, wants))


def _every_row(source: Source, wants: Mapping[Key, Want]) -> TypedTable:
    """As in a fit, cells with a ± are looked for only once text is met."""
    try:
        return load(source, wants, every_row=True)
    except DataError:
        numeric = [want.header for want in wants.values() if want.is_fitted_number]
        with suppress(DataError):
            table = load(PlusMinusSource(source, numeric), wants, every_row=True)
            return replace(
                table, notes=(*table.notes, "Of a cell with a ±, only the value is used.")
            )
        raise


def as_fitted(result: Result, options: ReadOptions) -> ReadOptions:
    """With the fit's spellings of "no value"."""
    columns = result.model.design.variables.values()
    spellings = [spelling for column in columns for spelling in column.missing]
    return options.with_missing(spellings) if spellings else options


def in_fitted_units(result: Result, table: TypedTable) -> TypedTable:
    for key, fitted in result.model.design.variables.items():
        column = table.columns.get(key)
        if column and column.unit and column.kind == "number":
            for change in _changes(result, str(key), column.unit, fitted):
                table = converted(table, key, change)
    return table


def _changes(result: Result, name: str, unit: str, fitted: Column) -> list[Change]:
    if fitted.relabelled and unit == fitted.relabelled[0]:
        unit = fitted.relabelled[1]
    if not fitted.unit and unit == "%":
        ends = result.model.ranges.get(name)
        if ends and max(map(abs, ends)) <= 1:
            raise UnitError(
                f"{name} is in % here, but the model may have been fitted on shares, such as "
                "0.12 for 12%. Write it as in the fitted data, with no percent sign."
            )
    if not unit or not fitted.unit or unit == fitted.unit:
        return []
    # The model's own conversions may have had a stated factor, which no unit would give again.
    own = [change for change in result.setting.changes if change.column == name]
    if own := list(dropwhile(lambda change: change.old != unit, own)):
        return own
    try:
        return [change_of(name, unit, fitted.unit)]
    except UnitError:
        raise UnitError(
            f"{name} is in {unit} here, but in {fitted.unit} in the model, and one cannot be "
            f"converted to the other. Give it in {fitted.unit}."
        ) from None


def _header_for(name: str, headers: Headers) -> str:
    """A feature written with its unit also answers to its bare name."""
    stem = split_header(name)[0]
    return headers.find(stem if name not in headers and stem in headers else name)


def _broadcast(columns: Mapping[str, Any]) -> Mapping[str, Any]:
    """A single value stands for a whole column."""
    single = {name: values for name, values in columns.items() if is_single(values)}
    rows = max((len(values) for name, values in columns.items() if name not in single), default=1)
    for name, value in single.items():
        single[name] = value * np.ones(rows) if hasattr(value, "magnitude") else [value] * rows
    return {**columns, **single}


def is_single(value: Any) -> bool:
    return isinstance(value, str) or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0
