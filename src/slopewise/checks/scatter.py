"""The second pass: what the residuals and leverages add up to, and which rows stand out."""

import math
from dataclasses import dataclass

import numpy as np

from slopewise.arrays import NO_ROWS, Array, scrambled
from slopewise.inference.estimators.hc3 import HC3
from slopewise.model.measures import Measurer, Measures
from slopewise.model.model import Model
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import AsGroups

STANDOUT_ROWS = 200
_FAR_RESIDUAL, _FAR_LEVERAGE = 4.5, 25
_MIXER = 1e6 * (1 + math.sqrt(5)) / 2


@dataclass(frozen=True)
class Standouts:
    """The rows with the highest scores."""

    rows: Array
    scores: Array

    @classmethod
    def among(cls, chunk: Chunk, scores: Array, floor: float) -> "Standouts":
        if scores.max() <= floor:
            return _NOBODY
        places = np.flatnonzero(scores > floor)
        return cls(chunk.numbers(places), scores[places])._trimmed()

    def merge(self, other: "Standouts") -> "Standouts":
        if not len(other.rows):
            return self
        rows, scores = np.append(self.rows, other.rows), np.append(self.scores, other.scores)
        return Standouts(rows, scores)._trimmed()

    def _trimmed(self) -> "Standouts":
        if len(self.rows) <= STANDOUT_ROWS:
            return self
        top = np.sort(np.argsort(-self.scores, kind="stable")[:STANDOUT_ROWS])
        return Standouts(self.rows[top], self.scores[top])


_NOBODY = Standouts(NO_ROWS, np.empty(0))


@dataclass(frozen=True)
class Scatter:
    press: float
    """The sum of squared leave-one-out residuals; NaN if some row is pinned."""
    hc3: Array
    """That estimator's summary, which is always wanted and so needs no pass of its own."""
    extent: float
    """The largest unweighted leverage: how far from the centre the data go."""
    top: tuple[float, int]
    """The largest pull, and minus its row, so that of equals the first row wins."""
    neighbours: float = 0.0
    """The sum of each residual times the next in the file."""
    far: Standouts = _NOBODY
    remote: Standouts = _NOBODY
    drawn: Array | None = None
    """Rows drawn by their content; None once ties have made that draw too large."""

    def merge(self, later: "Scatter", most_drawn: int) -> "Scatter":
        drawn = None
        if self.drawn is not None and later.drawn is not None:
            rows = np.append(self.drawn, later.drawn)
            drawn = rows if len(rows) <= most_drawn else None
        return Scatter(
            self.press + later.press,
            HC3.merge(self.hc3, later.hc3),
            max(self.extent, later.extent),
            max(self.top, later.top),
            self.neighbours + later.neighbours,
            self.far.merge(later.far),
            self.remote.merge(later.remote),
            drawn,
        )


def remote_leverage(model: Model) -> float:
    return min(0.3, _FAR_LEVERAGE * model.rank / model.totals.observations)


def content_keys(residuals: Array, noise: float) -> Array:
    """Numbers in [0, 1) that look random, yet depend on neither row order nor units."""
    keys: Array = np.abs(residuals)
    keys *= _MIXER / noise
    keys -= np.floor(keys)
    return keys


@dataclass(frozen=True)
class Scatterer:
    measurer: Measurer
    rate: float
    """The share of rows to draw for the checks; 1 where they will see every row."""
    whole_groups: AsGroups | None = None

    def summarise(self, chunk: Chunk) -> Scatter:
        return self.of(self.measurer.measure(chunk))

    def of(self, rows: Measures) -> Scatter:
        used, model = rows.used, self.measurer.model
        noise = model.noise if model.has_noise else 1.0
        squares, press = rows.held_out_squares, rows.press / model.predictable_share
        hc3 = HC3.summarise(rows)
        if math.isnan(press):
            squares = np.where(np.isnan(squares), 0, squares)
        if not len(squares):
            return Scatter(press, hc3, 0.0, (-1.0, 0), drawn=NO_ROWS)
        pull = squares * rows.own_leverage
        place = int(pull.argmax())
        top = float(pull[place]), -int(used.chunk.rows[place])
        extent = float(rows.lengths.max())
        if self.rate >= 1:
            return Scatter(press, hc3, extent, top)
        whole = self.whole_groups
        keys = scrambled(used.chunk.values[whole]) if whole else content_keys(rows.weighted, noise)
        drawn = np.flatnonzero(keys < self.rate)
        far = Standouts.among(used.chunk, squares, (_FAR_RESIDUAL * noise) ** 2)
        unusual = Standouts.among(used.chunk, rows.own_leverage, remote_leverage(model))
        neighbours = float(np.einsum("i,i", rows.weighted[1:], rows.weighted[:-1]))
        return Scatter(press, hc3, extent, top, neighbours, far, unusual, used.chunk.numbers(drawn))
