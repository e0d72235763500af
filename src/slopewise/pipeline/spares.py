"""The table's unused columns, which the checks may screen and a refit may add."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from slopewise.arrays import Array
from slopewise.errors import LimitError
from slopewise.model.spec import Spec
from slopewise.tables.columns import Column, Key
from slopewise.tables.loading import typed_cells
from slopewise.tables.table import TypedTable
from slopewise.tables.typing.identifiers import distinct_ids, group_codes, identifiers, is_free_text


@dataclass(frozen=True)
class SpareColumns:
    table: TypedTable
    headers: Mapping[str, str]
    """By the name that a formula would use."""
    unread: int
    add: Callable[[TypedTable, Key], TypedTable]
    header_of: Callable[[str], str]
    _typed: dict[str, tuple[Column, Array]] = field(default_factory=dict, init=False)
    _rows: bytearray = field(default_factory=bytearray, init=False)
    """The rows that are held in `_typed`."""

    @property
    def names(self) -> Collection[str]:
        return self.headers.keys()

    def typed(self, name: str, rows: Array) -> tuple[Column, Array]:
        """Several rules ask for the same rows."""
        if (asked := rows.tobytes()) != self._rows:
            self._typed.clear()
            self._typed.update(self._plain(rows))
            self._rows[:] = asked
        if name not in self._typed:
            self._typed[name] = self._read(name, rows)
        return self._typed[name]

    def _plain(self, rows: Array) -> dict[str, tuple[Column, Array]]:
        """Columns of plain numbers cannot be at fault, so they are fetched together."""
        texts, dialect = self.table.unsettled, self.table.dialect
        plain = {name: header for name, header in self.headers.items() if header not in texts}
        if not plain or dialect.options.missing_values:
            return {}
        cells = self.table.cells(list(plain.values()), rows)
        return {name: typed_cells(cells, header, dialect) for name, header in plain.items()}

    def _read(self, name: str, rows: Array) -> tuple[Column, Array]:
        header, dialect = self.headers[name], self.table.dialect
        cells = self.table.cells([header], rows)
        if not is_free_text(cells.cells[header]):
            with suppress(LimitError):
                return typed_cells(cells, header, dialect)
        values = identifiers(cells.cells[header], name, dialect)
        ids = distinct_ids([values], name)
        return Column("groups", ids=ids), group_codes(values, ids)

    def beside(self, spec: Spec) -> "SpareColumns":
        used = {self.header_of(name) for name in spec.spent}
        return replace(self, headers={n: h for n, h in self.headers.items() if h not in used})
