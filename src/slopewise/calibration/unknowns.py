"""The samples to be read off a calibration, from values or from a table."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from slopewise import limits, words
from slopewise.arrays import Array
from slopewise.calibration.readings import reading_of
from slopewise.calibration.sheet import Sheet
from slopewise.errors import DataError
from slopewise.formula.expressions import Binary, Expression, Name, Number, columns_of, evaluate
from slopewise.formula.propagation import propagated
from slopewise.pipeline.error_bars import in_unit_of
from slopewise.pipeline.labels import Labels
from slopewise.pipeline.result import Result
from slopewise.prediction.new_rows import as_fitted, in_fitted_units
from slopewise.tables.cells import as_text
from slopewise.tables.chunks import Chunk, concatenated
from slopewise.tables.columns import AsCategory, Column, Key
from slopewise.tables.loading import load, with_wanted
from slopewise.tables.names import loosely
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.opening import open_source
from slopewise.tables.sources.plus_minus import PlusMinusSource, paired_among
from slopewise.tables.sources.source import Source
from slopewise.tables.sources.stacked import ORIGIN, Stack, StackedSource
from slopewise.tables.typing.notation import Want

_SAMPLE = re.compile(r"sample(?:[ _.-]?(?:id|name|no\.?))?|id|name|unknown|specimen")
_DILUTION = re.compile(r"dil(?:ution)?(?:[ _.-]?factor)?|df")


@dataclass(frozen=True)
class Specimen:
    name: str
    readings: tuple[float, ...]
    dilution: float = 1.0
    bars: tuple[float, ...] = ()
    """Each reading's own SD or NaN, if any has one."""


@dataclass(frozen=True)
class Samples:
    specimens: tuple[Specimen, ...]
    notes: tuple[str, ...]
    """What was assumed in reading them."""
    inputs: tuple[str, ...]
    flags: tuple[str, ...]
    """The command-line words that give them again."""


def samples(
    fit: Result,
    sheet: Sheet | None,
    readings: Any,
    table: Any,
    options: ReadOptions,
    sample: str | None,
    dilution: str | None,
) -> Samples:
    found, inputs = _from_values(readings), fit.inputs
    notes: list[str] = []
    given = [
        ("--reading", f"{each.name}={words.exact(value)}")
        for each in found
        for value in each.readings
    ]
    if sheet and sheet.is_unknown.any():
        more, notes = _from_sheet(fit, sheet, sample, dilution, alone=table is None)
        found += more
    if table is not None:
        more, assumed, files = _from_table(fit, table, options, sample, dilution)
        found, notes, inputs = found + more, notes + assumed, (*inputs, *files)
        is_path = isinstance(table, str | os.PathLike)
        given.append(("--unknowns", os.fspath(table) if is_path else "UNKNOWNS"))
    named = [("--sample", sample), ("--dilution", dilution)]
    flags = (word for flag, value in (*given, *named) if value for word in (flag, value))
    return Samples(tuple(found), tuple(notes), inputs, tuple(flags))


def _from_values(readings: Any) -> list[Specimen]:
    """A number, a list of numbers or of replicate lists, or those by sample name."""
    if readings is None:
        return []
    if not isinstance(readings, Mapping):
        listed = [readings] if isinstance(readings, Real | str) else readings
        readings = {str(place): values for place, values in enumerate(listed, 1)}
    return [Specimen(str(name), _floats(values)) for name, values in readings.items()]


def _floats(values: Any) -> tuple[float, ...]:
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(_float, values if many else [values]))


def _float(value: Any) -> float:
    with suppress(TypeError, ValueError):
        if math.isfinite(number := float(value)):
            return number
    raise DataError(f"A reading is a number such as 0.52, not {words.quoted(str(value))}.")


def _header(source: Source, chosen: str | None, usual: re.Pattern[str]) -> str | None:
    if chosen:
        return source.headers.find(chosen)
    matching = (h for h in source.usable if usual.fullmatch(loosely(source.headers.short(h))))
    return next(matching, None)


def _sheet_rows(source: Source, rows: Iterable[int]) -> list[int]:
    """Replicates that stand side by side share one."""
    source = source.sheet if isinstance(source, PlusMinusSource) else source
    across = len(source.levels) if isinstance(source, StackedSource) else 1
    return [(row - 1) // across + 1 for row in rows]


def _like_the_standards(fit: Result, source: Source) -> Source:
    """Stacked as they were, unless the table has its readings in one column."""
    flags = fit.setting.flags
    if "--stack" not in flags or "reading" in source.headers:
        return source
    stack = Stack.of(flags[flags.index("--stack") + 1])
    return source if stack.name in source.headers else StackedSource(source, stack)


def _bar_wants(source: Source, headers: Mapping[str, str]) -> dict[str, Want]:
    """The error bars of those columns whose cells have a ±, by the column's name."""
    bars = source.bars if isinstance(source, PlusMinusSource) else {}
    return {n: Want(bars[h], like=Column("number")) for n, h in headers.items() if h in bars}


def _reading_bars(reading: Expression, bars: Mapping[str, Expression], rows: Chunk) -> Array:
    sigma = propagated(reading, bars)
    return np.asarray(evaluate(sigma, rows.values)) if sigma else np.full(len(rows), np.nan)


def _from_sheet(
    fit: Result, sheet: Sheet, sample: str | None, dilution: str | None, *, alone: bool
) -> tuple[list[Specimen], list[str]]:
    labels = fit.require_data().labels
    assert isinstance(labels, Labels)
    source, target = labels.source, sheet.spec.formula.target
    if not alone:  # The columns that were named may be the other table's only.
        sample, dilution = (n if n and n in source.headers else None for n in (sample, dilution))
    named, diluted = _header(source, sample, _SAMPLE), _header(source, dilution, _DILUTION)
    wants: dict[Key, Want] = {}
    if named:
        wants[AsCategory(named)] = Want(named, as_category=True, most_levels=limits.GROUPS * 10)
    if diluted:
        wants[diluted] = Want(diluted, like=Column("number"))
    paired = _bar_wants(source, {name: source.headers.find(name) for name in columns_of(target)})
    wants |= {want.header: want for want in paired.values()}
    table = with_wanted(sheet.table, source, wants) if wants else sheet.table
    rows = table.take(sheet.rows.numbers()[sheet.is_unknown])
    numbers = rows.numbers().tolist()
    names = [f"row {row}" for row in _sheet_rows(source, numbers)]
    if named:
        levels, codes = table.columns[AsCategory(named)].levels, rows.values[AsCategory(named)]
        names = [levels[c] if c >= 0 else name for c, name in zip(codes, names, strict=True)]
    values: dict[Key, Array] = {
        name: fit.setting.restated(name, rows.values[name]) for name in columns_of(target)
    }
    factors = rows.values[diluted] if diluted else np.ones(len(rows))
    if np.isnan(factors).all():
        factors = np.ones(len(rows))
    bars: dict[str, Expression] = {}
    for name, want in paired.items():
        scale = math.prod(abs(c.factor) for c in fit.setting.changes if c.column == name)
        bars[name] = Binary("*", in_unit_of(name, Name(want.header), table.columns), Number(scale))
    reading, rows = reading_of(target), replace(rows, values={**rows.values, **values})
    measured = evaluate(reading, rows.values), _reading_bars(reading, bars, rows)
    found, notes = _grouped(_sheet_rows(source, numbers), names, *measured, factors)
    own = sorted(set(_sheet_rows(source, numbers)))
    where = f"the sheet's {'rows' if own[1:] else 'row'} {words.row_ranges(own)}"
    return found, [f"With no {sheet.feature}, the unknowns are in {where}.", *notes]


def _from_table(
    fit: Result, data: Any, options: ReadOptions, sample: str | None, dilution: str | None
) -> tuple[list[Specimen], list[str], tuple[str, ...]]:
    reading = reading_of(fit.model.design.formula.target)
    columns, fitted = columns_of(reading), fit.model.design.variables
    source = _like_the_standards(fit, open_source(data, list(columns), as_fitted(fit, options)))
    wants: dict[Key, Want]
    if "reading" in source.headers and not any(name in source.headers for name in columns):
        reading = Name("reading" if columns[1:] else columns[0])
        like = Column("number") if columns[1:] else fitted[columns[0]]
        wants = {reading.name: Want(source.headers.find("reading"), like=like)}
    else:
        wants = {name: Want(source.headers.find(name), like=fitted[name]) for name in columns}
    headers = {str(name): want.header for name, want in wants.items()}
    if with_bars := paired_among(list(headers.values()), source.head):
        source = PlusMinusSource(source, with_bars)
    paired = _bar_wants(source, headers)
    wants |= {want.header: want for want in paired.values()}
    named, diluted = _header(source, sample, _SAMPLE), _header(source, dilution, _DILUTION)
    if diluted:
        wants[diluted] = Want(diluted, like=Column("number"))
    table = load(source, wants, [named] if named else [], [named] if named else [], every_row=True)
    if table.length > limits.GROUPS * 10:
        raise DataError(f"The unknowns have over {limits.GROUPS * 10:,} rows. Split the file.")
    table = in_fitted_units(fit, table)
    rows = concatenated(list(table.chunks()))
    numbers = _sheet_rows(source, rows.numbers().tolist())
    names = list(map(str, numbers))
    if named:
        given = as_text(table.cells([named], rows.numbers()).cells[named]).to_list()
        names = [(name or "").strip() or f"row {n}" for name, n in zip(given, names, strict=True)]
    factors = rows.values[diluted] if diluted else np.ones(len(rows))
    bars = {n: in_unit_of(n, Name(want.header), table.columns) for n, want in paired.items()}
    measured = evaluate(reading, rows.values), _reading_bars(reading, bars, rows)
    found, gaps = _grouped(numbers, names, *measured, factors)
    notes = [*(f"Unknowns: {note}" for note in table.notes), *gaps]
    used = (named, ORIGIN, *(want.header for want in wants.values()))
    ignored = [header for header in source.usable if header not in used]
    if ignored and not (named and diluted):
        options_left = words.listed(["--sample"] * (not named) + ["--dilution"] * (not diluted))
        notes.append(f"In the unknowns, {words.listed(ignored)} is not used; see {options_left}.")
    return found, notes, table.inputs


def _grouped(
    rows: Iterable[int], names: list[str], readings: Array, bars: Array, factors: Array
) -> tuple[list[Specimen], list[str]]:
    grouped: dict[tuple[str, float], list[tuple[float, float]]] = {}
    empty, notes = [], []
    for row, name, reading, bar, factor in zip(rows, names, readings, bars, factors, strict=True):
        if math.isnan(reading) and math.isnan(factor):
            factor = 1.0
        if math.isinf(reading) or not 0 < factor < math.inf:
            raise DataError(
                f"Row {row} of the unknowns needs a finite reading and a positive dilution factor "
                "(1 for none)."
            )
        if bar <= 0 or math.isinf(bar):
            raise DataError(f"The ± in row {row} of the unknowns must be finite and above zero.")
        replicates = grouped.setdefault((name, float(factor)), [])
        if math.isnan(reading):
            empty.append(row)
        else:
            replicates.append((float(reading), float(bar)))
    if empty:
        noun = "rows" if len(empty) > 1 else "row"
        notes.append(f"In the unknowns, there is no reading in {noun} {words.listed(empty)}.")
    found = []
    for (name, factor), pairs in grouped.items():
        values, own = tuple(value for value, _ in pairs), tuple(bar for _, bar in pairs)
        found.append(Specimen(name, values, factor, () if np.isnan(own).all() else own))
    if any(each.bars for each in found):
        notes.append("An unknown's own ± is used as the SD of that reading.")
    return found, notes
