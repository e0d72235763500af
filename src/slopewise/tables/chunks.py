"""All that the statistics see of a table: chunks of NumPy arrays, and a fold over them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np

from slopewise.arrays import Array, union
from slopewise.tables.columns import Column, Key

CHUNK_ROWS = 65_536
_SEED = 1973
Summary = TypeVar("Summary")


@dataclass(frozen=True)
class Chunk:
    values: Mapping[Key, Array]
    rows: range | Array
    """Row numbers in the whole table, rising."""

    def __len__(self) -> int:
        return len(self.rows)

    def numbers(self, places: Array | None = None) -> Array:
        if not isinstance(self.rows, range):
            return self.rows if places is None else self.rows[places]
        start = self.rows.start
        return np.arange(start, self.rows.stop) if places is None else places + start

    def places_of(self, rows: Array) -> Array:
        """Where those of the sorted `rows` that are in this chunk stand."""
        if isinstance(self.rows, range):
            start, stop = rows.searchsorted((self.rows.start, self.rows.stop))
            return rows[start:stop] - self.rows.start
        places = self.rows.searchsorted(rows)
        places = places[: places.searchsorted(len(self))]
        return np.asarray(places[self.rows[places] == rows[: len(places)]])

    def at(self, places: Array) -> "Chunk":
        return Chunk({key: held[places] for key, held in self.values.items()}, self.numbers(places))

    def between(self, start: int, end: int) -> "Chunk":
        return Chunk({k: held[start:end] for k, held in self.values.items()}, self.rows[start:end])

    def split(self, size: int) -> Iterator["Chunk"]:
        if len(self) <= size:
            yield self
            return
        yield from (self.between(start, start + size) for start in range(0, len(self), size))


def concatenated(chunks: Sequence[Chunk]) -> Chunk:
    if len(chunks) == 1:
        return chunks[0]
    values = {key: np.concatenate([c.values[key] for c in chunks]) for key in chunks[0].values}
    return Chunk(values, np.concatenate([chunk.numbers() for chunk in chunks]))


class Table(Protocol):
    @property
    def columns(self) -> Mapping[Key, Column]: ...

    @property
    def whole(self) -> Chunk | None:
        """All the rows, where they are at hand: one group of a larger table, or a small table."""

    def __len__(self) -> int: ...

    def fold(
        self,
        summarise: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
        size: int = CHUNK_ROWS,
    ) -> Summary:
        """Summarise every chunk and merge the summaries in row order, wherever the rows are."""

    def head(self, rows: int) -> Chunk:
        """Up to `rows` rows from the start."""

    def take(self, rows: Array) -> Chunk:
        """The rows with these sorted numbers."""

    def only(self, rows: Chunk) -> Self:
        """The table that has just these of its rows."""


def spread_rows(table: Table, count: int) -> Array:
    """The number of one row at random from each of `count` equal stretches of the table."""
    steps = np.arange(count) + np.random.default_rng(_SEED).random(count)
    places = union((steps * (len(table) / count)).astype(np.int64))
    return places + 1 if table.whole is None else table.whole.numbers(places)
