"""Predictions with their intervals, and a flag on each row that the data do not cover."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.formula.expressions import Name, evaluate
from slopewise.formula.parser import parse_expression
from slopewise.inference.covariance import t_multiplier
from slopewise.model.encoding import Block, Encoder, refuse_undefined
from slopewise.model.measures import Whitener
from slopewise.pipeline.result import Result
from slopewise.prediction.new_rows import weight_columns
from slopewise.prediction.obstacles import (
    Obstacle,
    stopped_by,
    unknown_combinations,
    unknown_values,
)
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Column, Key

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

    def obstacles(self, chunk: Chunk) -> list[Obstacle]:
        """A row whose terms have no value is refused outright."""
        model, encoder = self.result.model, self._encoder
        obstacles = [found for found in unknown_values(encoder, chunk) if found.rows.any()]
        free = ~stopped_by(obstacles, len(chunk))
        known = chunk.at(np.flatnonzero(free)) if obstacles else chunk
        numeric = [Name(str(k)) for k in model.design.features if k not in model.design.levels]
        expressions = list(dict.fromkeys([*numeric, *model.design.bases]))
        refuse_undefined(expressions, known, "Correct that row, or leave the cell empty.")
        with np.errstate(all="ignore"):
            for found in unknown_combinations(model, encoder, known):
                if found.rows.any():
                    rows = np.zeros(len(chunk), bool)
                    rows[free] = found.rows
                    obstacles.append(replace(found, rows=rows))
        return obstacles

    def predict(self, chunk: Chunk) -> Batch:
        if not (obstacles := self.obstacles(chunk)):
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
            unit_noise, df = quoted.noise(model)
            variances = lengths * unit_noise**2
            if quoted.matrix is not None:
                full = self._whitener.full(coordinates)
                variances = np.einsum("ij,ij->j", quoted.matrix @ full, full)
            if design.absorbed:
                levels = design.absorbed.leverage(known.values, model.typical_weight)
                variances += (levels / model.typical_weight - 1 / model.mass) * unit_noise**2
            noise, errors = self._noise(known, block, -below), np.sqrt(variances)
            mean = errors * quoted.multipliers()
            diagnosis = self.result.diagnosis
            if diagnosis and diagnosis.tails:
                low, high = diagnosis.tails.ends(-below, noise, mean, model.df, quoted.level)
            else:
                high = np.sqrt(mean**2 + (noise * t_multiplier(df, quoted.level)) ** 2)
                low = -high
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
        noise = np.full(len(chunk), self.result.quoted.noise(model)[0])
        if diagnosis and (profile := diagnosis.profile):
            noise = profile.at(block, fitted)
        if not setting.weights or self.lacks_weights:
            return np.asarray(noise / math.sqrt(model.typical_weight))
        # The weights were written in the data's own units.
        values: dict[Key, Array] = {
            name: setting.unconverted(name, chunk.values[name])
            for name in weight_columns(self.result)
        }
        weights = evaluate(parse_expression(setting.weights), values)
        return np.asarray(noise / np.sqrt(np.where(weights > 0, weights, np.nan)))
