"""Columns that stand side by side, read as one column and a category that says which."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from slopewise.arrays import Array
from slopewise.errors import ColumnError, DataError, UnitError
from slopewise.tables.cells import Cells, joined
from slopewise.tables.execution.forks import require_polars
from slopewise.tables.execution.pieces import LocalPieces, Piece, Pieces, piece_of
from slopewise.tables.names import Headers, aliases, loosely
from slopewise.tables.sheet_cells import SheetCells
from slopewise.tables.sources.source import Part, Selection, Source
from slopewise.tables.sources.summary_rows import read_data
from slopewise.units.labels import split_header
from slopewise.words import listed, quoted, shortened, visible

ORIGIN = "column"


@dataclass(frozen=True)
class Stack:
    name: str
    columns: tuple[str, ...]
    """Names, or patterns with `*`."""

    @classmethod
    def of(cls, given: object) -> "Stack":
        """From "A=a1,a2", "A=a*" or {"A": ["a1", "a2"]}."""
        name, columns = "", []
        if isinstance(given, str):
            name, _, rest = given.partition("=")
            columns = [rest]
        elif isinstance(given, dict) and len(given) == 1:
            ((name, held),) = given.items()
            columns = [held] if isinstance(held, str) else [f"`{each}`" for each in held]
        # A comma in backticks or brackets is part of a name.
        parts = re.findall(r"(?:`[^`]*`|\([^()]*\)|[^,])+", ",".join(map(str, columns)))
        if not str(name).strip() or not "".join(parts).strip():
            raise DataError(
                '--stack takes one NAME=COLUMNS, such as A=rep1,rep2,rep3 or "A=rep*", '
                f"not {quoted(str(given))}."
            )
        return cls(str(name).strip().strip("`"), tuple(part.strip().strip("`") for part in parts))

    def __str__(self) -> str:
        return f"{self.name}=" + ",".join(f"`{c}`" if "," in c else c for c in self.columns)

    def names_in_sheet(self, names: Sequence[str]) -> list[str]:
        """Those of the names asked for that the sheet itself should have."""
        made = (*aliases(self.name)[:2], ORIGIN)
        return [name for name in (*names, *self.columns) if name not in made and "*" not in name]

    def headers_in(self, headers: Headers) -> list[str]:
        found: list[str] = []
        for column in self.columns:
            pattern = re.compile(".*".join(map(re.escape, column.casefold().split("*"))))
            matches = [
                header
                for header in headers.named
                for written in [headers.written[headers.place[header]]]
                if any(pattern.fullmatch(alias.casefold()) for alias in aliases(written)[:2])
            ]
            # Replicates often share one heading.
            if "*" not in column and headers.written.count(column) < 2:
                matches = [headers.find(column)]
            if not matches:
                known = listed((visible(shortened(header)) for header in headers.named), most=20)
                raise ColumnError(f"No column matches {quoted(column)}. The columns are {known}.")
            found += matches
        if len(found := list(dict.fromkeys(found))) < 2:
            raise ColumnError(f"--stack needs two columns or more, and found only {found[0]}.")
        return found


class StackedSource(Source):
    """Each row of the sheet becomes a run of rows, one for each stacked column."""

    def __init__(self, sheet: Source, stack: Stack) -> None:
        require_polars()
        self.sheet, self._name = sheet, stack.name
        self._stacked = stack.headers_in(sheet.headers)
        self.levels = tuple(map(sheet.headers.short, self._stacked))
        self._others = [header for header in sheet.usable if header not in self._stacked]
        made = loosely(split_header(stack.name)[0]), ORIGIN
        if made[0] == ORIGIN:
            raise ColumnError(f"--stack makes a category called {ORIGIN}. Choose another name.")
        if taken := [h for h in self._others if loosely(split_header(h)[0]) in made]:
            raise ColumnError(
                f"--stack makes columns called {stack.name} and {ORIGIN}, but the table has "
                f"{quoted(taken[0])} already. Rename one of them."
            )
        self.headers = Headers([*self._others, ORIGIN, stack.name])
        # Summary rows are looked for in the sheet, where they are still single rows.
        self.dialect = replace(sheet.dialect, options=replace(sheet.dialect.options, totals="keep"))
        self.paths, self.preamble = sheet.paths, sheet.preamble
        self.estimated_rows = sheet.estimated_rows * len(self.levels)
        self._doubts: Sequence[str] = ()
        self._unit = self._common_unit()

    def _common_unit(self) -> str | None:
        self.sheet.head(self._stacked)  # A frame learns its columns' units as it reads them.
        units = {h: self.sheet.units.get(h) or split_header(h)[1] for h in self._stacked}
        units[self._name] = split_header(self._name)[1]
        stated = {unit: split_header(header)[0] for header, unit in units.items() if unit}
        if len(stated) > 1:
            each = listed(f"{name} is in {unit}" for unit, name in stated.items())
            raise UnitError(f"Stacked columns need one unit, but {each}. Put them in one first.")
        return next(iter(stated), None)

    @property
    def units(self) -> dict[str, str]:  # type: ignore[override]
        return {**self.sheet.units, **({self._name: self._unit} if self._unit else {})}

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        note = (
            f"{listed(self.levels, 6)} are stacked as {self._name}, so rows 1 to "
            f"{len(self.levels)} are the sheet's row 1, and so on."
        )
        return [*self.sheet.notes, *self._doubts, note]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.sheet.inputs

    def _in_sheet(self, headers: Sequence[str]) -> tuple[str, ...]:
        return tuple(header for header in headers if header in self._others)

    def head(self, headers: Sequence[str]) -> Piece:
        return self._long(headers, self.sheet.head([*self._in_sheet(headers), *self._stacked]))

    def read(self, selection: Selection) -> Pieces:
        return LocalPieces.collect(part() for part in self.parts(selection))

    def parts(self, selection: Selection) -> Iterator[Part]:
        wide = Selection(
            (*self._in_sheet(selection.needed), *self._stacked),
            self._in_sheet(selection.spare),
            frozenset(self._in_sheet(list(selection.verbatim))),
            selection.every_row,
        )
        options = self.sheet.dialect.options
        pieces, self._doubts = read_data(self.sheet, wide, options)
        if any(receipt.unsettled.intersection(self._stacked) for receipt in pieces.receipts):
            # One column of text and one of numbers might disagree about the decimal mark.
            wide = replace(wide, verbatim=wide.verbatim.union(self._stacked))
            pieces, self._doubts = read_data(self.sheet, wide, options)
        for piece in pieces:
            yield partial(self._long, selection.headers, piece)

    def _long(self, headers: Sequence[str], wide: Piece) -> Piece:
        rows, receipt = wide.receipt.rows, wide.receipt
        row, column = np.divmod(np.arange(rows * len(self.levels)), len(self.levels))

        def cells(header: str) -> Cells:
            if header == ORIGIN:
                return pl.Series(self.levels, dtype=pl.Enum(self.levels)).gather(column)
            if header == self._name:
                end_to_end = joined([wide.cells[each] for each in self._stacked])
                places: Array = column * rows + row
                return end_to_end[places]
            return wide.cells[header][row]

        long = piece_of({header: cells(header) for header in headers}, len(row))
        spelt = sum((Counter(receipt.missing.get(h, {})) for h in self._stacked), Counter[str]())
        missing = {**receipt.missing, self._name: dict(spelt)}
        return replace(
            long, receipt=replace(long.receipt, skipped=receipt.skipped, missing=missing)
        )

    def row_names(self, rows: Array) -> list[str]:
        own = self.sheet.row_names((rows - 1) // len(self.levels) + 1) or [""] * len(rows)
        places = (SheetCells(self.levels).name(row) for row in rows.tolist())
        return [f"{at}, {name}" if name else at for at, name in zip(places, own, strict=True)]
