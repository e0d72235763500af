"""The samples to be read off a calibration, from values or from a table."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from slopewise import limits, words
from slopewise.errors import DataError
from slopewise.formula.expressions import columns_of
from slopewise.pipeline.result import Result
from slopewise.prediction.new_rows import as_fitted, in_fitted_units
from slopewise.tables.cells import as_text
from slopewise.tables.chunks import concatenated
from slopewise.tables.columns import Column, Key
from slopewise.tables.loading import load
from slopewise.tables.names import loosely
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.opening import open_source
from slopewise.tables.sources.source import Source
from slopewise.tables.typing.notation import Want

_SAMPLE = re.compile(r"sample(?:[ _.-]?(?:id|name|no\.?))?|id|name|unknown|specimen")
_DILUTION = re.compile(r"dil(?:ution)?(?:[ _.-]?factor)?|df")


@dataclass(frozen=True)
class Specimen:
    name: str
    readings: tuple[float, ...]
    dilution: float = 1.0


def specimens(
    fit: Result,
    readings: Any,
    table: Any,
    options: ReadOptions,
    sample: str | None,
    dilution: str | None,
) -> tuple[list[Specimen], tuple[str, ...], tuple[str, ...]]:
    """Every sample, what was assumed in reading them, and all the files read."""
    found = _from_values(readings)
    if table is None:
        return found, (), fit.inputs
    more, notes, inputs = _from_table(fit, table, options, sample, dilution)
    return found + more, tuple(notes), (*fit.inputs, *inputs)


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
    try:
        floats = tuple(map(float, values if many else [values]))
    except (TypeError, ValueError):
        floats = (math.nan,)
    if not all(map(math.isfinite, floats)):
        raise DataError(f"A reading is a number such as 0.52, not {words.quoted(str(values))}.")
    return floats


def _header(source: Source, chosen: str | None, usual: re.Pattern[str]) -> str | None:
    if chosen:
        return source.headers.find(chosen)
    matching = (h for h in source.usable if usual.fullmatch(loosely(source.headers.short(h))))
    return next(matching, None)


def _from_table(
    fit: Result, data: Any, options: ReadOptions, sample: str | None, dilution: str | None
) -> tuple[list[Specimen], list[str], tuple[str, ...]]:
    target = columns_of(fit.model.design.formula.target)[0]
    fitted = fit.model.design.variables[target]
    source = open_source(data, [target], as_fitted(fit, options))
    lone = target not in source.headers and "reading" in source.headers
    wants: dict[Key, Want] = {
        target: Want(source.headers.find("reading" if lone else target), like=fitted)
    }
    named, diluted = _header(source, sample, _SAMPLE), _header(source, dilution, _DILUTION)
    if diluted:
        wants[diluted] = Want(diluted, like=Column("number"))
    table = load(source, wants, [named] if named else [], [named] if named else [], every_row=True)
    if table.length > limits.GROUPS * 10:
        raise DataError(f"The unknowns have over {limits.GROUPS * 10:,} rows. Split the file.")
    table = in_fitted_units(fit, table)
    rows = concatenated(list(table.chunks()))
    names = [str(row) for row in rows.numbers()]
    if named:
        given = as_text(table.cells([named], rows.numbers()).cells[named]).to_list()
        names = [(name or "").strip() or f"row {n}" for name, n in zip(given, names, strict=True)]
    factors = rows.values[diluted] if diluted else np.ones(len(rows))
    grouped: dict[tuple[str, float], list[float]] = {}
    empty = []
    entries = zip(names, rows.values[target], factors, strict=True)
    for row, (name, reading, factor) in enumerate(entries, 1):
        if math.isnan(reading) and math.isnan(factor):
            factor = 1.0
        if math.isinf(reading) or not 0 < factor < math.inf:
            raise DataError(
                f"Row {row} of the unknowns needs a finite reading and a positive dilution factor "
                "(1 for none)."
            )
        replicates = grouped.setdefault((name, float(factor)), [])
        if math.isnan(reading):
            empty.append(row)
        else:
            replicates.append(float(reading))
    notes = [f"Unknowns: {note}" for note in table.notes]
    if empty:
        noun = "rows" if len(empty) > 1 else "row"
        notes.append(f"In the unknowns, there is no reading in {noun} {words.listed(empty)}.")
    ignored = [h for h in source.usable if h not in (wants[target].header, named, diluted)]
    if ignored and not (named and diluted):
        options_left = words.listed(["--sample"] * (not named) + ["--dilution"] * (not diluted))
        notes.append(f"In the unknowns, {words.listed(ignored)} is not used; see {options_left}.")
    found = [Specimen(name, tuple(values), factor) for (name, factor), values in grouped.items()]
    return found, notes, table.inputs
