"""Chunks of a table as blocks of working columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slopewise.arrays import Array
from slopewise.caching import cached_property
from slopewise.errors import DataError
from slopewise.formula.expressions import Expression, columns_of, evaluate, spelled
from slopewise.model.design import Design
from slopewise.model.matrix import Matrix
from slopewise.shell import option
from slopewise.tables.chunks import Chunk
from slopewise.tables.columns import Column, Key
from slopewise.words import exact, listed

_BLOCK_CELLS, _LARGEST_BLOCK_CELLS = 2**19, 2**22
_FEWEST_ROWS = 8400
REMEDY = "Correct the data, change the formula, or leave such rows out with {without}."


@dataclass(frozen=True)
class Block:
    matrix: Matrix
    """The dense design columns, then the target as the last dense column."""
    bases: list[Array]
    codes: dict[Key, Array]
    target: Array
    """As observed: only the matrix has absorbed effects taken out."""


@dataclass(frozen=True)
class Encoder:
    design: Design
    columns: Mapping[Key, Column]
    """The table's columns, whose levels may be more than the design's."""

    @property
    def chunk_rows(self) -> int:
        """Few enough rows to stay in the processor's cache, yet enough to outweigh each call."""
        coding = self.design.coding
        rows = max(_FEWEST_ROWS, _BLOCK_CELLS // (len(coding.dense) + 1))
        return min(rows, _LARGEST_BLOCK_CELLS // len(coding.dense))

    def lean_chunk_rows(self, times: int) -> int:
        """For a pass that holds several times the arrays of the first."""
        return max(min(_FEWEST_ROWS, self.chunk_rows), self.chunk_rows // times)

    @cached_property
    def recodings(self) -> dict[Key, Array | None]:
        """From the table's codes to the design's; -1 for a missing or unknown level."""
        recodings: dict[Key, Array | None] = {}
        for key, levels in self.design.coding.levels.items():
            code = {level: place for place, level in enumerate(levels)}
            theirs = self.columns[key].levels
            recoded = [*(code.get(level, -1) for level in theirs), -1]
            recodings[key] = None if theirs == levels else np.array(recoded)
        return recodings

    @cached_property
    def _permutation(self) -> Array | None:
        """Takes a matrix's own columns to the design's, with the target last."""
        coding = self.design.coding
        return np.argsort([*coding.dense, len(coding.all), *coding.wide]) if coding.wide else None

    def in_design_order(self, columns: Array) -> Array:
        return columns if self._permutation is None else columns[self._permutation]

    def full_columns(self, block: Block) -> Array:
        """Every design column as a dense column, the target last."""
        return self.in_design_order(block.matrix.spread_out())

    def codes(self, chunk: Chunk) -> dict[Key, Array]:
        return {
            key: chunk.values[key] if recode is None else recode[chunk.values[key]]
            for key, recode in self.recodings.items()
        }

    def encode(self, chunk: Chunk, *, target: bool = True) -> Block:
        design, coding, values = self.design, self.design.coding, chunk.values
        codes = self.codes(chunk)
        dense = np.empty((len(coding.dense) + 1, len(chunk)))
        bases = [
            axis.working(evaluate(base, values), None if home is None else dense[home])
            for base, axis, home in zip(coding.bases, design.axes, self.homes, strict=True)
        ]
        splines = design.spline_columns(values)
        for row in self._products:
            column = coding.all[coding.dense[row]]
            factors = [bases[base] for base, power in column.powers for _ in range(power)]
            factors += [splines[spline][piece] for spline, piece in column.pieces]
            factors += [codes[key] == level for key, level in column.levels]
            dense[row] = factors[0] if factors else 1
            for factor in factors[1:]:
                dense[row] *= factor
        if target:
            design.target.working(evaluate(design.formula.target, values), dense[-1])
        else:
            dense[-1] = 0
        if design.absorbed:
            block = Block(Matrix(dense), [base.copy() for base in bases], codes, dense[-1].copy())
            design.absorbed.take_out(dense, values)
            return block
        if not coding.wide:
            return Block(Matrix(dense), bases, codes, dense[-1])
        key, first = coding.all[coding.wide[0]].levels[0]
        width = len(coding.wide)
        wide = np.where(codes[key] < first, width, codes[key] - first).astype(np.intp)
        return Block(Matrix(dense, wide, width), bases, codes, dense[-1])

    @cached_property
    def homes(self) -> list[int | None]:
        """The dense column that is each base as it stands, so that it is written only once."""
        coding = self.design.coding
        row_of = {place: row for row, place in enumerate(coding.dense)}
        places = (coding.place_of(((base, 1),)) for base in range(len(coding.bases)))
        return [None if place is None else row_of[place] for place in places]

    @cached_property
    def _products(self) -> list[int]:
        homes = set(self.homes)
        return [row for row in range(len(self.design.coding.dense)) if row not in homes]


def refuse_undefined(expressions: list[Expression], chunk: Chunk, remedy: str) -> None:
    """Name the first cell that is infinite or outside a function's domain, if there is one."""
    for expression in expressions:
        places = np.flatnonzero(~np.isfinite(evaluate(expression, chunk.values)))
        if not len(places):
            continue
        rows = chunk.numbers(places[:100])
        cells = {name: chunk.values[name][places[0]] for name in columns_of(expression)}
        if infinite := [name for name, value in cells.items() if np.isinf(value)]:
            problem = f"{infinite[0]} is infinite in row {rows[0]}"
        else:
            stated = listed(f"{name} is {exact(value)}" for name, value in cells.items())
            problem = f"{spelled(expression, str)} has no value in row {rows[0]}, where {stated}"
        without = option("--without", ",".join(map(str, rows[:10])))
        raise DataError(f"{problem}. {remedy.format(without=without)}")
