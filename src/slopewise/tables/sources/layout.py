"""Finding the header, and any title and units rows, among a sheet's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from slopewise.errors import DataError
from slopewise.tables.names import Headers, aliases, loosely
from slopewise.tables.options import ReadOptions
from slopewise.tables.typing import numerals
from slopewise.words import counted

Row = Sequence[str]
SEARCHED_ROWS = 200
_DATE = re.compile(r"\d{1,4}[-/. ](?:\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{1,4}")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/°%²³µ$€£].*|-|units?|[kmcnu]?(?:g|m|s|l|L|V|A|W|J|N|Pa|Hz|M|mol|Wh)"
    r"|h|min|K|ppm|ppb|AU|EUR|USD|GBP|lbs?|ft|in|mph|(?:day|year|hour|point|minute|second)s"
)


@dataclass(frozen=True)
class Layout:
    headers: Headers
    body: int
    """How many rows stand above the data."""
    units: dict[str, str]
    notes: tuple[str, ...]
    preamble: tuple[str, ...]


def is_value(cell: str) -> bool:
    return bool(numerals.values_by_mark(cell) or _DATE.match(cell.strip()))


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def find_layout(
    rows: Sequence[Row], names: Sequence[str], options: ReadOptions, file: str
) -> Layout:
    """`names` are columns that the user asked for: the best clue to which row is the header."""
    used = [place for place, row in enumerate(rows) if _filled(row)]
    if not used:
        raise DataError(f"{file} has no rows. Export it again, with a header and data.")
    if options.header_line is None:
        header = _row_naming(rows, used, names)
        if header is None:
            header = _likely_header(rows, used, options)
    elif (header := options.header_line - 1) not in used:
        raise DataError(
            f"Line {options.header_line} of {file} holds no header. Check --header-line."
        )
    notes = []
    preamble = tuple(" ".join(_filled(rows[place])) for place in used if place < header)
    if above := used.index(header):
        notes.append(f"Skipped {counted(above, 'line')} above the header.")
    written = [" ".join(cell.split()) for cell in rows[header]]
    written[0] = re.sub("^# +", "", written[0])
    unnamed = options.header_line is None and all(map(is_value, _filled(written)))
    if unnamed and not set(names) & set(written):
        written = [f"column{place + 1}" for place in range(len(written))]
        notes.append("There is no header, so the columns are called column1, column2 and so on.")
        return Layout(Headers(written), header, {}, tuple(notes), preamble)
    headers = Headers(written)
    below = [place for place in used if place > header]
    if len(below) > 1 and _is_units_row(rows[below[0]], [rows[p] for p in below[1:6]], options):
        stated = (re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell.strip()) for cell in rows[below[0]])
        units = {n: u for n, u in zip(headers.names, stated, strict=False) if u not in ("", "-")}
        notes.append("The row below the header is read as units.")
        return Layout(headers, below[0] + 1, units, tuple(notes), preamble)
    return Layout(headers, header + 1, {}, tuple(notes), preamble)


def _row_naming(rows: Sequence[Row], used: list[int], names: Sequence[str]) -> int | None:
    wanted = {loosely(name) for name in names}
    best, most = None, 0
    for place in used[:SEARCHED_ROWS] if wanted else ():
        cells = [cell.removeprefix("# ") for cell in _filled(rows[place])]
        found = len(wanted & {alias for cell in cells for alias in aliases(cell)[2:]})
        if found > most and (len(cells) > 1 or len(rows[used[-1]]) == 1):
            best, most = place, found
        if best == place and most == len(wanted):
            break
    return best


def _is_wordy(row: Row, options: ReadOptions) -> bool:
    cells = _filled(row)
    return not any(map(is_value, cells)) and not all(map(options.is_missing_number, cells))


def _likely_header(rows: Sequence[Row], used: list[int], options: ReadOptions) -> int:
    width = Counter(len(_filled(rows[place])) for place in reversed(used)).most_common(1)[0][0]
    full = [p for p in used[:SEARCHED_ROWS] if len(_filled(rows[p])) > width / 2]
    for at, place in enumerate(full[:-1]):
        following = [rows[p] for p in full[at + 1 : at + 3]]
        if _is_wordy(rows[place], options) and not any(_is_wordy(r, options) for r in following):
            cells = _filled(rows[place])
            units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells) > len(cells) / 2
            return (
                full[at - 1] if at and units and _is_wordy(rows[full[at - 1]], options) else place
            )
    return full[0]


def _is_units_row(row: Row, following: Sequence[Row], options: ReadOptions) -> bool:
    """Words above every column of numbers, where a row of data would have values."""
    if set(_filled(row)) == {"-"}:
        return True
    if not _is_wordy(row, options) or row[0].startswith("#"):
        return False
    above_numbers = [
        cell.strip()
        for place, cell in enumerate(row)
        if any(place < len(other) and is_value(other[place]) for other in following)
    ]
    words = [cell for cell in above_numbers if not options.is_missing_number(cell)]
    if any(word.startswith(("<", ">")) for word in words):
        return False
    # One odd word could as well be a bad cell in the first row, which must not vanish.
    return len(set(words)) > 1 or any(_UNIT.fullmatch(word) for word in words)
