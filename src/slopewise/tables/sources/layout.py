"""Finding the header, and any title, units and label rows, among a sheet's first rows."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from slopewise.caching import cached_property
from slopewise.errors import DataError
from slopewise.tables.names import Headers, aliases, loosely
from slopewise.tables.options import ReadOptions
from slopewise.words import counted, quoted

Row = Sequence[str]
SEARCHED_ROWS = 200
_SAMPLED_ROWS = 25
# Only the shape of a number, date or time, with any sign or unit: typing reads it later.
_VALUE = re.compile(
    r"[<>≤≥(+−-]{0,2} ?(?:[$€£¥₹₩₽₺]|[A-Z]{3} |[A-Z]{1,2}\$)? ?[+−-]?[.,]?\d"
    r"(?:[\d.,:/'’+-]|\s(?=\d{3}|\d\d?:|\D)|[eETQM][+-]?\d|(?<=[-/ ])[A-Za-z]{3,9}[-/ ]\d)*+"
    r"[^\d,;|\s]{0,5}"
    r"|[A-Z][a-z]{2,8}\.? \d\d?, \d{4}"
)
_NOT_MEASURED = re.compile(r"(?i)[<>≤≥].*|n[./]?[dq]\.?|b[dq]l|b?l?lo[dq]|tntc|\*+|-+|not? .*")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/°%²³µμ$€£].*|-|units?|[dD]eg ?[CFT]|h|min|K|ppm|ppb|AU|EUR|USD|GBP|lbs?"
    r"|[kmcnu]?(?:g|m|s|l|L|V|A|W|J|N|Pa|Hz|M|mol|Wh)|mph|(?:day|year|hour|point|minute|second)s"
    r"|ft|in|yr|mo|dy|hr|sec|hPa"
)
_FIELD_FORMAT = re.compile(r"\d+[sdn]")
_YEAR = re.compile(r"(?:19|20)\d\d")
_SURVEY_MARK = re.compile(r'\{"ImportId":.*|(?:Open-Ended )?Response')


@dataclass(frozen=True)
class Layout:
    headers: Headers
    body: int
    """How many rows stand above the data."""
    units: dict[str, str]
    notes: tuple[str, ...]
    preamble: tuple[str, ...]
    subheadings: tuple[Row, ...] = ()
    """The rows between the header and the data, which may be repeated with it."""
    units_row: Row = ()


def is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell.strip()))


def is_word(cell: str, options: ReadOptions) -> bool:
    """Text that could not stand among numbers, even for one that is missing."""
    cell = cell.strip()
    return not (is_value(cell) or options.is_missing_number(cell) or _NOT_MEASURED.fullmatch(cell))


def is_unit(cell: str, options: ReadOptions) -> bool:
    return bool(_UNIT.fullmatch(cell)) and is_word(cell, options)


def is_position(name: str) -> bool:
    return bool(re.fullmatch(r"column\d+", name))


def is_years(row: Row, following: Row) -> bool:
    """Whether the row has years for column names."""
    years = [sum(bool(_YEAR.fullmatch(cell)) for cell in cells) for cells in (row, following)]
    return years[0] > 1 and not years[1]


def filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def is_comment(row: Row, width: int) -> bool:
    """A row that starts with # and lines up with the columns has an id that starts with #."""
    if not row or not row[0].lstrip().startswith("#"):
        return False
    spaced = re.match(r"\s*#+(?:\s|$)", row[0]) and not any(map(is_value, row[1:]))
    return len(row) != width or width == 1 or bool(spaced)


def value_columns(rows: Sequence[Row]) -> list[int]:
    counts = Counter(place for row in rows for place, cell in enumerate(row) if is_value(cell))
    return [place for place, count in sorted(counts.items()) if 2 * count >= len(rows)]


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
    first = top.first_row if header is None else header
    preamble = tuple(" ".join(filled(rows[place])) for place in top.used if place < first)
    notes = [f"Skipped {counted(len(preamble), 'line')} above the header."] if preamble else []
    if header is None:
        notes = [note.replace("header", "data") for note in notes]
        notes.append("There is no header, so the columns are called column1, column2 and so on.")
        headers = Headers([f"column{place + 1}" for place in range(top.width)])
        return Layout(headers, first, {}, tuple(notes), preamble)
    written = top.names_in(header)
    if top.has_row_names(header):
        written.insert(0, "")
        notes.append("The header is one name short, so the first column is read as row names.")
    elif (separator == " " or rows[header][0].startswith("#")) and not top.lines_up(header):
        raise DataError(
            f"The names in line {header + 1} of {file} do not line up with the columns below, so "
            "it is no header. With --header-line 0 the columns are column1, column2 and so on."
        )
    headers, units, body = Headers(written), dict[str, str](), header + 1
    subheadings: list[Row] = []
    units_row: Row = ()
    for place in top.below(header)[:-1][:3]:
        row = tuple(map(str.strip, rows[place]))
        if not units and (stated := top.units_in(place, header)) is not None:
            units = {n: u for n, u in zip(headers.names, stated, strict=False) if u.strip("-")}
            units_row = row
            notes.append("The row below the header is read as units.")
        elif top.is_label_row(place):
            notes.append(f"Skipped a row of labels: {quoted(' | '.join(filled(rows[place])))}.")
        else:
            break
        body = place + 1
        subheadings.append(row)
    return Layout(headers, body, units, tuple(notes), preamble, tuple(subheadings), units_row)


class _Top:
    """The first rows, and the shape of the data among them."""

    def __init__(
        self, rows: Sequence[Row], options: ReadOptions, lines: Sequence[str], separator: str
    ) -> None:
        self._rows, self._options, self._lines, self._separator = rows, options, lines, separator
        self.used = [place for place, row in enumerate(rows) if any(map(str.strip, row))]

    def below(self, place: int) -> list[int]:
        start = bisect(self.used, place)
        return self.used[start : start + _SAMPLED_ROWS]

    def _data(self, places: Sequence[int]) -> list[int]:
        """Those of the rows that hold values and have the usual number of cells."""
        plain = [p for p in places if not self._rows[p][0].startswith(("# ", "##"))]
        plain = [p for p in plain if self._rows[p][0] != "#"] or list(places)
        valued = [p for p in plain if any(map(is_value, self._rows[p]))] or plain
        widths = Counter(len(self._rows[place]) for place in valued)
        width = max(widths, key=widths.__getitem__, default=0)
        return [place for place in valued if len(self._rows[place]) == width]

    @cached_property
    def _all_data(self) -> list[int]:
        return self._data(self.used)

    @property
    def width(self) -> int:
        return len(self._rows[self.first_row])

    @cached_property
    def _valued(self) -> list[int]:
        data = self._all_data
        return value_columns([self._rows[p] for p in data[:: len(data) // _SAMPLED_ROWS + 1]])

    def _balance(self, place: int) -> int:
        """How many more values than words the row has, where the data have values."""
        row = self._rows[place]
        cells = [row[column] for column in self._valued if column < len(row)]
        return sum(is_value(cell) - is_word(cell, self._options) for cell in cells)

    def _first_with(self, values: float) -> int:
        data = self._all_data
        return next((place for place in data if self._balance(place) >= values), data[0])

    @cached_property
    def first_row(self) -> int:
        """Where the data start, if there is no header."""
        first = self._first_with(min(1, len(self._valued)))
        while first - 1 in self.used and len(row := self._rows[first - 1]) == len(
            self._rows[first]
        ):
            if self._balance(first - 1) < 0 or is_comment(row, len(row)):
                break
            first -= 1
        return first

    def names_in(self, place: int) -> list[str]:
        written = [" ".join(cell.split()) for cell in self._rows[place]]
        if self._separator == " " and len(written) > 1 and not written[0].strip("#"):
            return written[1:]
        return [re.sub("^# +", "", written[0]), *written[1:]]

    def _spans(self, place: int) -> list[tuple[int, int]]:
        line = re.sub("^#+ ", lambda mark: " " * len(mark[0]), self._lines[place])
        return [word.span() for word in re.finditer(r"\S+", line)]

    def _columns_under(self, place: int, other: int) -> list[int | None]:
        """For each word of an aligned line, the word of another line that it stands over."""
        spans = self._spans(other)
        ends = [end for _, end in spans]
        found = ((bisect(ends, start), end) for start, end in self._spans(place))
        return [at if at < len(spans) and spans[at][0] < end else None for at, end in found]

    def lines_up(self, place: int) -> bool:
        if not (data := self._data(self.below(place))):
            return True
        written, row = self.names_in(place), self._rows[data[0]]
        if self._separator != " ":
            fits = not filled(row[len(written) :]) and len(filled(written)) <= len(row)
            return fits and 2 * len(filled(written)) >= len(filled(row))
        if len(written) == len(row) and re.match("#.*   ", self._lines[place]):
            under = self._columns_under(place, data[0])
            return all(column in (None, own) or column < own for own, column in enumerate(under))
        return len(written) == len(row)

    def has_row_names(self, place: int) -> bool:
        """R writes a name before each row, and none above the names."""
        below, written = self.below(place), self._rows[place]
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

    def row_naming(self, names: Sequence[str]) -> int | None:
        wanted = {loosely(name) for name in names}
        best, most = None, (False, 0)
        for place in self.used[:SEARCHED_ROWS] if wanted else ():
            if most == (True, len(wanted)) and any(map(is_value, self._rows[place])):
                break
            cells = filled(self.names_in(place))
            found = len(wanted & {alias for cell in cells for alias in aliases(cell)[2:]})
            if found and (len(cells) > 1 or len(self._rows[self.used[-1]]) == 1):
                score = (self.lines_up(place) or self.has_row_names(place), found)
                # A title may use the names too; the header is the nearer to the data.
                if score > most or score == most == (True, len(wanted)):
                    best, most = place, score
        return best

    def likely_header(self, names: Sequence[str]) -> int | None:
        """The last row above the data that has words over its columns of values."""
        full = self._first_with(len(self._valued) / 2)
        worded = [p for p in self.used if p < full and self._balance(p) < 0][-10:]
        fitting = [p for p in worded if self.lines_up(p) or self.has_row_names(p)]
        while len(fitting) > 1 and self._is_extra(fitting[-1], fitting[-2]):
            fitting.pop()
        if fitting:
            return fitting[-1]
        if any(map(is_position, names)):
            return None
        first = self.first_row
        previous = self._rows[first - 1] if first and self._separator != " " else [""]
        if len(filled(previous)) > 1 and not previous[0].startswith("#"):
            return first - 1  # Its rows will be refused for their extra cells.
        rows = [self._rows[place] for place in (first, *self.below(first)[:1])]
        has_words = any(is_word(rows[0][column], self._options) for column in self._valued)
        return first if has_words or not self._valued or is_years(rows[0], rows[-1]) else None

    @property
    def _is_toa5(self) -> bool:
        """Campbell's loggers write four rows: the station, names, units and kinds of summary."""
        return list(self._rows[0][:1]) == ["TOA5"]

    def _is_extra(self, place: int, header: int) -> bool:
        if self._is_toa5:
            return place in (2, 3)
        marked = any(_SURVEY_MARK.fullmatch(c) for p in (place, place + 1) for c in self._rows[p])
        return place == header + 1 and (marked or self.units_in(place, header) is not None)

    def _over_values(self, place: int, row: Row) -> list[str]:
        """The row's cells over the columns of values, if it has no value itself."""
        if any(map(is_value, row)) or row[0].startswith("#"):
            return []
        columns = value_columns([self._rows[p] for p in self._data(self.below(place))])
        return [row[column].strip() for column in columns if column < len(row)]

    def units_in(self, place: int, header: int) -> list[str] | None:
        row = list(self._rows[place])
        if self._is_toa5:
            return row if place == 2 else None
        if row[0].startswith("#") and self._rows[header][0].startswith("#"):
            row = self.names_in(place)
            row[0] = row[0].lstrip("#")
            if len(row) != len(self.names_in(header)):
                return None
        if self._separator == " " and len(row) < len(self.names_in(header)):
            under = dict(zip(self._columns_under(place, header), row, strict=False))
            row = [under.get(column, "") for column in range(len(self._rows[header]))]
        cells = [c for c in self._over_values(place, row) if not self._options.is_missing_number(c)]
        if not cells and set(filled(row)) != {"-"}:
            return None
        units = sum(is_unit(cell, self._options) for cell in cells)
        if 2 * units < len(cells):
            return None
        return [re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell.strip()) for cell in row]

    def is_label_row(self, place: int) -> bool:
        """A tool's own row, or a different phrase over each column of numbers."""
        if self._is_toa5:
            return place == 3
        following = self._rows[self.below(place)[0]]
        # An RDB file gives each column's width and type: 5s, 14n.
        if self._separator == "\t" and all(map(_FIELD_FORMAT.fullmatch, self._rows[place])):
            has_numbers = any(cell.endswith("n") for cell in self._rows[place])
            return has_numbers and not any(map(_FIELD_FORMAT.fullmatch, following))
        cells = self._over_values(place, self._rows[place])
        if not cells:
            return False
        if any(map(_SURVEY_MARK.fullmatch, (*self._rows[place], *following))):
            return True
        words = {cell for cell in cells if is_word(cell, self._options)}
        return len(words) == len(cells) > 1 and 2 * sum(" " in w for w in words) >= len(words)
