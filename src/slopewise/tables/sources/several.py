"""Several files with the same columns, read as one table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from slopewise.errors import ColumnError, DataError
from slopewise.tables.execution.pieces import Piece
from slopewise.tables.sources.source import Part, Selection, Source
from slopewise.units.labels import split_header


class SeveralSources(Source):
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._first_units: dict[str, tuple[str, str]] = {}
        first = sources[0]
        self.headers, self.units = first.headers, first.units
        marks = {source.dialect.decimal for source in sources} - {None}
        typed = all(source.dialect.typed for source in sources)
        decimal = marks.pop() if len(marks) == 1 else None
        self.dialect = replace(first.dialect, typed=typed, decimal=decimal)
        self.paths = tuple(path for source in sources for path in source.paths)
        self.preamble = tuple(line for source in sources for line in source.preamble)
        self.estimated_rows = sum(source.estimated_rows for source in sources)
        notes = dict.fromkeys(note for source in sources for note in source.notes)
        self.notes = [f"{len(sources)} files are read as one table, in order.", *notes]

    @property
    def usable(self) -> Sequence[str]:
        short, first = self.headers.short, self._sources[0]
        return [h for h in first.usable if all(short(h) in s.headers for s in self._sources)]

    def head(self, headers: Sequence[str]) -> Piece:
        return self._sources[0].head(headers)

    def parts(self, selection: Selection) -> Iterator[Part]:
        for source in self._sources:
            own = {h: self._counterpart(h, source, selection) for h in selection.headers}
            translated = Selection(
                tuple(own[header] for header in selection.needed),
                tuple(own[header] for header in selection.spare),
                frozenset(own[header] for header in selection.verbatim),
                selection.every_row,
            )
            for part in source.parts(translated):
                yield partial(_renamed, part, {theirs: ours for ours, theirs in own.items()})

    def _counterpart(self, header: str, source: Source, selection: Selection) -> str:
        try:
            own = source.headers.find(self.headers.short(header))
        except ColumnError as error:
            raise ColumnError(f"In {source.paths[0]}: {error}") from None
        theirs = source.units.get(own) or split_header(own)[1]
        if not theirs or header not in selection.needed:
            return own
        ours, path = self._first_units.setdefault(header, (theirs, source.paths[0]))
        if ours != theirs:
            raise DataError(
                f"{self.headers.short(header)} is in {ours} in {path} but in {theirs} in "
                f"{source.paths[0]}. Put the files in one unit first."
            )
        return own


def _renamed(part: Part, names: Mapping[str, str]) -> Piece:
    piece = part()
    receipt = replace(
        piece.receipt,
        unsettled=frozenset(names[header] for header in piece.receipt.unsettled),
        missing={names[header]: counts for header, counts in piece.receipt.missing.items()},
    )
    return Piece({names[header]: cells for header, cells in piece.cells.items()}, receipt)
