"""A CSV or TSV file: its encoding, separator and layout, and how it splits into parts."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, pairwise

from slopewise import limits
from slopewise.errors import DataError
from slopewise.formula.expressions import as_category
from slopewise.tables.execution.pieces import Piece
from slopewise.tables.names import aliases, loosely
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.blocks import BlockReader, decoded, split_rows
from slopewise.tables.sources.body import Body
from slopewise.tables.sources.grid import is_value
from slopewise.tables.sources.inputs import COPY_BYTES, File, line_too_long, private_copy
from slopewise.tables.sources.layout import SEARCHED_ROWS, find_layout, is_position
from slopewise.tables.sources.source import HEAD_ROWS, Part, Selection, Source
from slopewise.tables.typing import numerals
from slopewise.tables.typing.dialect import Dialect

PART_BYTES = 12 * 2**20
_HEAD_BYTES = 2**16
_TAIL_BYTES = 2**14
_ONE_PART_BYTES = 2**21
_QUOTED_BYTES = 2**20
_CLUE_CELLS = 5000
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}


class DelimitedSource(Source):
    def __init__(self, file: File, names: Sequence[str], options: ReadOptions) -> None:
        self._file, notes = _as_utf8(file)
        start = self._whole_lines(0, _HEAD_BYTES, at_least=30)
        mark = 3 if start.startswith(b"\xef\xbb\xbf") else 0
        lines = list(io.StringIO(decoded(start[mark:], file.name)[0], newline=""))
        self._separator = options.separator or _separator(lines, names)
        rows, ends, _ = split_rows(islice(lines, 5 * HEAD_ROWS), self._separator)
        top = rows[: 2 * SEARCHED_ROWS]
        written = [lines[start] for start in (0, *ends[: len(top)])[: len(top)]]
        layout = find_layout(top, names, options, file.name, written, self._separator)
        self.headers, self.units = layout.headers, layout.units
        self.preamble, self._layout = layout.preamble, layout
        self._lines_above = ends[layout.body - 1] if layout.body else 0
        above = start[mark:].splitlines(keepends=True)[: self._lines_above]
        self._start = mark + sum(map(len, above))
        self._head = rows[layout.body : layout.body + HEAD_ROWS]
        clues = islice((cell for row in self._head for cell in row), _CLUE_CELLS)
        decimal = options.decimal or numerals.decimal_mark_of(clues)
        commas = self._separator == "," and len(self.headers.names) > 1
        self.dialect = Dialect(options, False, decimal, self._separator == ";", commas=commas)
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
        rows = self._head
        return self._body(Selection((), tuple(headers))).piece(rows, closing=whole or [] in rows)

    def _body(self, selection: Selection) -> Body:
        return Body(self._layout, self.dialect, selection)

    def _refuse_numbered_periods(self, header: str) -> None:
        place = self.headers.place[header]
        cells = (row[place].strip() for row in self._head if place < len(row))
        if twins := numerals.merged_periods(filter(is_value, cells)):
            raise DataError(
                f"{header} has both {twins[0]} and {twins[1]}, which are one number but look like "
                f"two months or weeks. Write them as dates, such as {twins[0][:4]}-01, or write "
                f"{as_category(header)} if they are categories."
            )

    def parts(self, selection: Selection) -> Iterator[Part]:
        size, body = self._file.size, self._body(selection)
        for header in selection.needed:
            if header not in selection.verbatim:
                self._refuse_numbered_periods(header)
        cuts = [self._start]
        if size > 4 * _TAIL_BYTES + self._start and not self._is_small_with_gaps():
            near = [*range(self._start + PART_BYTES, size - 2 * _TAIL_BYTES, PART_BYTES)]
            cuts += filter(None, map(self._row_start, [*near, size - _TAIL_BYTES]))
        numeric = worded = frozenset[str]()
        if len(cuts) > 1:
            numeric = frozenset(selection.headers) - self.head(selection.headers).receipt.unsettled
            values = self._layout.grid.values
            worded = frozenset(h for h in body.label_columns if self.headers.place[h] not in values)
        reader = BlockReader(body, self._separator, numeric, worded)
        for start, end in pairwise(sorted({*cuts, size}) if size > self._start else [size, size]):
            starts = (self._file.name, self._lines_above) if start == self._start else None
            yield partial(_read_part, self._file, start, end, reader, starts)

    def _is_small_with_gaps(self) -> bool:
        """Such a file may hold a second table, which only the last part can leave out."""
        if self._file.size > min(_ONE_PART_BYTES, PART_BYTES):
            return False
        content = self._file.read(self._start, self._file.size).rstrip()
        return bool(re.search(rb"\n[ \t,;\r]*\n", content))

    def _row_start(self, near: int) -> int | None:
        """The start of a row soon after `near`, and not of a line inside a quoted cell."""
        content, mark = self._file.read(near, _QUOTED_BYTES), re.escape(self._separator.encode())
        start, plain = 0, rb'[^"\r\n%s]' % mark
        # Quotes in pairs change nothing. An odd run opens a cell if text follows it, and ends
        # one if text comes before it.
        odd = rb'"(?<=[^"]")(?:"")*+(?!")'
        if b'"' in content and (first := re.search(odd, content)):
            opens = re.match(plain, content[first.end() : first.end() + 1])
            if not opens or not re.search(rb"[\r\n]", content[: first.start()]):
                closing = rb'"(?<=[^" \r\n%s]")(?:"")*+(?=[\r\n%s])' % (mark, mark)
                opening = rb'(?<=[\r\n%s])(?="(?:"")*+%s)' % (mark, plain)
                if not (sure := re.search(closing + b"|" + opening, content)):
                    return None
                start = sure.end()
        cell = rb' *+(?:"(?:[^"]++|"")*+"|(?!"))[^\r\n%s]*+' % mark
        rest = rb"%s(?:%s%s)*+(?:\r?\n|\r(?=.))" % (cell, mark, cell)
        found = re.compile(rest if start else rb"[^\r\n]*+(?:\r?\n|\r(?=.))").match(content, start)
        return near + found.end() if found else None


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


def _separator(lines: Sequence[str], names: Sequence[str]) -> str:
    """The one that splits the most lines into the same number of cells, and those into values."""
    if stated := re.fullmatch(r"sep=(.)\s*", lines[0] if lines else ""):
        return stated[1]
    text = re.sub(r'"[^"]*"', "q", "".join(lines[: 2 * SEARCHED_ROWS]))
    plain = [line for line in text.splitlines() if line.strip() and not line.startswith("# ")]
    if _is_one_column(plain, names):
        return "\t"
    sample = plain[:: len(plain) // 30 + 1]
    wordy = [line for line in plain if not re.search(r"\b\d+\b", line)]
    is_spaced = re.search(r"\d +\S|\S +[-+]?\d|\bq q\b", text)
    present = [mark for mark in _SEPARATORS if mark in text] + [" "] * bool(is_spaced)
    if present == [","]:
        return ","
    scores = {",": 0.0}
    for separator in present:
        at, by_width = separator.strip(" ") or None, Counter[int]()
        for line in sample:
            if len(cells := line.split(at)) > 1:
                by_width[len(cells)] += 20 + 100 * sum(map(is_value, cells[:12])) // len(cells[:12])
        for width, score in by_width.most_common(1):
            has_header = any(len(line.split(at)) == width for line in wordy)
            # Spaces and commas also stand inside cells, so they need the better case.
            scores[separator] = (
                score * (1 + 2 * has_header) * {" ": 0.5, ",": 0.6}.get(separator, 1)
            )
    return max(scores, key=scores.__getitem__)


def _is_one_column(lines: Sequence[str], names: Sequence[str]) -> bool:
    """Below a lone name, commas and spaces are part of the cells."""
    wanted = {loosely(name) for name in names}
    if len(wanted) > 1 or any(map(is_position, wanted)):
        return False
    for place, line in enumerate(lines[:10]):
        if re.search("[\t;|,]", line) or is_value(line):
            return False
        below = lines[place + 1 :]
        if wanted & set(aliases(line.strip())[2:]):
            return not any(name in loosely(other) for other in below[:5] for name in wanted)
        if below and all(re.fullmatch(r"[-+]?[\d.]+(?:,\d+)?", other) for other in below):
            return True
    return False
