"""Between the rows of a stacked table and the cells of the sheet that they came from."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from slopewise.errors import DataError
from slopewise.words import listed, quoted

_CELL = re.compile(r"([0-9]{1,15}):(.+)")
_MENTION = re.compile(r"(?<=\bin row )[0-9]+")


@dataclass(frozen=True)
class SheetCells:
    columns: tuple[str, ...] = ()
    """The stacked columns. With none, a row is the sheet's own."""

    def _place(self, row: int) -> tuple[int, str]:
        above, column = divmod(row - 1, len(self.columns))
        return above + 1, self.columns[column]

    def name(self, row: int) -> str:
        return "sheet row {}, {}".format(*self._place(row))

    def named(self, rows: Iterable[int], total: int) -> str:
        return listed(("{1} in row {0}".format(*self._place(row)) for row in rows), 6, total=total)

    def written(self, rows: Iterable[int]) -> str:
        """As --without takes them. A comma there would end the name."""
        cells = ((row, *self._place(row)) for row in rows)
        return ",".join(str(row) if "," in name else f"{at}:{name}" for row, at, name in cells)

    def numbered(self, text: str) -> str:
        """ "3:rep2" or "3:*" as row numbers; any other text as it is."""
        if not self.columns or not (found := _CELL.fullmatch(text)):
            return text
        above, name = (int(found[1]) - 1) * len(self.columns), found[2].strip()
        if name != "*" and name not in self.columns:
            raise DataError(f"{quoted(name)} is not one of the stacked {listed(self.columns)}.")
        if name == "*":
            return f"{above + 1}-{above + len(self.columns)}"
        return str(above + self.columns.index(name) + 1)

    @contextmanager
    def placing_faults(self) -> Iterator[None]:
        """A fault in a stacked row also says where the sheet has it."""
        try:
            yield
        except DataError as error:
            if self.columns:
                error.args = (
                    _MENTION.sub(lambda m: f"{m[0]} ({self.name(int(m[0]))})", str(error)),
                )
            raise
