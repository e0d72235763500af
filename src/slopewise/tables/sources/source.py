"""What every kind of input offers."""

import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from slopewise.arrays import Array
from slopewise.tables.execution.pieces import LocalPieces, Piece, Pieces
from slopewise.tables.execution.threads import in_order
from slopewise.tables.names import Headers
from slopewise.tables.typing.dialect import Dialect

Part = Callable[[], Piece]
HEAD_ROWS = 1000
_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


@dataclass(frozen=True)
class Selection:
    """The columns to read."""

    needed: tuple[str, ...]
    spare: tuple[str, ...] = ()
    """Read in case a check wants them; a fault in one stops nothing."""
    verbatim: frozenset[str] = frozenset()
    """Keep these as written, even where they look like numbers."""
    every_row: bool = False
    """Keep a row of empty cells, as a job must that answers row for row."""

    @property
    def headers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.needed + self.spare))


class Source(ABC):
    headers: Headers
    dialect: Dialect
    paths: tuple[str, ...] = ()
    notes: Sequence[str] = ()
    preamble: tuple[str, ...] = ()
    """The title and comment lines that were skipped above the data."""
    units: Mapping[str, str] = {}
    """Units from a units row or from the data's own type, by header."""
    estimated_rows: int = 0
    sheets: Sequence[str] = ()
    """The others that a workbook has."""

    @abstractmethod
    def head(self, headers: Sequence[str]) -> Piece:
        """The first rows, to see what kind of thing each column holds."""

    @abstractmethod
    def parts(self, selection: Selection) -> Iterator[Part]:
        """Independent jobs that each read a run of rows."""

    def read(self, selection: Selection) -> Pieces:
        if scheduler := self.dialect.options.scheduler:
            from slopewise.tables.execution.on_dask import DaskPieces, delayed

            return DaskPieces.collect([delayed(p)() for p in self.parts(selection)], scheduler)
        # Two at a time, so that one is being parsed while another is read or stored.
        return LocalPieces.collect(in_order(operator.call, self.parts(selection), 2))

    def row_names(self, rows: Array) -> list[str] | None:
        """Names that the source itself gives its rows, as a pandas index does."""
        return None

    @property
    def usable(self) -> Sequence[str]:
        """The columns that have a name and exist in every row. A stored pandas index has none."""
        return [header for header in self.headers.named if not _INDEX.fullmatch(header)]

    @property
    def inputs(self) -> tuple[str, ...]:
        """The files that are read, which no output may replace."""
        return self.paths
