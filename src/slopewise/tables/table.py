"""Typed columns over pieces, handed to the statistics as chunks."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Self

import numpy as np

from slopewise.arrays import Array
from slopewise.tables.cells import Cells, joined
from slopewise.tables.chunks import CHUNK_ROWS, Chunk, Summary, concatenated
from slopewise.tables.columns import AsCategory, AsGroups, Column, Key
from slopewise.tables.execution.forks import require_polars
from slopewise.tables.execution.pieces import LocalPieces, Piece, Pieces, piece_of
from slopewise.tables.execution.threads import fold_on_threads
from slopewise.tables.seasons import levels_of, require_fit, season_codes
from slopewise.tables.typing.deciding import Decision
from slopewise.tables.typing.dialect import Dialect
from slopewise.tables.typing.identifiers import distinct_ids, group_codes, identifiers, merge_ids
from slopewise.tables.typing.notation import Want
from slopewise.tables.typing.survey import survey
from slopewise.tables.typing.times import on_one_axis
from slopewise.words import listed, quoted


@dataclass(frozen=True)
class TypedTable:
    pieces: Pieces
    dialect: Dialect
    length: int
    columns: Mapping[Key, Column] = field(default_factory=dict)
    stored: Mapping[Key, str] = field(default_factory=dict)
    """Where each column's values are in a piece."""
    notes: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    """The files that were read, which no output may replace."""
    whole: Chunk | None = None

    def __len__(self) -> int:
        """The rows at hand, where `length` is the number of the whole table's last row."""
        return self.length if self.whole is None else len(self.whole)

    @property
    def unsettled(self) -> frozenset[str]:
        """The headers whose cells were not plain numbers throughout."""
        return frozenset().union(*(receipt.unsettled for receipt in self.pieces.receipts))

    def with_columns(self, wants: Mapping[Key, Want]) -> "TypedTable":
        """Decide each column's type from all of its cells, and convert it once."""
        wants = {key: want for key, want in wants.items() if key not in self.columns}
        if not wants:
            return self
        groups = {key: want for key, want in wants.items() if isinstance(key, AsGroups)}
        seasons = [key for key in wants if isinstance(key, AsCategory) and key.season is not None]
        plain: dict[Key, Want] = {
            key.name: Want(wants[key].header, unit=wants[key].unit) for key in seasons
        }
        plain |= {key: want for key, want in wants.items() if key not in (*groups, *seasons)}
        table = self._with_plain({k: want for k, want in plain.items() if k not in self.columns})
        for season in seasons:
            table = table._with_season(season)
        for key, want in groups.items():
            table = table._with_groups(key, want)
        return table._on_the_same_rows()

    def _with(self, key: Key, column: Column, derive: Callable[[Piece], Array]) -> "TypedTable":
        stored = f"\0{key!r}"
        pieces = self.pieces.adding(lambda piece: {stored: derive(piece)})
        table = replace(self, pieces=pieces, columns={**self.columns, key: column})
        return replace(table, stored={**self.stored, key: stored})

    def rescaled(self, key: Key, unit: str | None, factor: float, offset: float) -> "TypedTable":
        """With a numeric column in another unit."""
        stored, column = self.stored[key], self.columns[key].in_unit(unit, factor)
        table = self._with(key, column, lambda p: np.asarray(p.cells[stored]) * factor + offset)
        return table._on_the_same_rows()

    def _on_the_same_rows(self) -> "TypedTable":
        if self.whole is None:
            return self
        return replace(self, whole=replace(self, whole=None).take(self.whole.numbers()))

    def _with_season(self, key: AsCategory) -> "TypedTable":
        assert key.season is not None
        season, time, stored = key.season, self.columns[key.name], self.stored[key.name]
        require_fit(season, key.name, time)
        column = Column("category", levels=levels_of(season))
        return self._with(
            key, column, lambda p: season_codes(season, time, np.asarray(p.cells[stored]))
        )

    def _with_groups(self, key: Key, want: Want) -> "TypedTable":
        name, dialect = str(key), self.dialect
        table = self._with(
            key, Column("groups"), lambda p: identifiers(p.cells[want.header], name, dialect)
        )
        stored, ids = table.stored[key], want.like.ids if want.like else None
        if ids is None:
            parts = table.pieces.fold(
                lambda piece: [distinct_ids([np.asarray(piece.cells[stored])], name)],
                partial(merge_ids, name),
            )
            ids = distinct_ids(parts, name)
        column = Column("groups", ids=ids)
        return table._with(key, column, lambda p: group_codes(np.asarray(p.cells[stored]), ids))

    def _with_plain(self, wants: Mapping[Key, Want]) -> "TypedTable":
        options = self.dialect.options
        unsettled = self.unsettled
        open_wants = {
            key: want
            for key, want in wants.items()
            if want.header in unsettled
            or want.as_category
            or want.expects_dates
            or options.missing_values
            or (want.like and want.like.kind != "number")
        }
        plain = Column("number", decimal=self.dialect.decimal)
        columns = {**self.columns, **dict.fromkeys(wants, plain)}
        stored = {**self.stored, **{key: want.header for key, want in wants.items()}}
        table = replace(self, columns=columns, stored=stored)
        if not open_wants and not any(receipt.missing for receipt in self.pieces.receipts):
            return table
        missing: dict[Key, Counter[str]] = {key: Counter() for key in wants}
        if open_wants:
            table = table._converted(open_wants, missing)
        for receipt in self.pieces.receipts:
            for key, want in wants.items() if receipt.missing else ():
                missing[key].update(receipt.missing.get(want.header, {}))
        return replace(table, notes=table.notes + _missing_notes(missing))

    def _converted(
        self, wants: Mapping[Key, Want], missing: dict[Key, Counter[str]]
    ) -> "TypedTable":
        require_polars()
        dialect = self.dialect
        surveys = self.pieces.fold(
            lambda p: {k: survey(w.cells(p.cells), p.first, dialect, w) for k, w in wants.items()},
            lambda left, right: {k: left[k].merge(right[k], w) for k, w in wants.items()},
        )
        notations, notes = {}, list(self.notes)
        for key, want in wants.items():
            decision = Decision(str(key), want, surveys[key], dialect)
            notations[key] = notation = decision.notation()
            missing[key].update(
                {t: n for t, n in surveys[key].missing.items() if t in notation.missing}
            )
            notes += decision.notes
        notations = on_one_axis(notations, wants, self.columns)
        stored = {key: f"\0{key!r}" for key in wants}

        def convert(piece: Piece) -> dict[str, Cells]:
            return {
                stored[key]: notations[key].values(
                    want.cells(piece.cells), dialect.options, piece.first
                )
                for key, want in wants.items()
            }

        columns = {**self.columns, **{key: found.column for key, found in notations.items()}}
        table = replace(self, pieces=self.pieces.adding(convert), columns=columns)
        return replace(table, stored={**self.stored, **stored}, notes=tuple(notes))

    @property
    def _chunker(self) -> Callable[[Piece], Chunk]:
        """Whatever is folded over pieces may be sent to Dask, so it must not refer to the table."""
        return partial(_chunk, self.stored, self.length)

    def fold(
        self,
        summarise: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
        size: int = CHUNK_ROWS,
    ) -> Summary:
        # Dask's workers share out the cores themselves.
        local, chunk = isinstance(self.pieces, LocalPieces), self._chunker
        size = min(size, CHUNK_ROWS)

        def over(rows: Chunk) -> Summary:
            if local and len(rows) > size:
                return fold_on_threads(summarise, merge, list(rows.split(size)))
            return reduce(merge, map(summarise, rows.split(size)))

        if self.whole is not None:
            return over(self.whole)
        return self.pieces.fold(lambda piece: over(chunk(piece)), merge)

    def chunks(self, size: int = CHUNK_ROWS) -> Iterator[Chunk]:
        """Every chunk in turn, on this machine, for output that has a line for each row."""
        wholes = map(self._chunker, self.pieces) if self.whole is None else [self.whole]
        for whole in wholes:
            yield from whole.split(min(size, CHUNK_ROWS))

    def head(self, rows: int) -> Chunk:
        if self.whole is not None:
            return next(self.whole.split(rows))
        chunk = self._chunker
        return self.pieces.first(lambda piece: next(chunk(piece).split(rows)))

    def take(self, rows: Array) -> Chunk:
        if self.whole is not None:
            return self.whole.at(self.whole.places_of(rows))
        chunk = self._chunker
        return concatenated(self._gather(rows, lambda piece, places: chunk(piece).at(places)))

    def only(self, rows: Chunk) -> Self:
        return replace(self, whole=rows)

    def cells(self, headers: Sequence[str], rows: Array) -> Piece:
        """Untyped cells of the rows with these sorted numbers."""
        parts = self._gather(rows, lambda piece, places: [piece.take(h, places) for h in headers])
        columns = zip(headers, zip(*parts, strict=True), strict=True)
        return piece_of({header: joined(held) for header, held in columns}, len(rows))

    def _gather(self, rows: Array, take: Callable[[Piece, Array], Summary]) -> list[Summary]:
        """A piece that has none of the rows is not even loaded."""
        length = self.length

        def taken(piece: Piece) -> list[Summary]:
            places = _chunk({}, length, piece).places_of(rows)
            return [take(piece, places)] if len(places) else []

        return self.pieces.fold(taken, operator.add)


def _missing_notes(missing: Mapping[Key, Counter[str]]) -> tuple[str, ...]:
    parts = [
        f"in {key}, " + listed(f"{quoted(t)} ({n:,})" for t, n in sorted(spelt.items()) if t)
        for key, spelt in missing.items()
        if any(spelt)
    ]
    return (f"Read as missing: {'; '.join(parts)}. --missing adds spellings.",) if parts else ()


def _chunk(stored: Mapping[Key, str], length: int, piece: Piece) -> Chunk:
    size = max(0, min(piece.receipt.rows, length + 1 - piece.first))
    values = {key: np.asarray(piece.cells[name])[:size] for key, name in stored.items()}
    return Chunk(values, range(piece.first, piece.first + size))
