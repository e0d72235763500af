"""Predictions with their intervals, and a flag on each row that the data do not cover."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise import words
from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.errors import DataError, UnitError
from slopewise.formula.expressions import Name, columns_of, evaluate
from slopewise.formula.parser import parse_expression
from slopewise.inference.covariance import t_multiplier
from slopewise.model.encoding import Block, Encoder, refuse_undefined
from slopewise.model.measures import Whitener
from slopewise.pipeline.result import Result
from slopewise.prediction.obstacles import (
    Obstacle,
    stopped_by,
    unknown_combinations,
    unknown_values,
)
from slopewise.shell import option
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Column, Key, name_of
from slopewise.tables.loading import load
from slopewise.tables.names import Headers
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.opening import open_source
from slopewise.tables.table import TypedTable
from slopewise.tables.typing.notation import Want
from slopewise.units.labels import split_header

# Rounding must not push a row of the fitted data outside it.
_SLACK = 1e-9


@dataclass(frozen=True)
class Batch:
    """In the target's fitted units; NaN in a row that has an obstacle."""

    chunk: Chunk
    estimates: Array
    mean_errors: Array
    noise: Array
    """The SD of a new row around its mean."""
    mean_margins: Array
    row_lows: Array
    row_highs: Array
    """The ends of a new row's interval, less the estimate."""
    outside: Array
    """Whether some feature is outside its fitted range."""
    remote: Array
    """Whether the row is further from the data's centre than any fitted row."""
    obstacles: tuple[Obstacle, ...] = ()


@dataclass(frozen=True)
class Predictor:
    result: Result
    columns: Mapping[Key, Column]

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.result.model.design, self.columns)

    @cached_property
    def _whitener(self) -> Whitener:
        return Whitener(self.result.model)

    def predict(self, chunk: Chunk) -> Batch:
        model, encoder = self.result.model, self._encoder
        obstacles = [found for found in unknown_values(encoder, chunk) if found.rows.any()]
        places = np.flatnonzero(~stopped_by(obstacles, len(chunk)))
        known = chunk.at(places) if obstacles else chunk
        numeric = [Name(str(k)) for k in model.design.features if k not in model.design.levels]
        expressions = list(dict.fromkeys([*numeric, *model.design.bases]))
        refuse_undefined(expressions, known, "Correct that row, or leave the cell empty.")
        with np.errstate(all="ignore"):
            for found in unknown_combinations(model, encoder, known):
                if found.rows.any():
                    rows = np.zeros(len(chunk), bool)
                    rows[places] = found.rows
                    obstacles.append(replace(found, rows=rows))
        if not obstacles:
            return self.along_fit(chunk)
        places = np.flatnonzero(~stopped_by(obstacles, len(chunk)))
        filled = {}
        for name, values in vars(self.along_fit(chunk.at(places))).items():
            if isinstance(values, np.ndarray):
                filled[name] = np.full(len(chunk), False if values.dtype == bool else np.nan)
                filled[name][places] = values
        return Batch(chunk, **filled, obstacles=tuple(obstacles))

    def along_fit(self, known: Chunk) -> Batch:
        """The fitted equation in rows with no missing or unseen value, estimable or not."""
        model, design, quoted = self.result.model, self.result.model.design, self.result.quoted
        outside = np.zeros(len(known), bool)
        for key in filter(model.ranges.__contains__, design.features):
            values, (least, most) = known.values[key], model.ranges[key]
            slack = _SLACK * (most - least)
            outside |= (values < least - slack) | (values > most + slack)
        with np.errstate(all="ignore"):
            block = self._encoder.encode(known, target=False)
            coordinates, lengths, below = self._whitener.apply(block.matrix)
            variances = lengths * model.noise**2
            if quoted.matrix is not None:
                full = self._whitener.full(coordinates)
                variances = np.einsum("ij,ij->j", quoted.matrix @ full, full)
            if design.absorbed:
                levels = design.absorbed.leverage(known.values, model.typical_weight)
                variances += (levels / model.typical_weight - 1 / model.mass) * model.noise**2
            noise, errors = self._noise(known, block, -below), np.sqrt(variances)
            mean = errors * quoted.multipliers()
            high = np.hypot(mean, noise * t_multiplier(model.df, quoted.level))
            low = -high
            diagnosis = self.result.diagnosis
            if diagnosis and diagnosis.tails:
                low, high = diagnosis.tails.ends(-below, noise, mean, model.df, quoted.level)
            errors, noise, mean, low, high = map(
                design.target.size, (errors, noise, mean, low, high)
            )
            estimates = design.target.raw(-below)
        remote = np.zeros(len(known), bool)
        if diagnosis and len(design.features) > 1:
            remote = lengths > diagnosis.extent * (1 + _SLACK)
        return Batch(known, estimates, errors, noise, mean, low, high, outside, remote)

    @cached_property
    def lacks_weights(self) -> bool:
        return any(name not in self.columns for name in weight_columns(self.result))

    def _noise(self, chunk: Chunk, block: Block, fitted: Array) -> Array:
        model, diagnosis, setting = self.result.model, self.result.diagnosis, self.result.setting
        noise = np.full(len(chunk), model.noise)
        if diagnosis and (profile := diagnosis.profile):
            noise = profile.at(block, fitted)
        if not setting.weights or self.lacks_weights:
            return np.asarray(noise / math.sqrt(model.typical_weight))
        # The weights were written in the data's own units.
        values: dict[Key, Array] = {
            name: chunk.values[name] for name in weight_columns(self.result)
        }
        for change in reversed(setting.changes):
            if change.column in values:
                values[change.column] = (values[change.column] - change.offset) / change.factor
        weights = evaluate(parse_expression(setting.weights), values)
        return np.asarray(noise / np.sqrt(np.where(weights > 0, weights, np.nan)))


def weight_columns(result: Result) -> tuple[str, ...]:
    weights = result.setting.weights
    return columns_of(parse_expression(weights)) if weights else ()


def refuse_foreign(result: Result, names: Iterable[str]) -> None:
    """A value typed for a column that the model does not use is a slip, and is not ignored."""
    features = map(name_of, result.model.design.inputs)
    known = Headers(list(dict.fromkeys((*features, *weight_columns(result)))))
    for name in names:
        known.find(name if name in known else split_header(name)[0])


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
    source = open_source(data, list(map(name_of, keys)), options)
    keys += tuple(name for name in weight_columns(result) if name in source.headers)
    wants = {
        key: Want(_header_for(name_of(key), source.headers), like=design.variables.get(key))
        for key in keys
    }
    if not wants:
        wants = {"": Want(source.headers.names[0], as_category=True, most_levels=10**6)}
    table = load(source, wants, every_row=True)
    for key in keys:
        theirs, ours = table.columns[key].unit, design.variables.get(key, Column("groups")).unit
        if theirs and ours and theirs != ours and table.columns[key].kind == "number":
            raise UnitError(
                f"{key} is in {theirs} here, but in {ours} in the model. "
                f"Restate the model with {option('--convert', f'{key}={theirs}')} first."
            )
    return table


def _header_for(name: str, headers: Headers) -> str:
    """A feature written with its unit also answers to its bare name."""
    stem = split_header(name)[0]
    return headers.find(stem if name not in headers and stem in headers else name)


def _broadcast(columns: Mapping[str, Any]) -> Mapping[str, Any]:
    """A single value stands for a whole column."""
    single = {name: values for name, values in columns.items() if _is_single(values)}
    rows = max((len(values) for name, values in columns.items() if name not in single), default=1)
    for name, value in single.items():
        single[name] = value * np.ones(rows) if hasattr(value, "magnitude") else [value] * rows
    return {**columns, **single}


def _is_single(value: Any) -> bool:
    return isinstance(value, str) or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0
