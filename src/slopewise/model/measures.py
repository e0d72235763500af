"""Each row's residual and leverage under a model, and what follows from them in closed form."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array, column_squares
from slopewise.caching import cached_property
from slopewise.model.encoding import Block, Encoder
from slopewise.model.matrix import Matrix
from slopewise.model.model import Model
from slopewise.model.spec import Spec, Usable, usable
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Column, Key

# A row with leverage this close to 1 is fitted exactly whatever its value.
PINNED = 1e-10


class Whitener:
    """Turns a block into orthonormal coordinates, whose squared length is the leverage."""

    def __init__(self, model: Model) -> None:
        coding, solution = model.design.coding, model.solution
        # From the design columns and the target, to the coordinates and the residual.
        self._map = np.zeros((model.rank + 1, len(coding.all) + 1))
        self._map[:-1, solution.kept] = solution.inverse.T
        self._map[-1, :-1], self._map[-1, -1] = -solution.high, 1
        self.to_full: Array | None = None
        if coding.wide:
            # Only the part in the dense columns' span varies within a level.
            span, dense = np.linalg.qr(self._map[:-1, coding.dense])
            levels = np.column_stack([self._map[:, coding.wide], np.zeros(model.rank + 1)])
            inside = span.T @ levels[:-1]
            outside = levels[:-1] - span @ inside
            self._shifts, self._outside = np.vstack([inside, levels[-1]]), column_squares(outside)
            self.to_full = np.hstack([span, outside[:, :-1]])
            residual = self._map[-1, [*coding.dense, -1]]
            self._map = np.vstack([np.column_stack([dense, np.zeros(len(dense))]), residual])

    def apply(self, matrix: Matrix) -> tuple[Matrix, Array, Array]:
        """The coordinates, their squared length, and the residuals."""
        mapped = self._map @ matrix.dense
        if matrix.codes is None:
            return Matrix(mapped[:-1]), column_squares(mapped[:-1]), mapped[-1]
        mapped += self._shifts.take(matrix.codes, axis=1)
        lengths = column_squares(mapped[:-1]) + self._outside.take(matrix.codes)
        return Matrix(mapped[:-1], matrix.codes, matrix.width), lengths, mapped[-1]

    def full(self, coordinates: Matrix) -> Array:
        """One row for each orthonormal column."""
        if self.to_full is None or coordinates.codes is None:
            return coordinates.dense
        count = len(coordinates.dense)
        levels = np.column_stack([self.to_full[:, count:], np.zeros(len(self.to_full))])
        full: Array = levels.take(coordinates.codes, axis=1)
        full += self.to_full[:, :count] @ coordinates.dense
        return full

    def full_square(self, gram: Array) -> Array:
        return gram if self.to_full is None else self.to_full @ gram @ self.to_full.T


@dataclass(frozen=True)
class Measures:
    """In working units. With counts, a row's figures are those of one of its copies."""

    used: Usable
    block: Block
    coordinates: Matrix
    lengths: Array
    """The squared length of the coordinates: how unusual the features are, whatever the weight."""
    residuals: Array
    model: Model

    @cached_property
    def absorbed(self) -> Array | None:
        """The leverage that absorbed effects add."""
        if not (absorbed := self.model.design.absorbed):
            return None
        weights = 1.0 if self.used.weights is None else self.used.weights
        return absorbed.leverage(self.used.chunk.values, weights) - weights / self.model.mass

    @cached_property
    def singletons(self) -> Array | None:
        """Which rows are alone in an absorbed level, and so have no part in the slopes."""
        absorbed, values = self.model.design.absorbed, self.used.chunk.values
        return absorbed.is_singleton(values) if absorbed and absorbed.singletons else None

    @cached_property
    def own_leverage(self) -> Array:
        return self.lengths if self.used.weights is None else self.lengths * self.used.weights

    @cached_property
    def leverage(self) -> Array:
        own = self.own_leverage
        return own if self.absorbed is None else np.minimum(own + self.absorbed, 1)

    @cached_property
    def weighted(self) -> Array:
        weights = self.used.weights
        return self.residuals if weights is None else self.residuals * np.sqrt(weights)

    @cached_property
    def room(self) -> Array:
        """1 − leverage; NaN for a pinned row, which the others cannot predict."""
        room: Array = 1 - self.leverage
        if len(room) and room.min() < PINNED:
            room[room < PINNED] = np.nan
        return room

    @cached_property
    def held_out(self) -> Array:
        """The weighted residual that the row would have if it were left out."""
        return np.asarray(self.weighted / self.room)

    def squares_of(self, misses: Array) -> Array:
        """No other row can predict a singleton, so it is left out of held-out errors."""
        squares: Array = np.square(misses)
        if self.singletons is not None:
            squares[self.singletons] = 0
        return squares

    @cached_property
    def held_out_squares(self) -> Array:
        return self.squares_of(self.held_out)

    @cached_property
    def press(self) -> float:
        """Their sum; NaN if some row is pinned."""
        squares, counts = self.held_out_squares, self.used.counts
        return float(squares.sum() if counts is None else squares @ counts)

    @cached_property
    def fitted(self) -> Array:
        return np.asarray(self.block.target - self.residuals)


@dataclass(frozen=True)
class Measurer:
    spec: Spec
    model: Model
    variables: Mapping[Key, Column]
    """The table's columns."""

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.model.design, self.variables)

    @cached_property
    def whitener(self) -> Whitener:
        return Whitener(self.model)

    def measure(self, chunk: Chunk) -> Measures:
        used = usable(self.spec, chunk, gapless=not self.model.totals.dropped.count)
        block = self.encoder.encode(used.chunk)
        coordinates, lengths, residuals = self.whitener.apply(block.matrix)
        return Measures(used, block, coordinates, lengths, residuals, self.model)

    def studentized(self, rows: Measures) -> Array:
        """Each residual over the SD that the other rows give it."""
        model = self.model
        if model.df < 2 or not model.has_noise:
            return np.full(len(rows.residuals), np.nan)
        rest = (model.residual - rows.weighted * rows.held_out) / (model.df - 1)
        rest[rest <= 1e-14 * model.noise**2] = np.nan
        return np.asarray(rows.weighted / np.sqrt(rest * rows.room))

    def cooks_distance(self, rows: Measures) -> Array:
        model = self.model
        if not model.has_noise:
            return np.full(len(rows.residuals), np.nan)
        return np.asarray(np.square(rows.held_out / model.noise) * rows.leverage / model.size)

    def pulls(self, rows: Measures) -> Array:
        """How far each row moves the orthonormal columns' coefficients."""
        weights = rows.used.weights
        force = rows.held_out if weights is None else rows.held_out * np.sqrt(weights)
        return np.asarray(self.whitener.full(rows.coordinates) * force)
