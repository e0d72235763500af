"""Finding the header, and any title, units and label rows, among a sheet's first rows."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace

from slopewise.errors import DataError
from slopewise.tables.names import Headers, aliases, loosely
from slopewise.tables.options import ReadOptions
from slopewise.tables.sources.grid import Grid, Kind, Row, filled, is_value, names_years
from slopewise.words import counted, quoted

SEARCHED_ROWS = 200
_SAMPLED_ROWS = 25
_MOST_SUBHEADINGS = 3
_ROW_NAMES = "The header is one name short, so the first column is read as row names."
# What programs write below the names: JSON or the kind of answer; widths and types.
_MACHINE_CELL = re.compile(r'\{"\w+":.*|(?:Open-Ended )?Response')
_FIELD_FORMATS = re.compile(r"(?=.*n)(?:\d+[sdn]\t)+\d+[sdn]")


@dataclass(frozen=True)
class Layout:
    headers: Headers
    grid: Grid
    body: int
    """How many rows stand above the data."""
    preamble: tuple[str, ...]
    notes: Sequence[str]
    subheadings: tuple[Row, ...] = ()
    """The rows between the header and the data, which may be repeated with it."""
    units_row: Row = ()

    @property
    def units(self) -> dict[str, str]:
        stated = (re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell.strip()) for cell in self.units_row)
        pairs = zip(self.headers.names, stated, strict=False)
        return {name: unit for name, unit in pairs if unit.strip("-")}


def is_position(name: str) -> bool:
    return bool(re.fullmatch(r"column\d+", name))


def find_layout(
    rows: Sequence[Row],
    names: Sequence[str],
    options: ReadOptions,
    file: str,
    lines: Sequence[str] = (),
    separator: str = "",
) -> Layout:
    """`names` are columns that the user asked for: the best clue to which row is the header.

    `lines` are the rows as a text file has them, where quotes and alignment are evidence too.
    """
    top = _Top(rows, options, lines, separator)
    if not top.used:
        raise DataError(f"{file} has no rows. Export it again, with a header and data.")
    if options.header_line is None:
        header = top.row_naming(names)
        header = top.likely_header(names) if header is None else header
    elif options.header_line == 0:
        header = None
    elif (header := options.header_line - 1) not in top.used:
        raise DataError(
            f"Line {options.header_line} of {file} holds no header. Check --header-line."
        )
    if header is None:
        return top.without_header()
    if (separator == " " or rows[header][0].startswith("#")) and not top.lines_up(header):
        raise DataError(
            f"The names in line {header + 1} of {file} do not line up with the columns below, so "
            "it is no header. With --header-line 0 the columns are column1, column2 and so on."
        )
    return top.with_header(header)


class _Top:
    """The first rows of a sheet, each known by its place."""

    def __init__(
        self, rows: Sequence[Row], options: ReadOptions, lines: Sequence[str], separator: str
    ) -> None:
        self._rows, self._lines, self._separator = rows, lines, separator
        self.used = [place for place, row in enumerate(rows) if filled(row)]
        self._grid = Grid.of([rows[place] for place in self.used], separator == " ", options)

    def row_naming(self, names: Sequence[str]) -> int | None:
        wanted = {loosely(name) for name in names}
        best, most = None, (False, 0)
        for place in self.used[:SEARCHED_ROWS] if wanted else ():
            if most == (True, len(wanted)) and any(map(is_value, self._rows[place])):
                break
            cells = filled(self._uncommented(place))
            found = len(wanted & {alias for cell in cells for alias in aliases(cell)[2:]})
            if found and (len(cells) > 1 or len(self._rows[self.used[-1]]) == 1):
                score = (self.lines_up(place), found)
                # A title may use the names too; the header is the nearer to the data.
                if score > most or score == most == (True, len(wanted)):
                    best, most = place, score
        return best

    def likely_header(self, names: Sequence[str]) -> int | None:
        """The last words above the data that line up with it, and are not about other names."""
        grid, rows = self._grid, self._rows
        first = self._first_data()
        worded = [place for place in self.used if place < first and grid.surplus(rows[place]) < 0]
        if fitting := [place for place in worded[-10:] if self.lines_up(place)]:
            return next((p for p in fitting if self._is_explained(p, fitting[-1])), fitting[-1])
        if any(map(is_position, names)):
            return None
        previous = rows[first - 1] if first and not grid.spaced else [""]
        if len(filled(previous)) > 1 and not previous[0].startswith("#"):
            return first - 1  # Its rows will be refused for their extra cells.
        has_words = not grid.values or any(map(grid.is_word, grid.over_values(rows[first])))
        return first if has_words or names_years(rows[first], grid.typical) else None

    def _is_explained(self, place: int, last: int) -> bool:
        """Whether the rows from below this one to the last can only be about its names."""
        run = self._rows[place + 1 : last + 1]
        if not 0 < len(run) <= _MOST_SUBHEADINGS or not all(map(filled, run)):
            return False
        return self._grid.are_units(self._under(place, place + 1)) or _is_machine_made(run[-1])

    def lines_up(self, place: int) -> bool:
        if not (below := self._below(place)):
            return True
        grid = self._grid_of(below)
        if not (grid.spaced and re.match("#.*   ", self._lines[place])):
            return grid.lines_up(self._names(place))
        # An aligned comment may have as many words as there are columns, and over the wrong ones.
        under = self._columns_under(place, self._rows.index(grid.typical))
        is_shifted = any(column and column > own for own, column in enumerate(under))
        return grid.lines_up(self._names(place)) and not is_shifted

    def without_header(self) -> Layout:
        first = self._first_data()
        headers = Headers([f"column{at + 1}" for at in range(len(self._rows[first]))])
        note = "There is no header, so the columns are called column1, column2 and so on."
        return Layout(headers, self._grid, first, *self._preamble(first, "data", [note]))

    def with_header(self, header: int) -> Layout:
        names, below = self._names(header), self._below(header)
        grid = self._grid_of([p for p in below if len(self._rows[p]) == len(names)] or below)
        grid = replace(grid, typical=names)
        run = _subheadings([self._under(header, place) for place in below], grid)
        units = next(filter(grid.are_units, run), ())
        notes = [_ROW_NAMES] * self._has_row_names(header)
        for row in run:
            labels = f"Skipped a row of labels: {quoted(' | '.join(filled(row)))}."
            notes.append("The row below the header is read as units." if row is units else labels)
        body = [header, *below][len(run)] + 1
        written = tuple(tuple(map(str.strip, self._rows[place])) for place in below[: len(run)])
        preamble, said = self._preamble(header, "header", notes)
        return Layout(Headers(names), grid, body, preamble, said, written, units)

    def _preamble(
        self, end: int, above: str, notes: list[str]
    ) -> tuple[tuple[str, ...], list[str]]:
        """The lines that are skipped, and the notes with one about them."""
        lines = tuple(" ".join(filled(row)) for row in self._rows[:end] if filled(row))
        skipped = f"Skipped {counted(len(lines), 'line')} above the {above}."
        return lines, [skipped, *notes] if lines else notes

    def _below(self, place: int) -> list[int]:
        start = bisect(self.used, place)
        return self.used[start : start + _SAMPLED_ROWS]

    def _grid_of(self, places: Sequence[int]) -> Grid:
        return Grid.of([self._rows[p] for p in places], self._grid.spaced, self._grid.options)

    def _first_data(self) -> int:
        """The first row with half of its values, or any sparser data that lead up to it."""
        rows, grid = self._rows, self._grid
        wide = [p for p in self.used if len(rows[p]) == len(grid.typical)]
        full = (p for p in wide if 2 * grid.surplus(rows[p]) >= len(grid.values))
        first = next((p for p in full if grid.kind(rows[p]) is Kind.DATA), wide[0])
        for place in reversed(wide[: wide.index(first)]):
            if (kind := grid.kind(rows[place])) is Kind.WORDS:
                break
            if kind is Kind.DATA and (place == first - 1 or grid.surplus(rows[place])):
                first = place
        return first

    def _uncommented(self, place: int) -> list[str]:
        first, *rest = (" ".join(cell.split()) for cell in self._rows[place])
        if self._grid.spaced and rest and not first.strip("#"):
            return rest
        return [first.removeprefix("# "), *rest]

    def _names(self, place: int) -> list[str]:
        return [""] * self._has_row_names(place) + self._uncommented(place)

    def _has_row_names(self, place: int) -> bool:
        """R writes a name before each row, and none above the names."""
        below, written = self._below(place), self._rows[place]
        if not (self._lines and below) or written[0].startswith("#"):
            return False
        names = [self._rows[p][0] for p in below if len(self._rows[p]) == len(written) + 1]
        if len(set(names)) < len(below) or not any(self._rows[p][-1].strip() for p in below):
            return False
        if all(self._lines[p].startswith('"') for p in (place, *below)):
            return True
        # Between commas, the extra cell may be half of a number with a decimal comma.
        counts = any(names == [str(start + n) for n in range(len(names))] for start in (0, 1))
        return self._separator != "," and (counts or not any(map(is_value, names)))

    def _under(self, header: int, place: int) -> Row:
        """The row's cells in the header's columns; none if it is a comment of its own."""
        row, width = self._rows[place], len(self._uncommented(header))
        if row[0].startswith("#"):
            first, *rest = self._uncommented(place)
            continues = self._rows[header][0].startswith("#") and len(rest) + 1 == width
            return [first.lstrip("#"), *rest] if continues else []
        if self._grid.spaced and len(row) < width:
            under = dict(zip(self._columns_under(place, header), row, strict=False))
            return [under.get(column, "") for column in range(width)]
        return row

    def _columns_under(self, place: int, other: int) -> list[int | None]:
        """For each word of an aligned line, the word of another line that it stands over."""
        spans = _spans(self._lines[other])
        ends = [end for _, end in spans]
        found = ((bisect(ends, start), end) for start, end in _spans(self._lines[place]))
        return [at if at < len(spans) and spans[at][0] < end else None for at, end in found]


def _spans(line: str) -> list[tuple[int, int]]:
    line = re.sub("^#+ ", lambda mark: " " * len(mark[0]), line)
    return [word.span() for word in re.finditer(r"\S+", line)]


def _is_machine_made(row: Row) -> bool:
    is_marked = any(map(_MACHINE_CELL.fullmatch, row)) and not any(map(is_value, row))
    return is_marked or bool(_FIELD_FORMATS.fullmatch("\t".join(row)))


def _subheadings(below: list[Row], grid: Grid) -> list[Row]:
    """The words between the header and the data, down to the last that no failed reading gives."""
    proven = 0
    for count, row in enumerate(below[: _MOST_SUBHEADINGS + 1]):
        is_worded = grid.surplus(row) < 0 and not any(map(is_value, row))
        if not (is_worded or _is_machine_made(row)):
            return below[:proven]
        cells = grid.over_values(row)
        words = set(filter(grid.is_word, cells))
        phrases = len(words) == len(cells) > 1 and 2 * sum(" " in w for w in words) >= len(words)
        if phrases or grid.are_units(row) or _is_machine_made(row) or (count and not row[0]):
            proven = count + 1
    return []
