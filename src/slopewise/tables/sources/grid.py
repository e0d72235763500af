"""The columns that the data form, and what any one row is when held against them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from statistics import mode

from slopewise.tables.options import ReadOptions

Row = Sequence[str]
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
    r"|ft|in|yr|mo|dy|hr|sec|hPa|(?i:volt|meter|metre|degree)s|TS|RN"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_COMMENT = re.compile(r"\s*#+(?:\s|$)")


class Kind(Enum):
    BLANK = auto()
    COMMENT = auto()
    WORDS = auto()  # Where the data have values: names, units, labels or prose.
    DATA = auto()  # Whatever is not shown to be something else.


def is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell.strip()))


def filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def names_years(row: Row, following: Row) -> bool:
    years = [sum(bool(_YEAR.fullmatch(cell)) for cell in cells) for cells in (row, following)]
    return years[0] > 1 and not years[1]


@dataclass(frozen=True)
class Grid:
    typical: Row
    """A row with as many cells as the data have."""
    values: tuple[int, ...]
    """The columns that mostly hold numbers, dates or times."""
    spaced: bool
    """Whether spaces separate the cells, so that no cell is empty and each word looks like one."""
    options: ReadOptions

    @classmethod
    def of(cls, rows: Sequence[Row], spaced: bool, options: ReadOptions) -> "Grid":
        """From those of the rows that hold values and have the usual number of cells."""
        plain = [row for row in rows if not _COMMENT.match(row[0])] or rows
        valued = [row for row in plain if any(map(is_value, row))] or plain or [[]]
        width = mode(map(len, valued))
        data = [row for row in valued if len(row) == width]
        sample = data[:: len(data) // 25 + 1]
        counts = Counter(at for row in sample for at, cell in enumerate(row) if is_value(cell))
        values = tuple(at for at in sorted(counts) if 2 * counts[at] >= len(sample))
        return cls(data[len(data) // 2], values, spaced, options)

    def kind(self, row: Row) -> Kind:
        if not filled(row):
            return Kind.BLANK
        if self._is_comment(row):
            return Kind.COMMENT
        return Kind.WORDS if self.surplus(row) < 0 else Kind.DATA

    def lines_up(self, names: Row) -> bool:
        """Whether the names reach as far as the data, and no further, and name half of them."""
        if self.spaced:
            return len(names) == len(self.typical)
        reaches = not filled(self.typical[len(names) :])
        return reaches and len(filled(self.typical)) / 2 <= len(filled(names)) <= len(self.typical)

    def over_values(self, row: Row) -> list[str]:
        return [row[at].strip() for at in self.values if at < len(row)]

    def surplus(self, row: Row) -> int:
        """How many more values than words the row has, where the data have values."""
        return sum(is_value(cell) - self.is_word(cell) for cell in self.over_values(row))

    def is_word(self, cell: str) -> bool:
        """Text that could not stand among numbers, even for one that is missing."""
        cell = cell.strip()
        is_absent = self.options.is_missing_number(cell) or _NOT_MEASURED.fullmatch(cell)
        return not (is_value(cell) or is_absent)

    def are_units(self, row: Row) -> bool:
        words = list(filter(self.is_word, self.over_values(row)))
        units = sum(bool(_UNIT.fullmatch(word)) for word in words)
        return 2 * units >= len(words) > 0 and not any(map(is_value, row))

    def _is_comment(self, row: Row) -> bool:
        """A row that starts with # and lines up with the columns has an id that starts with #."""
        if not row[0].lstrip().startswith("#") or self.options.is_missing_number(row[0]):
            return False
        is_remark = _COMMENT.match(row[0]) and not any(map(is_value, row[1:]))
        return len(row) != len(self.typical) or len(row) == 1 or bool(is_remark)
