"""A table's rows in pieces, as read, and the fold that every computation uses."""

from collections import ChainMap, Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import polars as pl

from slopewise import progress
from slopewise.arrays import Array
from slopewise.errors import DataError
from slopewise.tables.cells import Cells
from slopewise.tables.chunks import Summary
from slopewise.tables.execution.spool import Spool
from slopewise.tables.execution.threads import fold_on_threads


@dataclass(frozen=True)
class Fault:
    """A malformed row. Only the collector knows how many rows and lines came before it."""

    row: int
    line: int
    problem: str


@dataclass
class Receipt:
    """What reading a piece met, small enough to travel from a worker."""

    rows: int
    lines: int = 0
    unsettled: frozenset[str] = frozenset()
    """Headers whose cells are not yet floats."""
    skipped: Counter[str] = field(default_factory=Counter)
    missing: dict[str, dict[str, int]] = field(default_factory=dict)
    labels: dict[int, str] = field(default_factory=dict)
    """Labels such as "Total", by the place of their row in the piece."""
    fault: Fault | None = None
    starts: tuple[str, int] | None = None
    """The file that starts here, and the lines above its first row."""


@dataclass(frozen=True)
class Piece:
    cells: Mapping[str, Cells]
    receipt: Receipt
    first: int = 1
    """The number of its first row in the whole table."""
    pick: Callable[[str, Array], Cells] | None = None
    """A way to get a few rows of a column without converting all of it."""

    def take(self, header: str, places: Array) -> Cells:
        return self.pick(header, places) if self.pick else self.cells[header][places]

    def adding(self, cells: Mapping[str, Cells]) -> "Piece":
        return replace(self, cells=ChainMap(cells, self.cells))  # type: ignore[arg-type]


def piece_of(cells: Mapping[str, Cells], rows: int) -> Piece:
    unsettled = frozenset(name for name, held in cells.items() if isinstance(held, pl.Series))
    return Piece(cells, Receipt(rows, rows, unsettled))


class Pieces(Protocol):
    @property
    def receipts(self) -> Sequence[Receipt]: ...

    def fold(
        self, summarise: Callable[[Piece], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary: ...

    def first(self, summarise: Callable[[Piece], Summary]) -> Summary:
        """Summarise only the first piece that has rows."""

    def adding(self, derive: Callable[[Piece], Mapping[str, Cells]]) -> "Pieces":
        """The same rows with further columns, computed once."""

    def __iter__(self) -> Iterator[Piece]: ...

    def __reversed__(self) -> Iterator[Piece]: ...


class Numbering:
    """Counts rows and lines as pieces arrive, to number rows and to place a fault."""

    def __init__(self) -> None:
        self._rows, self._lines, self._file = 0, 0, ""

    def admit(self, receipt: Receipt) -> int:
        if receipt.starts:
            self._file, self._lines = receipt.starts
        if fault := receipt.fault:
            place = f"line {self._lines + fault.line} of {self._file}"
            raise DataError(f"Row {self._rows + fault.row} ({place}) {fault.problem}")
        first = self._rows + 1
        self._rows += receipt.rows
        progress.announce(f"Reading: {self._rows:,} rows")
        self._lines += receipt.lines
        return first


class LocalPieces:
    """Pieces on this machine: in memory while they are small, then in a private file."""

    def __init__(self, pieces: Sequence[Piece], spool: Spool | None = None) -> None:
        self._pieces, self._spool = pieces, spool
        self.receipts = [piece.receipt for piece in pieces]

    @classmethod
    def collect(cls, pieces: Iterable[Piece]) -> "LocalPieces":
        spool, numbering = Spool(), Numbering()
        kept = [
            replace(piece, first=numbering.admit(piece.receipt), cells=spool.keep(piece.cells))
            for piece in pieces
        ]
        return cls(kept, spool)

    def fold(
        self, summarise: Callable[[Piece], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        return fold_on_threads(summarise, merge, self._pieces)

    def first(self, summarise: Callable[[Piece], Summary]) -> Summary:
        return summarise(next(piece for piece in self._pieces if piece.receipt.rows))

    def adding(self, derive: Callable[[Piece], Mapping[str, Cells]]) -> "LocalPieces":
        keep = self._spool.keep if self._spool else dict
        return LocalPieces([p.adding(keep(derive(p))) for p in self._pieces], self._spool)

    def __iter__(self) -> Iterator[Piece]:
        return iter(self._pieces)

    def __reversed__(self) -> Iterator[Piece]:
        return reversed(self._pieces)
