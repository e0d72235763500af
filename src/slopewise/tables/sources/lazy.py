"""Typed tables that are read as needed: Parquet, Arrow and JSON files, and lazy frames."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

import polars as pl

from slopewise.errors import DataError
from slopewise.tables.execution.pieces import Piece, Pieces, piece_of
from slopewise.tables.names import Headers
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources import dictionaries
from slopewise.tables.sources.frames import cells_of
from slopewise.tables.sources.inputs import File
from slopewise.tables.sources.source import HEAD_ROWS, Part, Selection, Source
from slopewise.tables.typing.dialect import Dialect
from slopewise.words import listed, shortened

PART_CELLS = 2_000_000


@contextmanager
def _polars_errors(file: File | None) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = shortened(str(error).partition("\n")[0], 200)
        raise DataError(
            f"Cannot read {file.name if file else 'the frame'}: {reason}. "
            "It is damaged, cut short or malformed: export it again."
        ) from error
    finally:
        if file:
            file.require_unchanged()


class LazySource(Source):
    def __init__(
        self,
        frame: pl.LazyFrame,
        options: ReadOptions,
        file: File | None = None,
        *,
        sliceable: bool = False,
        read_levels: dictionaries.Reader | None = None,
    ) -> None:
        self._file, self._sliceable, self._read_levels = file, sliceable, read_levels
        self.dialect = Dialect(options)
        with _polars_errors(file):
            schema = frame.collect_schema()
            self.estimated_rows = frame.select(pl.len()).collect().item() if file else 10**6
        self.headers = Headers([name.strip() for name in schema])
        renamed = dict(zip(schema, self.headers.names, strict=True))
        self._frame = frame.rename(renamed)
        self.units = {h: "days" for name, h in renamed.items() if schema[name] == pl.Duration}
        self._categories = {h for name, h in renamed.items() if schema[name] == pl.Categorical}
        self._levels: dict[str, pl.Enum | None] = {}

    def _select(self, headers: Sequence[str]) -> pl.LazyFrame:
        # By position, since Polars reads a name such as "*" or "^a$" as a pattern.
        return self._frame.select(map(self._column, headers))

    def _column(self, header: str) -> pl.Expr:
        place = self.headers.place[header]
        if self._file and self._read_levels and header in self._categories - self._levels.keys():
            with _polars_errors(self._file), suppress(ImportError):
                self._levels[header] = self._read_levels(self._file.path, place)
        levels = self._levels.get(header)
        return pl.nth(place).cast(pl.String).cast(levels) if levels else pl.nth(place)

    def read(self, selection: Selection) -> Pieces:
        pieces = super().read(selection)
        unread = self._categories - self._levels.keys() if self._read_levels else ()
        if by_name := [header for header in selection.needed if header in unread]:
            note = f"The levels of {listed(by_name)} are sorted by name."
            self.notes = [*self.notes, f"{note} To keep the file's order, install pyarrow."]
        return pieces

    def head(self, headers: Sequence[str]) -> Piece:
        return _collect(self._select(headers).head(HEAD_ROWS), self._file)

    def parts(self, selection: Selection) -> Iterator[Part]:
        frame = self._select(selection.headers)
        size = max(1000, PART_CELLS // len(selection.headers))
        if self._sliceable:
            for start in range(0, self.estimated_rows, size):
                yield partial(_collect, frame.slice(start, size), self._file)
            return
        with _polars_errors(self._file):
            for batch in frame.collect_batches(chunk_size=size):
                yield partial(_piece, batch)


class LazyFrameSource(LazySource):
    """A user's own query. It has no `paths`, since its files alone would not give its rows."""

    @property
    def inputs(self) -> tuple[str, ...]:
        found: list[str] = []
        # Polars's printed plan cuts a list of files short; only this unstable walk has them all.
        with suppress(AttributeError, pl.exceptions.PolarsError):
            plan = self._frame._ldf.visit()
            nodes = [plan.get_node()]
            while nodes:
                plan.set_node(nodes.pop())
                if inputs := plan.get_inputs():
                    nodes += inputs
                    continue
                with suppress(NotImplementedError):
                    found += map(str, getattr(plan.view_current_node(), "paths", ()))
        return tuple(found)


def _collect(frame: pl.LazyFrame, file: File | None) -> Piece:
    with _polars_errors(file):
        return _piece(frame.collect())


def _piece(frame: pl.DataFrame) -> Piece:
    return piece_of({series.name: cells_of(series) for series in frame}, len(frame))


def scanned(
    scan: Callable[[IO[bytes]], pl.LazyFrame | pl.DataFrame],
    file: File,
    names: Sequence[str],
    options: ReadOptions,
    *,
    sliceable: bool = False,
    read_levels: dictionaries.Reader | None = None,
) -> LazySource:
    with _polars_errors(file), open(file.path, "rb") as stream:
        frame = scan(stream).lazy()
    return LazySource(frame, options, file, sliceable=sliceable, read_levels=read_levels)


# These two are scanned by path, so that a Dask worker can read its own slice.
parquet = partial(
    scanned,
    lambda stream: pl.scan_parquet(stream.name, glob=False),
    sliceable=True,
    read_levels=dictionaries.in_parquet,
)
arrow = partial(
    scanned,
    lambda stream: pl.scan_ipc(stream.name, glob=False),
    sliceable=True,
    read_levels=dictionaries.in_arrow_file,
)
arrow_stream = partial(scanned, pl.read_ipc_stream, read_levels=dictionaries.in_arrow_stream)
