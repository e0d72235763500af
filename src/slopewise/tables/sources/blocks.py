"""Parsing a run of CSV lines: by Polars where they are regular, row by row where they are not."""

import csv
import io
import threading
from collections.abc import Iterable
from dataclasses import dataclass

import charset_normalizer
import numpy as np
import polars as pl

from slopewise import limits
from slopewise.errors import DataError
from slopewise.tables.cells import Cells
from slopewise.tables.execution.pieces import Fault, Piece
from slopewise.tables.sources.body import Body
from slopewise.tables.sources.grid import Row
from slopewise.tables.sources.inputs import line_too_long
from slopewise.tables.typing.numerals import may_hide_thousands

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_UNCLOSED_QUOTE = "has a quote that is not closed where its cell ends. Correct the quotes."
_CACHED_BYTES = 2**20
_FIELD_LIMIT_RAISED = threading.Lock()


def decoded(content: bytes, name: str) -> tuple[str, str]:
    """The text and its encoding."""
    # A sample of no bytes turns off the scoring, which takes a table's symbols for noise. That
    # leaves a byte order mark, then valid UTF-8, which is never an accident, then Windows-1252.
    found = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if found is None:
        raise DataError(f"{name} is not a table in a known format. Save it as CSV in UTF-8.")
    return str(found), found.encoding


def split_rows(lines: Iterable[str], separator: str) -> tuple[list[Row], list[int], str | None]:
    """The rows, the line on which each ends, and what stopped the reading early."""
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    ends = []
    # The limit on a cell's length is the whole process's, so it is put back.
    with _FIELD_LIMIT_RAISED:
        usual = csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
        try:
            for row in reader:
                rows.append(row)
                ends.append(reader.line_num)
        except csv.Error:
            return rows, ends, _UNCLOSED_QUOTE
        finally:
            csv.field_size_limit(usual)
    return rows, ends, None


@dataclass(frozen=True)
class BlockReader:
    body: Body
    separator: str
    numeric: frozenset[str]
    """Columns that hold plain numbers in the first rows, and probably throughout."""
    worded: frozenset[str]
    """Leading columns of text, where a total would have its label."""

    def piece(self, content: bytes, name: str, *, closing: bool) -> Piece:
        _refuse_long_lines(content, name)
        if not closing and self.separator != " " and (piece := self._regular(content)):
            return piece
        lines = io.StringIO(decoded(content, name)[0], newline="")
        rows, ends, problem = split_rows(lines, self.separator)
        piece = self.body.piece(rows, closing=closing and not problem, lines=ends)
        if problem and not piece.receipt.fault:
            piece.receipt.fault = Fault(piece.receipt.rows + 1, piece.receipt.lines + 1, problem)
        return piece

    def _regular(self, content: bytes) -> Piece | None:
        """The block, if every line is an ordinary row of data."""
        selection, names = self.body.selection, self.body.headers.names
        wanted = {names[0], names[-1], *self.worded, *selection.headers}
        numeric = self.numeric - selection.verbatim
        if not self.body.points_are_decimal and b"." in content:
            numeric = frozenset()
        frame = self._parse(content, wanted, numeric) if numeric else None
        if frame is None:
            frame = self._parse(content, wanted, frozenset())
        if frame is None or self._has_odd_rows(frame, content):
            return None
        columns, mark = self._columns(frame), self.body.dialect.decimal
        if doubtful := {
            header
            for header, cells in columns.items()
            if isinstance(cells, np.ndarray) and may_hide_thousands(cells, mark)
        }:
            if (texts := self._parse(content, doubtful, frozenset())) is None:
                return None
            columns |= self._columns(texts)
        piece = self.body.settled(columns, len(frame))
        if b'"' in content:
            piece.receipt.lines = content.count(b"\n")
        return piece

    def _columns(self, frame: pl.DataFrame) -> dict[str, Cells]:
        names = self.body.headers.names
        return {names[int(c.name)]: c if c.dtype == pl.String else c.to_numpy() for c in frame}

    def _parse(
        self, content: bytes, wanted: set[str], numeric: frozenset[str]
    ) -> pl.DataFrame | None:
        names = self.body.headers.names
        schema = {str(p): pl.Float64 if n in numeric else pl.String for p, n in enumerate(names)}
        # Polars takes text that starts with "x^" for a zlib stream.
        padded = content.startswith(b"x")
        try:
            frame = pl.scan_csv(
                b"\n" + content if padded else content,
                skip_lines=int(padded),
                has_header=False,
                separator=self.separator,
                schema=schema,
                decimal_comma=self.body.dialect.decimal == "," and self.separator != ",",
            )
            return frame.select(pl.nth([p for p, n in enumerate(names) if n in wanted])).collect()
        except pl.exceptions.PolarsError:
            return None

    def _has_odd_rows(self, frame: pl.DataFrame, content: bytes) -> bool:
        first, width = frame.to_series(), len(self.body.headers.names)
        if first.dtype == pl.String:
            odd = r'^\s*$|^\s*#|^\s+"'
            headings = self.body.heading_starts
            if first.str.contains(odd).any() or any((first == cell).any() for cell in headings):
                return True
        if first.has_nulls() and frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
            return True
        if b'"' in content and f'{self.separator} "'.encode() in content:
            return True
        # Polars pads a short row, and sees a long one only when it reads every column.
        separator = self.separator.encode()
        if not frame.to_series(-1).has_nulls() and (
            frame.width == width or _count(content, separator) == (width - 1) * len(frame)
        ):
            return False
        return _skeleton(content, separator) != (separator * (width - 1) + b"\n") * len(frame)


def _count(content: bytes, mark: bytes) -> int:
    """Several times as fast as `bytes.count`, and other threads can run meanwhile."""
    parts = np.array_split(np.frombuffer(content, np.uint8), len(content) // _CACHED_BYTES + 1)
    return sum(int(np.count_nonzero(part == ord(mark))) for part in parts)


def _skeleton(content: bytes, separator: bytes) -> bytes:
    """Only the separators and line ends that stand outside quotes."""
    marks = content.translate(None, bytes(set(range(256)) - set(separator + b'"\n')))
    # Most pairs of quotes are now empty, and removing those first leaves little to split.
    return b"".join(marks.replace(b'""', b"").split(b'"')[::2])


def _refuse_long_lines(content: bytes, name: str) -> None:
    start = 0
    while len(content) - start > limits.LINE_BYTES:
        stop = start + limits.LINE_BYTES + 1
        end = content.rfind(b"\n", start, stop)
        if end < 0 and (end := content.rfind(b"\r", start, stop)) < 0:
            raise line_too_long(name)
        start = end + 1
