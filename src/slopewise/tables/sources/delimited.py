"""A CSV or TSV file: its encoding, separator and layout, and how it splits into parts."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, pairwise

from slopewise import limits
from slopewise.errors import DataError
from slopewise.tables.execution.pieces import Piece
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.blocks import BlockReader, decoded, split_rows
from slopewise.tables.sources.body import Body
from slopewise.tables.sources.inputs import COPY_BYTES, File, line_too_long, private_copy
from slopewise.tables.sources.layout import SEARCHED_ROWS, find_layout
from slopewise.tables.sources.source import HEAD_ROWS, Part, Selection, Source
from slopewise.tables.typing import numerals
from slopewise.tables.typing.dialect import Dialect

PART_BYTES = 12 * 2**20
_HEAD_BYTES = 2**16
_TAIL_BYTES = 2**14
_CLUE_CELLS = 5000
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}


class DelimitedSource(Source):
    def __init__(self, file: File, names: Sequence[str], options: ReadOptions) -> None:
        self._file, notes = _as_utf8(file)
        start = self._whole_lines(0, _HEAD_BYTES, at_least=30)
        mark = 3 if start.startswith(b"\xef\xbb\xbf") else 0
        lines = list(io.StringIO(decoded(start[mark:], file.name)[0], newline=""))
        self._separator = options.separator or _separator(lines)
        rows, ends, _ = split_rows(islice(lines, 5 * HEAD_ROWS), self._separator)
        layout = find_layout(rows[: 2 * SEARCHED_ROWS], names, options, file.name)
        self.headers, self.units = layout.headers, layout.units
        self.preamble = layout.preamble
        self._lines_above = ends[layout.body - 1] if layout.body else 0
        above = start[mark:].splitlines(keepends=True)[: self._lines_above]
        self._start = mark + sum(map(len, above))
        self._head = rows[layout.body : layout.body + HEAD_ROWS]
        clues = islice((cell for row in self._head for cell in row), _CLUE_CELLS)
        decimal = options.decimal or numerals.decimal_mark_of(clues)
        self.dialect = Dialect(options, False, decimal, semicolons=self._separator == ";")
        self.estimated_rows = len(lines) * self._file.size // len(start)
        if self._separator != "," and len(self.headers.names) > 1 and not options.separator:
            notes.append(f"Cells are separated by {_SEPARATORS.get(self._separator, 'spaces')}.")
        if decimal == "," and not options.decimal:
            notes.append("A comma is read as the decimal mark.")
        self.notes = [*notes, *layout.notes]

    def _whole_lines(self, start: int, size: int, at_least: int) -> bytes:
        """About `size` bytes that end with a line, and more if the lines are long."""
        while True:
            content = self._file.read(start, size)
            if start + len(content) >= self._file.size or len(content) < size:
                return content
            ends = max(content.count(b"\n"), content.count(b"\r"))
            end = max(content.rfind(b"\n"), content.rfind(b"\r", 0, -1)) + 1
            if size - end > limits.LINE_BYTES:
                raise line_too_long(self._file.name)
            if end and (ends >= at_least or size >= 2 * limits.LINE_BYTES):
                return content[:end]
            size *= 2

    def head(self, headers: Sequence[str]) -> Piece:
        whole = self.estimated_rows <= len(self._head) + self._lines_above + 1
        return Body(self.headers, self.dialect, Selection((), tuple(headers))).piece(
            self._head, closing=whole
        )

    def parts(self, selection: Selection) -> Iterator[Part]:
        size = self._file.size
        cuts = [self._start]
        if size > 4 * _TAIL_BYTES + self._start:
            near = [*range(self._start + PART_BYTES, size - 2 * _TAIL_BYTES, PART_BYTES)]
            cuts += filter(None, map(self._row_start, [*near, size - _TAIL_BYTES]))
        numeric: frozenset[str] = frozenset()
        if len(cuts) > 1:
            numeric = frozenset(selection.headers) - self.head(selection.headers).receipt.unsettled
        reader = BlockReader(Body(self.headers, self.dialect, selection), self._separator, numeric)
        for start, end in pairwise(sorted({*cuts, size}) if size > self._start else [size, size]):
            starts = (self._file.name, self._lines_above) if start == self._start else None
            yield partial(_read_part, self._file, start, end, reader, starts)

    def _row_start(self, near: int) -> int | None:
        """The start of a row soon after `near`, and not of a line inside a quoted cell."""
        lines = self._whole_lines(near, _TAIL_BYTES // 2, at_least=20).splitlines(keepends=True)
        texts = [line.decode(errors="replace") for line in lines[:200]]
        for count in range(1, min(100, len(lines))):
            rows, ends, _ = split_rows(texts[count : count + 50], self._separator)
            regular = len(rows) >= 3 and {len(row) for row in rows[:3]} == {len(self.headers.names)}
            if regular and not "".join(texts[count : count + ends[0]]).count('"') % 2:
                return near + sum(map(len, lines[:count]))
        return None if any(b'"' in line for line in lines) else near + len(lines[0])


def _read_part(
    file: File, start: int, end: int, reader: BlockReader, starts: tuple[str, int] | None
) -> Piece:
    content = file.read(start, end - start)
    file.require_unchanged()
    piece = reader.piece(content, file.name, closing=end == file.size)
    piece.receipt.starts = starts
    return piece


def _as_utf8(file: File) -> tuple[File, list[str]]:
    start = file.read(0, _HEAD_BYTES)
    if len(start) < file.size:
        # Two plain bytes at an even length end a whole character, in UTF-8 and UTF-16 alike.
        ends = (n for n in range(len(start), 0, -2) if start[n - 2 : n].isascii())
        start = start[: next(ends, 0)]
    encoding = decoded(start, file.name)[1]
    if encoding == "utf_8":
        return file, []
    try:
        with open(file.path, encoding=encoding, newline="") as stream:
            blocks = iter(partial(stream.read, COPY_BYTES), "")
            copy = private_copy(file.name, (block.encode() for block in blocks))
    except UnicodeError as error:
        raise DataError(f"{file.name} mixes text encodings. Save it again as UTF-8.") from error
    return copy, [f"The text is read as {'Windows-1252' if encoding == 'cp1252' else 'UTF-16'}."]


def _separator(lines: Sequence[str]) -> str:
    if stated := re.fullmatch(r"sep=(.)\s*", lines[0] if lines else ""):
        return stated[1]
    # Titles and footnotes mislead the sniffer, so it sees the middle of the text, and of a
    # quoted cell nothing but its place.
    text = re.sub(r'"[^"]*"', "q", "".join(lines[:SEARCHED_ROWS]))
    marked = [line for line in text.splitlines() if re.search("[\t;|,]", line) and line[0] != "#"]
    for keep in (20, 4, 2, 1):
        skip = max(0, len(marked) - keep + 1) // 2
        sniffer = csv.Sniffer()
        sniffer.preferred = list(_SEPARATORS)
        sample = "\n".join(re.sub(r"[^\t;|,]+", "a", line) for line in marked[skip : skip + keep])
        try:
            return sniffer.sniff(sample, "".join(_SEPARATORS)).delimiter
        except csv.Error:
            continue
    return " " if any(re.search(r"\d +[-+\d]", line) for line in lines[:50]) else ","
